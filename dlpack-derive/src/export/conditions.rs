//! The `cfg` conditions on a method, a variant or a parameter, which the compiler has not applied
//! when the macro runs. What is written for each of those goes under the same conditions.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

/// A `#[cfg]` attribute for each condition, including those inside a `cfg_attr`.
pub(super) fn conditions(attributes: &[Attribute]) -> TokenStream {
    let predicates = attributes.iter().filter_map(|it| predicate(&it.meta));
    quote!(#(#[cfg(#predicates)])*)
}

fn predicate(attribute: &Meta) -> Option<TokenStream> {
    let list = attribute.require_list().ok()?;
    if list.path.is_ident("cfg") {
        let tokens = &list.tokens;
        return Some(quote!(all(#tokens)));
    }
    if !list.path.is_ident("cfg_attr") {
        return None;
    }
    let mut items = (list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated))
        .ok()?
        .into_iter();
    let applies = items.next()?;
    let inner = Vec::from_iter(items.filter_map(|it| predicate(&it)));
    (!inner.is_empty()).then(|| quote!(any(not(#applies), all(#(#inner),*))))
}
