//! Writes what `#[dlpack_methods]` adds to a `#[pymethods]` block, and the impl of `IntoPyTensor`.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, ImplItem, ItemImpl, Path, Result, parse_quote};

use crate::attributes::{crate_argument, crate_path};

pub(crate) fn methods(arguments: TokenStream, block: TokenStream) -> Result<TokenStream> {
    let krate = crate_argument(arguments)?;
    let misplaced = || {
        let message = "`#[dlpack_methods]` goes directly above `#[pymethods]`";
        Error::new(proc_macro2::Span::call_site(), message)
    };
    let mut block: ItemImpl = syn::parse2(block).map_err(|_| misplaced())?;
    let is_pymethods = |path: &Path| {
        path.segments
            .last()
            .is_some_and(|last| last.ident == "pymethods")
    };
    if !block
        .attrs
        .iter()
        .any(|attribute| is_pymethods(attribute.path()))
    {
        return Err(misplaced());
    }

    let (private, class) = (quote!(#krate::python::__private), &block.self_ty);
    let add = quote_spanned!(class.span()=> add_to_class::<#class>);
    let stubs = stubs(&block, &private);
    block.items.push(parse_quote! {
        #[classattr]
        fn __dlpack_c_exchange_api__(
            __py: #private::Python<'_>,
        ) -> #private::PyResult<#private::Bound<'_, #private::PyAny>> {
            #private::#add(__py)
        }
    });
    Ok(quote!(#block #stubs))
}

/// The stubs of the attributes that the block does not define itself.
fn stubs(block: &ItemImpl, private: &TokenStream) -> TokenStream {
    const GAINED: [&str; 7] = [
        "shape",
        "dtype",
        "device",
        "allow_legacy",
        "__array__",
        "__dlpack__",
        "__dlpack_device__",
    ];

    let defines = |name: &str| {
        (block.items.iter()).any(|item| matches!(item, ImplItem::Fn(it) if it.sig.ident == name))
    };
    let members = (GAINED.iter().filter(|name| !defines(name))).map(|name| format_ident!("{name}"));
    // Classes in different modules can have the same name and the same methods.
    let (class, mut hasher) = (&block.self_ty, DefaultHasher::new());
    let place = proc_macro::Span::call_site();
    (place.file(), place.line(), quote!(#class).to_string()).hash(&mut hasher);
    let key = hasher.finish().to_string();
    quote!(#private::stubs_of_class!(#class, #key: #(#members)*);)
}

pub(crate) fn into_py_tensor(input: &DeriveInput) -> TokenStream {
    let (krate, name) = (crate_path(&input.attrs), &input.ident);
    let private = quote!(#krate::python::__private);
    let (_, arguments, _) = input.generics.split_for_impl();
    let mut generics = input.generics.clone();
    generics.params.insert(0, parse_quote!('__py));
    let bound = parse_quote!(#name #arguments: #private::IntoTensor);
    generics.make_where_clause().predicates.push(bound);
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #private::IntoPyObject<'__py> for #name #arguments #bounds {
            type Target = #krate::python::PyTensor;
            type Output = #private::Bound<'__py, #krate::python::PyTensor>;
            type Error = #private::PyErr;

            #private::stub_of_tensor!();

            fn into_pyobject(
                self,
                __py: #private::Python<'__py>,
            ) -> #private::PyResult<#private::Bound<'__py, #krate::python::PyTensor>> {
                #private::into_py_tensor(__py, self)
            }
        }
    }
}
