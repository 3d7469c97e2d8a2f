//! Constants that describe a function's types, and fail with one clear error if one is misused.
//!
//! All else names those types through `After`, so the compiler is silent about it once a constant has
//! failed. The borrow checker would refuse an argument or a result that outlives the call, and soundness
//! rests on that. But it would speak of this macro's own variables.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::function::{Callee, Function, Instance, LEN, LOAD, Parameter, SAVE};
use super::options::Flavour;
use super::syntax::{at, require, require_no_fault};

const ONLY_IN_TENSORS: &str = "a type parameter can only be the element of a tensor, since callers see one \
                               function; use `f64` or `i64` for a number";

/// The constant that lists a parameter's description in each instance.
pub(super) fn types_of_parameter(index: usize) -> Ident {
    format_ident!("__DLPACK_TYPES_{index}")
}

/// The constant that is true once a parameter has passed its checks.
pub(super) fn parameter_check(index: usize) -> Ident {
    format_ident!("__DLPACK_PARAMETER_{index}")
}

/// `Type`, in a form that adds no error of its own once the constant `check` has failed.
pub(super) fn checked(ty: &TokenStream, check: &Ident) -> TokenStream {
    quote_spanned!(at(ty)=> <#ty as __ffi::After<#check>>::Same)
}

/// `<Result as Delivered<..>>`.
pub(super) fn delivered(result: &TokenStream, check: &Ident) -> TokenStream {
    let ty = checked(result, check);
    quote!(<#ty as __ffi::Delivered<{ <__ffi::Probe<#result>>::IS_FLAT }>>)
}

/// `<Result as Throws<..>>`.
pub(super) fn throws(result: &TokenStream, check: &Ident) -> TokenStream {
    let ty = checked(result, check);
    quote!(<#ty as __ffi::Throws<{ <__ffi::Probe<#result>>::HAS_TYPED_ERROR }>>)
}

/// Defines the two constants of each parameter, and `__DLPACK_RESULTS` and `__DLPACK_RESULT`.
pub(super) fn constants(function: &Function) -> TokenStream {
    let parameters = (0..function.parameters.len()).map(|index| parameter(function, index));
    let result = result(function);
    quote!(#(#parameters)* #result)
}

/// Checks the descriptions in the constant `types`, of which there is one for each instance.
fn check_descriptions(types: &Ident, count: usize, ty: &TokenStream) -> TokenStream {
    let others = (1..count).map(|at| quote!(#types[0].is_same_as(&#types[#at], true)));
    let are_alike = (count > 1).then(|| require(quote!(#(#others)&&*), ty, ONLY_IN_TENSORS));
    let has_no_fault = require_no_fault(quote!(#types[0]), ty);
    quote!(#has_no_fault #are_alike)
}

fn parameter(function: &Function, index: usize) -> TokenStream {
    let (parameter, instances) = (&function.parameters[index], &function.instances);
    let Parameter { ty, conditions, .. } = parameter;
    let (types, check) = (types_of_parameter(index), parameter_check(index));
    let descriptions = instances.iter().map(|it| parameter.description(it));
    let mut checks = check_descriptions(&types, instances.len(), ty);
    if parameter.callback.is_none() {
        checks.extend(is_lent_for_the_call(parameter, &instances[0], &types));
    }
    let follows_default = function.parameters[..index]
        .iter()
        .any(|it| it.default.is_some());
    if follows_default && parameter.default.is_none() {
        let may_be_left_out = quote!(#types[0].is("optional") || #types[0].is("stream"));
        let message =
            "a parameter after one with a default needs a default too, or must be an `Option`";
        checks.extend(require(may_be_left_out, ty, message));
    }
    if function.flavour == Some(Flavour::Load) {
        checks.extend(require(quote!(#types[0].is("blob")), ty, LOAD));
    }
    quote! {
        #conditions
        const #types: &[__ffi::Json] = &[#(#descriptions),*];
        #conditions
        const #check: ::core::primitive::bool = { #checks true };
    }
}

fn is_lent_for_the_call(parameter: &Parameter, instance: &Instance, types: &Ident) -> TokenStream {
    let ty = parameter.received_as(instance);
    let lent =
        quote!(<<#ty as __ffi::After<{ #types.is_empty() }>>::Same as __ffi::Argument>::Lent<'_>);
    require(
        quote!(<__ffi::Probe<(fn(&()) -> #ty, fn(&()) -> #lent)>>::ARE_SAME),
        &parameter.ty,
        "an argument is lent for the call; to keep one, take a `String` or a `Tensor`",
    )
}

fn result(function: &Function) -> TokenStream {
    let Function {
        result, instances, ..
    } = function;
    let types = format_ident!("__DLPACK_RESULTS");
    let (owned, check) = (
        instances[0].substitute(&function.delivered),
        format_ident!("__DLPACK_OWNED"),
    );
    let is_owned = match &function.callee {
        Callee::Field(field) => require(
            quote!(<__ffi::Probe<#owned>>::IS_CLONE && (<__ffi::Probe<#owned>>::IS_FLAT || <__ffi::Probe<#owned>>::IS_OUTGOING)),
            field,
            "a `pub` field becomes a property, so it must be `Clone` and a type that can be returned; put \
             `#[export(skip)]` on it, make it private, or write a method for it",
        ),
        // Under another name, a `Result` may borrow for its error alone, which is allowed.
        Callee::Function(_) | Callee::Display => require(
            quote!(<__ffi::Probe<fn(&()) -> #owned>>::IS_OWNED || <__ffi::Probe<#owned>>::IS_RESULT),
            &function.delivered,
            "an exported function cannot return a borrow, since the result outlives the call; return \
             an owner, such as a `Vec` or an `Arc<[T]>`",
        ),
    };
    let descriptions = instances.iter().map(|it| {
        let delivered = delivered(&it.substitute(result), &check);
        quote!(#delivered::TYPE)
    });
    let mut checks = check_descriptions(&types, instances.len(), result);
    let expected = match function.flavour {
        Some(Flavour::Len) => Some((quote!(::core::primitive::usize), LEN)),
        Some(Flavour::Save) => Some((quote!(__ffi::Blob), SAVE)),
        Some(Flavour::Load) => Some((quote!(__DlpackSelf), LOAD)),
        _ => None,
    };
    if let Some((ty, message)) = expected {
        let is_expected = quote!(#types[0].is_same_as(&<#ty as __ffi::Outgoing>::TYPE, false));
        checks.extend(require(is_expected, result, message));
    }
    quote! {
        const #check: ::core::primitive::bool = { #is_owned true };
        const #types: &[__ffi::Json] = &[#(#descriptions),*];
        const __DLPACK_RESULT: ::core::primitive::bool = { #checks true };
    }
}
