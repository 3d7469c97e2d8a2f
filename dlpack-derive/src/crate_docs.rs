//! The `//!` docs of the crate that is being compiled. No macro is given those, so they are read from
//! its root file.

use std::fs;
use std::path::{self, Path};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, LitStr};

use crate::dependencies::compiler_arguments;
use crate::export::docs_in;

/// A slice of text. An editor runs macros outside the compiler, and gets an empty one.
pub(crate) fn lines() -> TokenStream {
    let root = compiler_arguments().find(|it| it.ends_with(".rs") && !it.starts_with('-'));
    let lines = root.and_then(|it| lines_in(&path::absolute(it).ok()?));
    let lines = lines.unwrap_or_default();
    quote!(&[#(#lines),*])
}

fn lines_in(root: &Path) -> Option<Vec<TokenStream>> {
    let file = syn::parse_file(&fs::read_to_string(root).ok()?).ok()?;
    let line = |doc: &Expr| match doc {
        Expr::Lit(text) => Some(text.to_token_stream()),
        Expr::Macro(call) if call.mac.path.is_ident("include_str") => {
            // A relative path starts at the file that it is written in.
            let Ok(relative) = call.mac.parse_body::<LitStr>() else {
                return Some(call.to_token_stream());
            };
            let path = root.parent()?.join(relative.value());
            let path = path.to_str()?;
            Some(quote!(::core::include_str!(#path)))
        }
        _ => None,
    };
    Some(docs_in(&file.attrs).filter_map(line).collect())
}
