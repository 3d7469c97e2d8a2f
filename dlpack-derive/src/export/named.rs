//! What every exported item, variant and field has: a name, and notes for its readers.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Expr, LitStr, Meta, Result};

use super::conditions::conditions;
use super::options::Options;

pub(super) struct Named {
    /// What callers see. It has no `r#`.
    pub(super) name: String,
    /// The description of its docs, and of whether it is deprecated or hidden.
    notes: TokenStream,
    /// The `cfg` attributes of a method, which the compiler has not yet applied.
    pub(super) conditions: TokenStream,
}

impl Named {
    pub(super) fn read(attributes: &[Attribute], ident: &Ident, options: &Options) -> Result<Self> {
        let name = match &options.name {
            Some(name) => checked(name.value(), name.span())?,
            None => name_of(ident)?,
        };
        let (docs, is_hidden) = (docs_in(attributes), attributes.iter().any(is_doc_hidden));
        let deprecated = match attributes
            .iter()
            .find(|it| it.path().is_ident("deprecated"))
        {
            Some(attribute) => {
                let note = deprecation_note(attribute).into_iter();
                quote!(__ffi::Json::Lines(&[#(#note)*]))
            }
            None => quote!(__ffi::Json::Null),
        };
        let notes = quote! {
            __ffi::Json::Unchecked(&__ffi::Json::Map(&[
                ("doc", __ffi::Json::Lines(&[#(#docs),*])),
                ("deprecated", #deprecated),
                ("is_hidden", __ffi::Json::Bool(#is_hidden)),
            ]))
        };
        Ok(Self {
            name,
            notes,
            conditions: conditions(attributes),
        })
    }

    /// Its entries in `__describe!`.
    pub(super) fn keys(&self) -> TokenStream {
        let Self { name, notes, .. } = self;
        quote!("name": __ffi::Json::Text(#name), "notes": #notes,)
    }

    /// The description of a variant or a field, with `more` entries.
    pub(super) fn described(&self, more: TokenStream) -> TokenStream {
        let Self { name, notes, .. } = self;
        quote!(__ffi::Json::Map(&[("name", __ffi::Json::Text(#name)), ("notes", #notes), #more]))
    }
}

pub(crate) fn docs_in(attributes: &[Attribute]) -> impl Iterator<Item = &Expr> {
    attributes.iter().filter_map(|it| match &it.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
        _ => None,
    })
}

fn is_doc_hidden(attribute: &Attribute) -> bool {
    attribute.path().is_ident("doc")
        && attribute
            .parse_args::<Ident>()
            .is_ok_and(|it| it == "hidden")
}

/// The compiler reports an attribute that is malformed.
fn deprecation_note(attribute: &Attribute) -> Option<LitStr> {
    if let Meta::NameValue(pair) = &attribute.meta {
        let value = &pair.value;
        return syn::parse2(quote!(#value)).ok();
    }
    let mut note = None;
    let _ = attribute.parse_nested_meta(|meta| {
        let text = meta.value()?.parse()?;
        note = note.take().or(meta.path.is_ident("note").then_some(text));
        Ok(())
    });
    note
}

pub(super) fn name_of(ident: &Ident) -> Result<String> {
    checked(ident.unraw().to_string(), ident.span())
}

fn checked(name: String, span: Span) -> Result<String> {
    let starts_with_letter = (name.trim_start_matches('_')).starts_with(char::is_alphabetic);
    if starts_with_letter
        && name
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'_')
    {
        return Ok(name);
    }
    let message = "an exported name must be ASCII, and start with a letter after any underscores";
    Err(Error::new(span, message))
}
