//! `#[derive(Item)]`.
//!
//! One impl is `unsafe`, and these checks are its proof. The struct has exactly the fields that are
//! listed, each is an `Item` of the same element, and it is as large as they are together and as
//! aligned as that element. So it is an array of elements, which `repr(C)` keeps in order.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, Type, parse_quote};

use crate::attributes::{Options, Place, crate_path};
use crate::element::{check_field_types, has_repr, refuse_field_attributes};
use crate::expand::evaluate_early;

pub(crate) fn implementation(input: &DeriveInput) -> Result<TokenStream> {
    Options::default().overridden_by(&input.attrs, Place::Item)?;
    let (fields, first) = read(input)?;
    let krate = &crate_path(&input.attrs);
    let types = Vec::from_iter(fields.iter().map(|field| &field.ty));
    let element = quote_spanned!(first.span()=> <#first as #krate::Item>::Element);
    let field_types = check_field_types(fields, krate);
    let elements = (types.iter().skip(1))
        .map(|ty| quote!(let () = <#ty as #krate::__private::MadeOf<#element>>::CHECKED;));
    let layout = quote_spanned! {input.ident.span()=>
        ::core::assert!(
            ::core::mem::size_of::<Self>() == #(::core::mem::size_of::<#types>())+*
                && ::core::mem::align_of::<Self>() == ::core::mem::align_of::<#element>(),
            "an `Item` cannot be `packed` or have an `align` of its own",
        );
    };
    let checks = quote!(#field_types #(#elements)* #layout);
    let mut output = impl_blocks(input, &element, checks);
    let nested = quote!(#krate::__private::Nested);
    output.extend(evaluate_early(input, nested, quote!(AXES)));
    Ok(output)
}

/// The error beside an impl, so that each use of the type is not one more error.
pub(crate) fn fallback(input: &DeriveInput, error: &Error) -> TokenStream {
    let mut output = error.to_compile_error();
    output.extend(impl_blocks(
        input,
        &quote!(::core::primitive::u8),
        TokenStream::new(),
    ));
    output
}

fn impl_blocks(input: &DeriveInput, element: &TokenStream, checks: TokenStream) -> TokenStream {
    let (krate, name) = (crate_path(&input.attrs), &input.ident);
    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    for parameter in input
        .generics
        .type_params()
        .map(|parameter| &parameter.ident)
    {
        bounds.push(parse_quote!(#parameter: #krate::Item));
    }
    // The binder keeps the compiler from refusing a bound that is plainly false.
    bounds.push(parse_quote! {
        for<'__any> Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static
    });
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #krate::Item for #name #arguments #bounds {
            type Element = #element;
        }

        #[automatically_derived]
        unsafe impl #parameters #krate::__private::Nested for #name #arguments #bounds {
            const AXES: #krate::__private::Extents = {
                #checks
                let __width = #krate::__private::width_of::<Self>();
                #krate::__private::Extents::join(&[::core::option::Option::Some(__width)], &[])
            };
        }
    }
}

/// The fields, and the type of the first.
fn read(input: &DeriveInput) -> Result<(&Fields, &Type)> {
    let refuse = |message| Err(Error::new_spanned(&input.ident, message));
    let Data::Struct(data) = &input.data else {
        return refuse("`Item` can be derived only for a struct");
    };
    refuse_field_attributes(&data.fields)?;
    let Some(first) = data.fields.iter().next() else {
        return refuse("an `Item` needs at least one field");
    };
    if !has_repr(&input.attrs, "C") {
        return refuse("an `Item` needs `#[repr(C)]`, which keeps its fields in order");
    }
    Ok((&data.fields, &first.ty))
}
