//! Parameters that are callbacks. They go by their syntax, since no impl of a trait could cover the
//! lifetimes in `FnMut(&str)`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Error, PathArguments, Result, ReturnType, Token, Type, TypeParamBound};

use super::syntax::{find, first_argument_of, outside, refuse, ungrouped};
use crate::field_refs::local;

pub(super) struct Callback {
    parameters: Vec<TokenStream>,
    result: TokenStream,
    /// The `&` or `&mut` before it, if it has one.
    reference: Option<TokenStream>,
    pub(super) is_optional: bool,
}

impl Callback {
    /// `None` for a type that is not `&mut dyn FnMut(..)`, `impl Fn(..)` or the like, or an `Option` of that.
    pub(super) fn read(ty: &Type) -> Result<Option<Self>> {
        let content = first_argument_of(ty, "Option");
        let (reference, target) = match ungrouped(content.unwrap_or(ty)) {
            Type::Reference(it) => (Some(it), ungrouped(&it.elem)),
            other => (None, other),
        };
        let boxed = first_argument_of(target, "Box").map(ungrouped);
        let bounds = match boxed.unwrap_or(target) {
            Type::TraitObject(it) => &it.bounds,
            Type::ImplTrait(it) => &it.bounds,
            _ => return Ok(None),
        };
        let Some((position, signature)) = signature_in(bounds) else {
            return Ok(None);
        };
        let lifetime = reference.and_then(|it| it.lifetime.as_ref());
        let other_bound = bounds.iter().enumerate().find(|it| it.0 != position);
        if boxed.is_some()
            || other_bound.is_some()
            || lifetime.is_some_and(|it| it.ident == "static")
        {
            let message = "a callback lasts for the call, and runs on its thread; take \
                           `&mut dyn FnMut(..)` or `impl FnMut(..)`, with no other bound";
            return Err(Error::new_spanned(ty, message));
        }
        refuse(
            matches!(signature.output, ReturnType::Default).then_some(&bounds[position]),
            "a callback can throw, so it returns a `Result`, such as `Result<(), dlpack_core::Error>`",
        )?;
        refuse(
            find(&signature.output, "static"),
            "what a callback returns cannot borrow; use a `String`, a `Vec` or a `Tensor`",
        )?;
        Ok(Some(Self {
            parameters: signature.inputs.iter().map(|it| outside(it, "_")).collect(),
            result: match &signature.output {
                ReturnType::Type(_, ty) => outside(ty, "_"),
                ReturnType::Default => quote!(()),
            },
            reference: reference.map(|it| {
                let mutable = it.mutability;
                quote!(&#mutable)
            }),
            is_optional: content.is_some(),
        }))
    }

    /// The same callback, with `substitute` applied to its types.
    pub(super) fn with_types(&self, substitute: impl Fn(&TokenStream) -> TokenStream) -> Self {
        Self {
            parameters: self.parameters.iter().map(&substitute).collect(),
            result: substitute(&self.result),
            reference: self.reference.clone(),
            is_optional: self.is_optional,
        }
    }

    /// The type that the runtime receives it as.
    pub(super) fn received_as(&self) -> TokenStream {
        match self.is_optional {
            true => quote!(::core::option::Option<__ffi::Callback<'_>>),
            false => quote!(__ffi::Callback<'_>),
        }
    }

    pub(super) fn description(&self) -> TokenStream {
        let Self {
            parameters, result, ..
        } = self;
        let callback = quote! {
            __ffi::Json::Map(&[
                ("kind", __ffi::Json::Text("callback")),
                ("parameters", __ffi::Json::List(&[#(<#parameters as __ffi::Lendable>::TYPE),*])),
                ("returns", <#result as __ffi::Reply>::TYPE),
            ])
        };
        match self.is_optional {
            true => {
                quote!(__ffi::Json::Map(&[("kind", __ffi::Json::Text("optional")), ("of", #callback)]))
            }
            false => callback,
        }
    }

    /// Statements that turn `value`, which the runtime has lent, into what the function takes.
    ///
    /// Once the constant `check` has failed, they add no error of their own.
    pub(super) fn closure(
        &self,
        krate: &syn::Path,
        value: &syn::Ident,
        name: &str,
        check: &syn::Ident,
    ) -> Vec<TokenStream> {
        let Self {
            parameters,
            result,
            reference,
            ..
        } = self;
        let checked = |ty| quote!(<#ty as __ffi::After<#check>>::Same);
        let locals = Vec::from_iter(
            (0..parameters.len()).map(|at| local(&format!("__lent{at}"), Span::call_site())),
        );
        let cells = match parameters.len() {
            0 => quote!(()),
            count => {
                let generics = Vec::from_iter((0..count).map(|at| format_ident!("__C{at}")));
                let indices = (0..count).map(syn::Index::from);
                let places = (0..count).map(|at| format!("[{at}]"));
                let types = parameters.iter().map(checked);
                quote!({
                    #[repr(C)]
                    struct __Cells<#(#generics),*>(#(#generics),*);
                    #krate::__sent_members!(__Cells, #(
                        #indices #places => unsafe { <#types as __ffi::Lendable>::into_sent(#locals) },
                    )*)
                })
            }
        };
        let reply = checked(result);
        let closure = quote! {
            move |#(#locals: #parameters),*| -> #result {
                let __cells = || ::core::result::Result::Ok(#cells);
                unsafe { #value.call::<#reply, _>(#name, __cells) }
            }
        };
        match (self.is_optional, reference) {
            (false, _) => vec![quote!(let #value = #reference #closure;)],
            (true, None) => vec![quote!(let #value = #value.map(|#value| #closure);)],
            (true, Some(_)) => vec![
                quote!(let mut #value = #value.map(|#value| #closure);),
                quote!(let #value = #value.as_mut().map(|__it| #reference *__it as _);),
            ],
        }
    }
}

/// The position of the bound that is `Fn`, `FnMut` or `FnOnce`, and its parameters and result.
fn signature_in(
    bounds: &Punctuated<TypeParamBound, Token![+]>,
) -> Option<(usize, &syn::ParenthesizedGenericArguments)> {
    bounds
        .iter()
        .enumerate()
        .find_map(|(position, bound)| match bound {
            TypeParamBound::Trait(it) => match &it.path.segments.last()?.arguments {
                PathArguments::Parenthesized(signature) => Some((position, signature)),
                _ => None,
            },
            _ => None,
        })
}
