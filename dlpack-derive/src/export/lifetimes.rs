//! Constants that fail with one clear error if an argument or a result would outlive the call.
//!
//! The borrow checker refuses those too, and soundness rests on it. But it speaks of this macro's
//! own variables, and it is silent once a constant in one of the function's types has failed.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::model::{Function, Parameter};

/// Defines the constant `name`, which fails if the parameter's type is unsupported or is kept.
pub(super) fn check_parameter(name: &Ident, parameter: &Parameter) -> TokenStream {
    let Parameter { ty, conditions, .. } = parameter;
    let supported =
        quote!(<#ty as __ffi::After<{ <#ty as __ffi::Argument>::TYPE.is_some() }>>::Same);
    let lent = quote!(<#supported as __ffi::Argument>::Lent<'_>);
    let check = require(
        quote!(<__ffi::Probe<(fn(&()) -> #ty, fn(&()) -> #lent)>>::ARE_SAME),
        ty,
        "an argument is lent for the call; to keep one, take a `String` or a `Tensor`",
    );
    quote! {
        #conditions
        const #name: ::core::primitive::bool = { #check true };
    }
}

/// Defines the constant `name`, which fails if the result's type is unsupported or borrows.
pub(super) fn check_result(name: &Ident, function: &Function<'_>) -> TokenStream {
    let Function {
        result, delivered, ..
    } = function;
    // Under another name, a `Result` may borrow for its error alone, which is allowed.
    let is_allowed = quote! {
        <__ffi::Probe<fn(&()) -> #delivered>>::IS_OWNED || <__ffi::Probe<#delivered>>::IS_RESULT
    };
    let check = require(
        is_allowed,
        delivered,
        "an exported function cannot return a borrow, since the result outlives the call; return \
         an owner, such as a `Vec` or an `Arc<[T]>`",
    );
    quote! {
        const #name: ::core::primitive::bool = {
            #check
            <#result as __ffi::Returned>::TYPE.is_some()
        };
    }
}

/// An assertion that fails on the user's type.
fn require(condition: TokenStream, ty: &TokenStream, message: &str) -> TokenStream {
    let place = Span::call_site().located_at(ty.span());
    let assertion = quote_spanned!(place=> ::core::assert!(#condition, #message););
    quote! {
        #[allow(unused_imports)]
        use __ffi::Otherwise as _;
        #assertion
    }
}
