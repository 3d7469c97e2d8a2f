//! Exported enums: plain ones, which are numbers, and errors, which have fields.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{DataEnum, DeriveInput, Fields, Index, Member, Path, Result, Variant};

use super::checks::checked;
use super::named::Named;
use super::options::{Flavour, Options, Place};
use super::symbols::{scope, stem};
use super::syntax::{NOT_GENERIC, all, outside, refuse, require, require_no_fault};
use crate::expand::listed;
use crate::field_refs::local;

fn read(input: &DeriveInput, data: &DataEnum, options: &Options) -> Result<(Named, Vec<Named>)> {
    refuse(input.generics.params.first(), NOT_GENERIC)?;
    refuse(
        data.variants.is_empty().then_some(&input.ident),
        "an exported enum needs a variant",
    )?;
    let variant = |it: &Variant| {
        Named::read(
            &it.attrs,
            &it.ident,
            &Options::read(&it.attrs, Place::Variant)?,
        )
    };
    Ok((
        Named::read(&input.attrs, &input.ident, options)?,
        all(data.variants.iter().map(variant))?,
    ))
}

pub(super) fn plain(
    input: &DeriveInput,
    data: &DataEnum,
    options: &Options,
) -> Result<TokenStream> {
    all(data.variants.iter().map(|variant| {
        refuse(
            Some(&variant.fields).filter(|it| !matches!(it, Fields::Unit)),
            "an exported enum cannot have fields, unless it is `#[export(error)]`; export a struct that holds it",
        )
    }))?;
    let (named, variants) = read(input, data, options)?;
    let (ident, krate, name) = (&input.ident, &options.krate, &named.name);
    let (mut members, mut checks, mut arms) = (Vec::new(), quote!(), quote!());
    for (Variant { ident: variant, .. }, named) in data.variants.iter().zip(variants) {
        let value = quote!((#ident::#variant as ::core::primitive::i128));
        members.push(named.described(quote!(("value", __ffi::Json::Number(#value)))));
        let fits = quote!(#value as ::core::primitive::i32 as ::core::primitive::i128 == #value);
        let check = require(
            fits,
            variant,
            "the value of an exported variant must fit `i32`",
        );
        checks.extend(quote!(const _: () = { #check };));
        arms.extend(quote! {
            _ if #value == __raw as ::core::primitive::i128 => ::core::result::Result::Ok(Self::#variant),
        });
    }
    let (stem, keys, listed) = (stem(name), named.keys(), listed(input, krate));
    let items = quote! {
        #checks
        const __DLPACK_MEMBERS: __ffi::Json = __ffi::Json::List(&[#(#members),*]);

        unsafe impl __ffi::Scalar for #ident {
            // A function's checksum covers the values of its enums.
            const TYPE: __ffi::Json = __ffi::Json::Map(&[
                ("kind", __ffi::Json::Text("enum")),
                ("name", __ffi::Json::Text(#name)),
                ("members", __ffi::Json::Hidden(&__DLPACK_MEMBERS)),
            ]);
            type Raw = ::core::primitive::i32;

            fn from_raw(__raw: ::core::primitive::i32) -> ::core::result::Result<Self, __ffi::Failure> {
                match __raw {
                    #arms
                    _ => ::core::result::Result::Err(__ffi::Failure::unknown_variant(#name, __raw)),
                }
            }

            fn into_raw(self) -> ::core::primitive::i32 {
                self as ::core::primitive::i32
            }
        }

        pub struct __Literal;

        impl __Literal {
            pub const fn __literal(__value: #ident) -> __ffi::Json {
                __ffi::Json::Number(__value as ::core::primitive::i128)
            }
        }

        impl __ffi::Constant for #ident {
            type Writer = __Literal;
        }

        #listed
        #krate::__scalar!(#ident);
        #krate::__describe! { #stem, "enum"; #keys "members": __DLPACK_MEMBERS, }
    };
    Ok(scope(krate, &quote!(), items))
}

/// A field of an error's variant that callers get.
struct ErrorField {
    member: Member,
    named: Named,
    ty: TokenStream,
}

/// Those of a tuple variant are `value`, or else `item0`, `item1` and so on.
fn error_fields(variant: &Variant) -> Result<Vec<ErrorField>> {
    let fields =
        all(variant
            .fields
            .iter()
            .zip(variant.fields.members())
            .map(|(field, member)| {
                let options = Options::read(&field.attrs, Place::OtherField)?;
                let ident = match &member {
                    Member::Named(ident) => ident.clone(),
                    Member::Unnamed(_) if variant.fields.len() == 1 => format_ident!("value"),
                    Member::Unnamed(index) => format_ident!("item{}", index.index),
                };
                let named = Named::read(&field.attrs, &ident, &options)?;
                let ty = outside(&field.ty, "_");
                // A cause is in the message. These attributes are thiserror's.
                let is_cause = field
                    .attrs
                    .iter()
                    .any(|it| it.path().is_ident("from") || it.path().is_ident("source"));
                Ok(
                    (options.flavour != Some(Flavour::Skip) && !is_cause).then_some(ErrorField {
                        member,
                        named,
                        ty,
                    }),
                )
            }))?;
    Ok(fields.into_iter().flatten().collect())
}

pub(super) fn error(
    input: &DeriveInput,
    data: &DataEnum,
    options: &Options,
) -> Result<TokenStream> {
    let (named, variants) = read(input, data, options)?;
    let (ident, krate, name) = (&input.ident, &options.krate, &named.name);
    let fields = all(data.variants.iter().map(error_fields))?;
    let (mut constants, mut described, mut arms) = (quote!(), Vec::new(), Vec::new());
    for (position, (variant, fields)) in data.variants.iter().zip(&fields).enumerate() {
        let checks = Vec::from_iter(
            (0..fields.len()).map(|at| format_ident!("__DLPACK_FIELD_{position}_{at}")),
        );
        let mut entries = Vec::new();
        for (ErrorField { named, ty, .. }, check) in fields.iter().zip(&checks) {
            let has_no_fault = require_no_fault(quote!(<#ty as __ffi::Outgoing>::TYPE), ty);
            constants
                .extend(quote!(const #check: ::core::primitive::bool = { #has_no_fault true };));
            let ty = checked(ty, check);
            entries.push(named.described(quote!(("type", <#ty as __ffi::Outgoing>::TYPE))));
        }
        described.push(
            variants[position].described(quote!(("fields", __ffi::Json::List(&[#(#entries),*])))),
        );
        arms.push(arm(krate, &variant.ident, position as i32, fields, &checks));
    }
    let (stem, keys) = (stem(name), named.keys());
    let items = quote! {
        #constants
        const __DLPACK_VARIANTS: __ffi::Json = __ffi::Json::List(&[#(#described),*]);

        unsafe impl __ffi::ErrorEnum for #ident {
            // A function's checksum covers the variants of its error.
            const TYPE: __ffi::Json = __ffi::Json::Map(&[
                ("name", __ffi::Json::Text(#name)),
                ("variants", __ffi::Json::Hidden(&__DLPACK_VARIANTS)),
            ]);

            fn into_variant(self) -> ::core::result::Result<(::core::primitive::i32, __ffi::Block), __ffi::Failure> {
                ::core::result::Result::Ok(match self { #(#arms)* })
            }
        }

        #krate::__describe! { #stem, "error"; #keys "variants": __DLPACK_VARIANTS, }
    };
    Ok(scope(krate, &quote!(), items))
}

/// Gives the variant's position, and the block of its fields.
fn arm(
    krate: &Path,
    variant: &Ident,
    position: i32,
    fields: &[ErrorField],
    checks: &[Ident],
) -> TokenStream {
    if fields.is_empty() {
        return quote!(Self::#variant { .. } => (#position, __ffi::Block::NULL),);
    }
    let members = fields.iter().map(|it| &it.member);
    let locals = Vec::from_iter(
        (0..fields.len()).map(|at| local(&format!("__field{at}"), Span::call_site())),
    );
    let generics = Vec::from_iter((0..fields.len()).map(|at| format_ident!("__C{at}")));
    let (indices, places) = (
        (0..fields.len()).map(Index::from),
        fields.iter().map(|it| format!(".{}", it.named.name)),
    );
    let types = fields
        .iter()
        .zip(checks)
        .map(|(field, check)| checked(&field.ty, check));
    quote! {
        Self::#variant { #(#members: #locals,)* .. } => {
            #[repr(C)]
            struct __Cells<#(#generics),*>(#(#generics),*);
            let __cells = #krate::__sent_members!(
                __Cells, #(#indices #places => ::core::convert::identity::<#types>(#locals),)*
            );
            (#position, __ffi::Block::new(__cells))
        }
    }
}
