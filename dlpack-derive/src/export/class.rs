//! Exported structs that callers hold by a handle.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, Error, Field, Fields, Result, Visibility};

use super::entry;
use super::function::{Callee, Function, Owner};
use super::named::{Named, name_of};
use super::options::{Flavour, Options, Place};
use super::symbols::{register, scope, stem, symbol};
use super::syntax::{NOT_GENERIC, all, outside, refuse};
use crate::expand::listed;

pub(super) fn expand(
    input: &DeriveInput,
    fields: &Fields,
    options: &Options,
) -> Result<TokenStream> {
    refuse(input.generics.params.first(), NOT_GENERIC)?;
    let (ident, krate) = (&input.ident, &options.krate);
    let named = Named::read(&input.attrs, ident, options)?;
    let owner = Owner {
        ty: ident.to_token_stream(),
        name: name_of(ident)?,
        class: named.name.to_token_stream(),
    };
    let properties = all(fields.iter().map(|field| property(field, &owner)))?;
    let display = Named::read(
        &[],
        &format_ident!("to_string"),
        &Options::read(&[], Place::Method)?,
    )?;
    let display = Function::accessor(display, Callee::Display, owner, quote!(__ffi::String));
    let accessors = properties
        .iter()
        .flatten()
        .chain([&display])
        .map(|it| entry::expand(krate, it));

    let (name, keys, stem) = (&named.name, named.keys(), stem(&named.name));
    let symbol = symbol(quote!(close), &stem);
    let (registration, listed) = (
        register(&symbol, quote!(0), quote!(None)),
        listed(input, krate),
    );
    let items = quote! {
        impl __ffi::Class for #ident {
            const NAME: &'static ::core::primitive::str = #name;
        }

        unsafe impl __ffi::Returned for #ident {
            const TYPE: __ffi::Json = __ffi::Json::Map(&__ffi::NewObject::describe(#name));
            type Prepared = __ffi::NewObject;

            fn prepare(self) -> ::core::result::Result<__ffi::NewObject, __ffi::Failure> {
                ::core::result::Result::Ok(__ffi::NewObject::new::<#ident>(self))
            }
        }

        unsafe impl __ffi::Outgoing for #ident {
            const TYPE: __ffi::Json = <Self as __ffi::Returned>::TYPE;
            type Cell = __ffi::OpenHandle;

            fn into_cell(self) -> ::core::result::Result<__ffi::OpenHandle, __ffi::Failure> {
                ::core::result::Result::Ok(__ffi::OpenHandle::new::<#ident>(self))
            }
        }

        #listed

        impl #krate::__private::Listed for &#ident {
            type Form = #krate::__private::AsList;
        }

        impl #krate::__private::Listed for &mut #ident {
            type Form = #krate::__private::AsList;
        }

        #registration

        #[unsafe(export_name = #symbol)]
        extern "C" fn __dlpack_exported(__handle: __ffi::Handle) {
            __dlpack_entry(__handle);
        }

        #[inline(never)]
        extern "C" fn __dlpack_entry(__handle: __ffi::Handle) {
            __ffi::free_object(__handle);
        }

        #krate::__describe! { #stem, "class"; #keys }
    };
    Ok(accessors.chain([scope(krate, &quote!(), items)]).collect())
}

/// The property that a class's field becomes, if it is `pub`.
fn property(field: &Field, owner: &Owner) -> Result<Option<Function>> {
    let options = Options::read(&field.attrs, Place::OtherField)?;
    if options.flavour == Some(Flavour::Skip) || !matches!(field.vis, Visibility::Public(_)) {
        return Ok(None);
    }
    let Some(ident) = &field.ident else {
        let message = "a `pub` field becomes a property, so it needs a name; put `#[export(skip)]` on it, or \
                       make it private";
        return Err(Error::new_spanned(field, message));
    };
    let named = Named::read(&field.attrs, ident, &options)?;
    let callee = Callee::Field(ident.clone());
    Ok(Some(Function::accessor(
        named,
        callee,
        owner.clone(),
        outside(&field.ty, "_"),
    )))
}
