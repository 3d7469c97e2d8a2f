//! Writes the `IntoDLTensor` impl. It holds no `unsafe`: the runtime checks all that it says.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Expr, ExprLit, Generics, Lit, LitInt, parse_quote};

use crate::attributes::crate_path;
use crate::field_refs::{FieldRefs, local};
use crate::model::{Case, Exportable, PerAxis};

pub(crate) fn implementation(input: &DeriveInput, exportable: &Exportable<'_>) -> TokenStream {
    let krate = &crate_path(&input.attrs);
    let cases = &exportable.cases;
    let mut generics = input.generics.clone();
    if has_type_or_const_parameters(&generics) {
        for ty in cases.iter().map(|case| case.data.ty) {
            let bound = parse_quote!(#ty: #krate::IntoDLTensor);
            generics.make_where_clause().predicates.push(bound);
        }
    }
    let dtype = match cases.as_slice() {
        [
            Case {
                dtype: Some(dtype), ..
            },
        ] => {
            let dtype = dtype.expression(krate);
            quote!(::core::option::Option::Some(#dtype))
        }
        [case] => data_item(case, krate, quote!(__DTYPE)),
        _ => quote!(::core::option::Option::None),
    };
    let (this, plan) = (
        local("__self", Span::call_site()),
        local("__plan", Span::call_site()),
    );
    let plans = cases.iter().map(|case| plan_arm(case, krate));
    let buffers = cases
        .iter()
        .map(|case| buffer_arm(case, krate, quote!(__buffer)));
    let buffers_mut = cases
        .iter()
        .map(|case| buffer_arm(case, krate, quote!(__buffer_mut)));
    let checks = cases.iter().flat_map(|case| dtype_checks(case, krate));
    let items = quote! {
        const __DTYPE: ::core::option::Option<#krate::abi::DLDataType> = { #(#checks)* #dtype };

        #[inline]
        fn __plan(
            &self,
            #plan: &mut #krate::__private::Plan,
        ) -> ::core::result::Result<(), #krate::Error> {
            let _ = const { <Self as #krate::IntoDLTensor>::__DTYPE };
            let #this = self;
            match #this { #(#plans)* }
            ::core::result::Result::Ok(())
        }

        #[inline]
        fn __buffer(&self) -> #krate::__private::Buffer<'_> {
            match self { #(#buffers)* }
        }

        #[inline]
        fn __buffer_mut(&mut self) -> #krate::__private::Buffer<'_> {
            match self { #(#buffers_mut)* }
        }
    };
    let mut output = impl_block(input, &generics, items);
    output.extend(evaluate_early(
        input,
        quote!(#krate::IntoDLTensor),
        quote!(__DTYPE),
    ));
    output
}

/// Runs the assertions in an impl's constant under `cargo check`, and if the type is never used. For
/// a generic type they run when a use of it is built.
pub(crate) fn evaluate_early(
    input: &DeriveInput,
    of: TokenStream,
    constant: TokenStream,
) -> TokenStream {
    if has_type_or_const_parameters(&input.generics) {
        return TokenStream::new();
    }
    let (name, lifetimes) = (
        &input.ident,
        input.generics.lifetimes().map(|_| quote!('static)),
    );
    quote!(const _: () = { let _ = <#name<#(#lifetimes),*> as #of>::#constant; };)
}

/// The error beside an impl, so that each use of the type is not one more error.
pub(crate) fn fallback(input: &DeriveInput, error: &Error) -> TokenStream {
    let krate = crate_path(&input.attrs);
    let items = quote! {
        const __DTYPE: ::core::option::Option<#krate::abi::DLDataType> = ::core::option::Option::None;

        fn __plan(&self, _: &mut #krate::__private::Plan) -> ::core::result::Result<(), #krate::Error> {
            ::core::unreachable!()
        }

        fn __buffer(&self) -> #krate::__private::Buffer<'_> {
            ::core::unreachable!()
        }
    };
    let mut output = error.to_compile_error();
    output.extend(impl_block(input, &input.generics, items));
    output
}

/// Makes a `Vec` of the type a list. A struct with a `repr` may be an `Item`, whose `Vec` is a tensor.
pub(crate) fn listed(input: &DeriveInput, krate: &impl ToTokens) -> Option<TokenStream> {
    let is_struct = matches!(input.data, syn::Data::Struct(_));
    let has_repr = input.attrs.iter().any(|it| it.path().is_ident("repr"));
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    (!(is_struct && has_repr)).then(|| {
        quote! {
            #[automatically_derived]
            impl #parameters #krate::__private::Listed for #name #arguments #bounds {
                type Form = #krate::__private::AsList;
            }
        }
    })
}

fn impl_block(input: &DeriveInput, generics: &Generics, items: TokenStream) -> TokenStream {
    let (krate, name) = (crate_path(&input.attrs), &input.ident);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let listed = listed(input, &krate);
    quote! {
        #[automatically_derived]
        impl #parameters #krate::IntoDLTensor for #name #arguments #bounds { #items }

        #[automatically_derived]
        impl #parameters #krate::__private::NestedTensor for #name #arguments #bounds {}

        #listed
    }
}

/// Without them a bound says nothing, and would only move a wrong type's error to each use.
pub(crate) fn has_type_or_const_parameters(generics: &Generics) -> bool {
    generics.lifetimes().count() != generics.params.len()
}

/// An item of the data field's own impl. Every use has this one form, so that the compiler merges
/// the errors for a type that has no impl.
fn data_item(case: &Case<'_>, krate: &TokenStream, item: TokenStream) -> TokenStream {
    let ty = case.data.ty;
    quote!(<#ty as #krate::IntoDLTensor>::#item)
}

fn buffer_arm(case: &Case<'_>, krate: &TokenStream, method: TokenStream) -> TokenStream {
    let mut fields = FieldRefs::new(case.fields);
    let data = fields.reference(&case.data.member, Span::call_site());
    let (path, pattern, method) = (&case.path, fields.pattern(), data_item(case, krate, method));
    quote!(#path #pattern => #method(#data),)
}

fn plan_arm(case: &Case<'_>, krate: &TokenStream) -> TokenStream {
    let plan = local("__plan", Span::call_site());
    let mut fields = FieldRefs::new(case.fields);
    let data = fields.reference(&case.data.member, Span::call_site());
    let own_plan = data_item(case, krate, quote!(__plan));
    let mut steps = quote!(#own_plan(#data, #plan)?;);
    if let Some(shape) = &case.shape {
        let shape = per_axis(shape, &mut fields, krate);
        let order = case
            .order
            .as_ref()
            .map_or(quote!(C), ToTokens::to_token_stream);
        steps.extend(quote!(#plan.reshape(#shape, #krate::Order::#order)?;));
    }
    if let Some(strides) = &case.strides {
        let strides = per_axis(strides, &mut fields, krate);
        steps.extend(quote!(#plan.set_strides(#strides)?;));
    }
    if let Some(offset) = &case.offset {
        let (ty, field) = (
            offset.ty,
            fields.reference(&offset.member, Span::call_site()),
        );
        steps
            .extend(quote!(#plan.set_offset(<#ty as #krate::__private::Integer>::widen(#field))?;));
    }
    if let Some(dtype) = &case.dtype {
        let dtype = dtype.expression(krate);
        steps.extend(quote!(#plan.set_dtype(const { #dtype });));
    }
    if case.read_only {
        steps.extend(quote!(#plan.set_read_only();));
    }
    let (path, pattern) = (&case.path, fields.pattern());
    quote!(#path #pattern => { #steps })
}

/// A slice of integers.
pub(crate) fn per_axis(
    source: &PerAxis<'_>,
    fields: &mut FieldRefs,
    krate: &TokenStream,
) -> TokenStream {
    let expressions = match source {
        PerAxis::Expressions(expressions) => expressions,
        PerAxis::Field(field) => {
            let list = fields.reference(&field.member, field.ty.span());
            return quote_spanned!(list.span()=> &#list[..]);
        }
    };
    let values = expressions.iter().map(|expression| match expression {
        // On its own a literal would be an `i32`.
        Expr::Lit(ExprLit {
            lit: Lit::Int(number),
            ..
        }) if number.suffix().is_empty() => {
            LitInt::new(&format!("{}i128", number.base10_digits()), number.span())
                .into_token_stream()
        }
        _ => {
            let value = fields.resolve(expression.to_token_stream());
            let place = Span::mixed_site().located_at(expression.span());
            let borrowed = quote_spanned!(place=> &(#value));
            quote!(#krate::__private::Integer::widen(#borrowed))
        }
    });
    let (values, count) = (Vec::from_iter(values), expressions.len());
    quote!(&[#(#values),*] as &[::core::primitive::i128; #count])
}

/// Assertions that the data can be read as the `dtype` that is asked for.
fn dtype_checks(case: &Case<'_>, krate: &TokenStream) -> Vec<TokenStream> {
    let Some(attribute) = &case.dtype else {
        return Vec::new();
    };
    let (dtype, stored) = (
        attribute.expression(krate),
        data_item(case, krate, quote!(__DTYPE)),
    );
    let mut checks = vec![
        attribute.require(
            quote!(::core::matches!(#stored, ::core::option::Option::Some(__stored) if #krate::__private::is_integer(__stored))),
            "`dtype` needs data of an integer type, whose bits it reads",
        ),
        attribute.require(
            quote!(#krate::__private::can_hold(#stored.unwrap(), #dtype)),
            "`dtype` must be as wide as the data's integer type; sub-byte dtypes are packed in bytes",
        ),
    ];
    if case.shape.is_none() {
        checks.push(attribute.require(
            quote!(!#krate::__private::is_packed(#dtype)),
            "a sub-byte `dtype` needs a `shape`, since the last byte may be part full",
        ));
    }
    checks
}
