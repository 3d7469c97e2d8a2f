//! Names each dependency of a library's crate, so that its exported items come along.
//!
//! The compiler leaves out a crate that the source never names. Its command line is the one exact
//! list of the crates that may be named: Cargo has applied features, targets and renames to it.

use std::collections::BTreeSet;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

/// An `extern crate` for each. An editor runs macros outside the compiler, and gets none.
pub(crate) fn declarations() -> TokenStream {
    let arguments = Vec::from_iter(compiler_arguments());
    let externs = arguments.windows(2).filter(|pair| pair[0] == "--extern");
    let names = BTreeSet::from_iter(externs.filter_map(|pair| crate_name(&pair[1])));
    quote!(#(extern crate #names as _;)*)
}

/// Cargo passes a long command line as `@FILE`, with an argument on each line.
pub(crate) fn compiler_arguments() -> impl Iterator<Item = String> {
    env::args_os().flat_map(|argument| {
        let argument = argument.to_string_lossy();
        match argument.strip_prefix('@').map(fs::read_to_string) {
            Some(Ok(text)) => text.lines().map(String::from).collect(),
            _ => vec![argument.into_owned()],
        }
    })
}

/// The name in `NAME=PATH` or `priv:NAME=PATH`. Other options mark the standard library's crates.
fn crate_name(value: &str) -> Option<Ident> {
    let (name, _) = value.split_once('=')?;
    let name = name.strip_prefix("priv:").unwrap_or(name);
    syn::parse_str(&format!("r#{name}")).ok()
}
