//! Exported records, which cross by value.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, Field, Fields, GenericParam, Index, Path, Result, Visibility};

use super::constant::default;
use super::named::Named;
use super::options::{Options, Place};
use super::symbols::{scope, stem};
use super::syntax::{NOT_GENERIC, all, find, outside, refuse, require};
use crate::expand::listed;

/// A record's field.
struct Member<'a> {
    ident: &'a Ident,
    named: Named,
    /// Each of its lifetimes is `'static`.
    ty: TokenStream,
    default: TokenStream,
}

impl<'a> Member<'a> {
    fn read(record: &Ident, field: &'a Field) -> Result<Self> {
        let ident = field.ident.as_ref().expect("a record has named fields");
        refuse(
            (!matches!(field.vis, Visibility::Public(_))).then_some(ident),
            "callers make and read a record, so each field must be `pub`; for private state, leave out `record`",
        )?;
        refuse(
            find(&field.ty, &record.to_string())
                .filter(|_| is_own_name(field, record))
                .or(find(&field.ty, "Self")),
            "a record cannot contain itself; use a list of records with indices into it",
        )?;
        let options = Options::read(&field.attrs, Place::RecordField)?;
        let ty = outside(&field.ty, "static");
        Ok(Self {
            ident,
            named: Named::read(&field.attrs, ident, &options)?,
            default: default(&ty, options.default.as_ref()),
            ty,
        })
    }

    /// The field's type, or its stand-in if it cannot be in an argument.
    fn incoming(&self) -> TokenStream {
        let ty = &self.ty;
        quote!(<#ty as __ffi::FieldArgument<{ <__ffi::Probe<#ty>>::IS_INCOMING }>>::As)
    }

    /// `<Type as FieldResult<..>>`.
    fn outgoing(&self) -> TokenStream {
        let ty = &self.ty;
        quote!(<#ty as __ffi::FieldResult<{ <__ffi::Probe<#ty>>::IS_OUTGOING }>>)
    }
}

/// Whether the record's name in a field's type is not that of a type in another module.
fn is_own_name(field: &Field, record: &Ident) -> bool {
    let spelled = field.ty.to_token_stream().to_string();
    !spelled.contains(&format!(":: {record}"))
}

pub(super) fn expand(
    input: &DeriveInput,
    fields: &Fields,
    options: &Options,
) -> Result<TokenStream> {
    let mut generics = input.generics.params.iter();
    refuse(
        generics.find(|it| !matches!(it, GenericParam::Lifetime(_))),
        NOT_GENERIC,
    )?;
    let (ident, krate) = (&input.ident, &options.krate);
    let has_names = matches!(fields, Fields::Named(it) if !it.named.is_empty());
    refuse(
        (!has_names).then_some(ident),
        "a record needs fields with names",
    )?;
    let record = Record {
        krate,
        input,
        named: Named::read(&input.attrs, ident, options)?,
        members: all(fields.iter().map(|it| Member::read(ident, it)))?,
    };
    let items = [record.description(), record.argument(), record.result()];
    let (listed, any) = (listed(input, krate), record.with_lifetime("_"));
    let generics = Vec::from_iter((0..record.members.len()).map(|at| format_ident!("__C{at}")));
    let items = quote! {
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #[repr(C)]
        pub struct __Cells<#(#generics),*>(#(#generics),*);

        #(#items)*
        #listed

        impl #krate::__private::Listed for &#any {
            type Form = #krate::__private::AsList;
        }
    };
    Ok(scope(krate, &quote!(), items))
}

struct Record<'a> {
    krate: &'a Path,
    input: &'a DeriveInput,
    named: Named,
    members: Vec<Member<'a>>,
}

impl Record<'_> {
    fn with_lifetime(&self, name: &str) -> TokenStream {
        let (ident, lifetime) = (
            &self.input.ident,
            syn::Lifetime::new(&format!("'{name}"), Span::call_site()),
        );
        let lifetimes = self.input.generics.lifetimes().map(|_| &lifetime);
        quote!(#ident<#(#lifetimes),*>)
    }

    fn places(&self) -> impl Iterator<Item = String> {
        self.members.iter().map(|it| format!(".{}", it.named.name))
    }

    /// Defines `__DLPACK_IN_n` and `__DLPACK_OUT_n`, each field's description in either direction.
    fn description(&self) -> TokenStream {
        let Self { krate, named, .. } = self;
        let (mut constants, mut fields) = (quote!(), Vec::new());
        for (index, member) in self.members.iter().enumerate() {
            let Member {
                ident, ty, default, ..
            } = member;
            let (incoming, outgoing, record) =
                (member.incoming(), member.outgoing(), &self.input.ident);
            let [as_argument, as_result] = [
                ("an argument", "An object goes in by reference"),
                ("a result", "A result cannot borrow"),
            ]
            .map(|(what, hint)| {
                format!("`{record}` cannot be {what}, since its field `{ident}` cannot. {hint}")
            });
            let [going_in, going_out, described] =
                ["IN", "OUT", "FIELD"].map(|it| format_ident!("__DLPACK_{it}_{index}"));
            let is_supported = require(
                quote!(<__ffi::Probe<#ty>>::IS_INCOMING || <__ffi::Probe<#ty>>::IS_OUTGOING),
                ty,
                "a record's field must be a type that an exported function can take or return",
            );
            constants.extend(quote! {
                const #going_in: __ffi::Json = {
                    #is_supported
                    <#incoming as __ffi::Argument>::TYPE.or_refused(#as_argument)
                };
                const #going_out: __ffi::Json = <#outgoing::As as __ffi::Outgoing>::TYPE.or_refused(#as_result);
                const #described: __ffi::Json = if #going_in.refusal().is_none() { #going_in } else { #going_out };
            });
            fields.push(
                member
                    .named
                    .described(quote!(("type", #described), ("default", #default))),
            );
        }
        let (stem, keys) = (stem(&named.name), named.keys());
        quote! {
            #constants
            const __DLPACK_FIELDS: __ffi::Json = __ffi::Json::List(&[#(#fields),*]);
            #krate::__describe! { #stem, "record"; #keys "fields": __DLPACK_FIELDS, }
        }
    }

    /// Its description in one direction. A function's checksum covers its fields and their defaults.
    fn type_in(&self, direction: &str) -> TokenStream {
        let name = &self.named.name;
        let types =
            (0..self.members.len()).map(|index| format_ident!("__DLPACK_{direction}_{index}"));
        quote! {
            __ffi::Json::Map(&[
                ("kind", __ffi::Json::Text("record")),
                ("name", __ffi::Json::Text(#name)),
                ("fields", __ffi::Json::Hidden(&__ffi::Json::List(&[#(#types),*]))),
                ("checksum", __ffi::Json::Hidden(&__ffi::Json::Number(__DLPACK_ITEM.checksum() as ::core::primitive::i128))),
            ])
        }
    }

    fn argument(&self) -> TokenStream {
        let (krate, ident, description) = (self.krate, &self.input.ident, self.type_in("IN"));
        let [any, lent, kept] = ["_", "__call", "static"].map(|it| self.with_lifetime(it));
        let indices = Vec::from_iter((0..self.members.len()).map(Index::from));
        let (places, types) = (self.places(), self.members.iter().map(Member::incoming));
        let fields = self.members.iter().map(|it| it.ident);
        quote! {
            unsafe impl __ffi::Argument for #any {
                const TYPE: __ffi::Json = #description;
                const NOUN: &'static ::core::primitive::str = "a record";
                type Lent<'__call> = #lent;

                #krate::__received_members!(
                    __Cells,
                    |__lent| #ident { #(#fields: __lent.#indices),* },
                    #(#indices #places => #types,)*
                );
            }

            unsafe impl __ffi::Argument for &#any {
                #krate::__received_as!(__ffi::Referenced<#kept>);
                type Lent<'__call> = &'__call #lent;

                unsafe fn lend(__held: &mut Self::Held) -> ::core::result::Result<Self::Lent<'_>, __ffi::Failure> {
                    unsafe { <__ffi::Referenced<#kept> as __ffi::Argument>::lend(__held) }
                }
            }
        }
    }

    fn result(&self) -> TokenStream {
        let (krate, kept, description) = (
            self.krate,
            self.with_lifetime("static"),
            self.type_in("OUT"),
        );
        let (indices, places) = ((0..self.members.len()).map(Index::from), self.places());
        let outgoing = Vec::from_iter(self.members.iter().map(Member::outgoing));
        let fields = self.members.iter().map(|it| it.ident);
        quote! {
            unsafe impl __ffi::Outgoing for #kept {
                const TYPE: __ffi::Json = #description;
                type Cell = __ffi::Struct<__Cells<#(<#outgoing::As as __ffi::Outgoing>::Cell),*>>;

                fn into_cell(self) -> ::core::result::Result<Self::Cell, __ffi::Failure> {
                    ::core::result::Result::Ok(#krate::__sent_members!(
                        __Cells, #(#indices #places => #outgoing::into_outgoing(self.#fields),)*
                    ))
                }
            }
        }
    }
}
