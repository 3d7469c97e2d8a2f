//! Small questions about syntax, and ways to refuse it.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, PathArguments, Result, Type};

pub(super) const NOT_GENERIC: &str = "an exported type cannot be generic";
pub(super) const MISPLACED: &str =
    "put `#[export]` on the `impl` block, and not only on its methods";

pub(super) fn refuse(found: Option<impl ToTokens>, message: &str) -> Result<()> {
    found.map_or(Ok(()), |tokens| Err(Error::new_spanned(tokens, message)))
}

/// Every value, or else every error.
pub(super) fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), None::<Error>);
    for result in results {
        match (result, &mut errors) {
            (Ok(value), _) => values.push(value),
            (Err(error), Some(earlier)) => earlier.combine(error),
            (Err(error), None) => errors = Some(error),
        }
    }
    errors.map_or(Ok(values), Err)
}

/// The type inside any parentheses, or a macro's invisible ones.
pub(super) fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(inner) => ungrouped(&inner.elem),
        _ => ty,
    }
}

/// The `T` of a type that is spelled `name<T, ..>`.
pub(super) fn first_argument_of<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let last = path.path.segments.last().filter(|it| it.ident == name)?;
    match &last.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first()? {
            GenericArgument::Type(inner) => Some(inner),
            _ => None,
        },
        _ => None,
    }
}

/// The tokens with `replace` applied to each identifier. It is told whether that names a lifetime.
pub(super) fn rewritten(
    tokens: TokenStream,
    replace: &mut dyn FnMut(Ident, bool) -> TokenStream,
) -> TokenStream {
    let mut output = TokenStream::new();
    let mut is_lifetime = false;
    for token in tokens {
        let starts_lifetime = matches!(&token, TokenTree::Punct(it) if it.as_char() == '\'');
        match token {
            TokenTree::Ident(ident) => output.extend(replace(ident, is_lifetime)),
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), rewritten(group.stream(), replace));
                inner.set_span(group.span());
                inner.to_tokens(&mut output);
            }
            other => other.to_tokens(&mut output),
        }
        is_lifetime = starts_lifetime;
    }
    output
}

/// The first use of this identifier.
pub(super) fn find(tokens: &impl ToTokens, wanted: &str) -> Option<Ident> {
    let mut found = None;
    rewritten(tokens.to_token_stream(), &mut |ident, _| {
        if ident == wanted {
            found.get_or_insert(ident);
        }
        TokenStream::new()
    });
    found
}

/// A type or a value as it is written outside its item: with an alias for `Self`, and with `lifetime` for
/// each named one but `'static`.
pub(super) fn outside(tokens: &impl ToTokens, lifetime: &str) -> TokenStream {
    rewritten(tokens.to_token_stream(), &mut |ident, is_lifetime| {
        let name = match is_lifetime {
            true if ident != "static" => lifetime,
            false if ident == "Self" => "__DlpackSelf",
            _ => return ident.into_token_stream(),
        };
        Ident::new(name, ident.span()).into_token_stream()
    })
}

/// A span at the user's tokens, in which our own names still resolve.
pub(super) fn at(tokens: &impl ToTokens) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// An assertion for a constant, which fails on the user's tokens.
pub(super) fn require(condition: TokenStream, place: &impl ToTokens, message: &str) -> TokenStream {
    quote_spanned!(at(place)=> ::core::assert!(#condition, "{}", #message);)
}

/// As [`require`], for a description that may say why its type cannot cross.
pub(super) fn require_no_fault(description: TokenStream, place: &impl ToTokens) -> TokenStream {
    quote_spanned! {at(place)=>
        if let ::core::option::Option::Some(__fault) = #description.fault() {
            ::core::panic!("{}", __fault);
        }
    }
}
