//! The derive macros that `dlpack-core` re-exports. Depend on that crate, which documents them.

#![forbid(unsafe_code)]

mod attributes;
mod crate_docs;
mod dependencies;
mod dtype;
mod element;
mod expand;
mod export;
mod field_refs;
mod import;
mod item;
mod model;
mod python;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Implements `IntoDLTensor` for a struct, or for an enum whose variants each hold a tensor.
#[proc_macro_derive(IntoDLTensor, attributes(dlpack))]
pub fn derive_into_dltensor(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    match model::Exportable::read(&input) {
        Ok(exportable) => expand::implementation(&input, &exportable),
        Err(error) => expand::fallback(&input, &error),
    }
    .into()
}

/// Implements `FromDLTensor`, from the same attributes as `IntoDLTensor`.
#[proc_macro_derive(FromDLTensor, attributes(dlpack))]
pub fn derive_from_dltensor(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    import::implementation(&input)
        .unwrap_or_else(|error| import::fallback(&input, &error))
        .into()
}

/// Implements `Element` for a `#[repr(transparent)]` newtype, after checking its layout.
#[proc_macro_derive(Element, attributes(dlpack))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    element::implementation(&input)
        .unwrap_or_else(|error| element::fallback(&input, &error))
        .into()
}

/// Implements `Item` for a `#[repr(C)]` struct of one element type, after checking its layout.
#[proc_macro_derive(Item, attributes(dlpack))]
pub fn derive_item(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    item::implementation(&input)
        .unwrap_or_else(|error| item::fallback(&input, &error))
        .into()
}

/// Implements PyO3's `IntoPyObject` for a type that derives `IntoDLTensor`.
#[proc_macro_derive(IntoPyTensor, attributes(dlpack))]
pub fn derive_into_py_tensor(input: TokenStream) -> TokenStream {
    python::into_py_tensor(&parse_macro_input!(input as DeriveInput)).into()
}

/// Adds the DLPack protocol to a `#[pymethods]` block.
#[proc_macro_attribute]
pub fn dlpack_methods(arguments: TokenStream, block: TokenStream) -> TokenStream {
    python::methods(arguments.into(), block.clone().into())
        .map(TokenStream::from)
        .unwrap_or_else(|error| TokenStream::from_iter([error.to_compile_error().into(), block]))
}

/// Makes a function, a constant, an enum, a struct or a struct's `impl` block callable from other languages.
#[proc_macro_attribute]
pub fn export(arguments: TokenStream, item: TokenStream) -> TokenStream {
    export::attribute(arguments.into(), item.into()).into()
}

/// What `#[export]` does to a type. A derive sees it after the compiler has applied each `cfg`.
#[doc(hidden)]
#[proc_macro_derive(ExportedType, attributes(dlpack_export))]
pub fn derive_exported_type(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    (export::derive(&input).unwrap_or_else(syn::Error::into_compile_error)).into()
}

/// The lines of the crate's own docs, for `library!()`.
#[doc(hidden)]
#[proc_macro]
pub fn crate_docs(_: TokenStream) -> TokenStream {
    crate_docs::lines().into()
}

/// Links every dependency of the crate, for `library!()`.
#[doc(hidden)]
#[proc_macro]
pub fn link_dependencies(_: TokenStream) -> TokenStream {
    dependencies::declarations().into()
}
