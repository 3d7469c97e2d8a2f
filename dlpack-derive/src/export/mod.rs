//! `#[export]`: reads the item into a model, checks it, and writes the C functions beside it.

mod conditions;
mod expand;
mod lifetimes;
mod model;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Result;

use crate::attributes::crate_argument;

/// What goes beside the item, which stays as it is.
pub(crate) fn additions(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let krate = crate_argument(arguments)?;
    // The compiler reports a syntax error in the item itself.
    let Ok(item) = syn::parse2(item) else {
        return Ok(quote!());
    };
    Ok(expand::item(&krate, &model::Exported::read(&item)?))
}
