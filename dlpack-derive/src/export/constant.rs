//! Exported constants, and defaults. Both are values in a description.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ItemConst, Result};

use super::named::Named;
use super::options::Options;
use super::symbols::{scope, stem};
use super::syntax::{at, outside};

/// The description of a value of the type `ty`.
fn literal(ty: &TokenStream, value: &Expr) -> TokenStream {
    let is_named = |expression: &Expr, name: &str| match expression {
        Expr::Path(it) => it.path.segments.last().is_some_and(|it| it.ident == name),
        _ => false,
    };
    let content = match value {
        Expr::Group(group) => return literal(ty, &group.expr),
        Expr::Call(call) if is_named(&call.func, "Some") => outside(&call.args, "_"),
        _ if is_named(value, "None") => {
            return quote!({ let _: fn() -> #ty = || #value; __ffi::Json::Null });
        }
        _ => outside(value, "_"),
    };
    let checked = quote_spanned!(at(value)=> <#ty as __ffi::After<{ <#ty as __ffi::Constant>::CHECKED }>>::Same);
    quote_spanned!(at(value)=> <<#checked as __ffi::Constant>::Writer>::__literal(#content))
}

/// A list of that description, or an empty one.
pub(super) fn default(ty: &TokenStream, value: Option<&Expr>) -> TokenStream {
    let value = value.map(|it| literal(ty, it)).into_iter();
    quote!(__ffi::Json::List(&[#(#value)*]))
}

pub(super) fn expand(item: &ItemConst, options: &Options) -> Result<TokenStream> {
    let (ItemConst { ident, ty, .. }, krate) = (item, &options.krate);
    let named = Named::read(&item.attrs, ident, options)?;
    let (stem, keys) = (stem(&named.name), named.keys());
    let value = literal(&quote!(#ty), &syn::parse_quote!(#ident));
    let items = quote! {
        const __DLPACK_VALUE: __ffi::Json = #value;

        #krate::__describe! {
            #stem, "constant";
            #keys
            "type": <<#ty as __ffi::After<{ __DLPACK_VALUE.is_some() }>>::Same as __ffi::Argument>::TYPE,
            "value": __DLPACK_VALUE,
        }
    };
    Ok(scope(krate, &named.conditions, items))
}
