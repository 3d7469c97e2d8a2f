//! An item's symbols, and the scope of all that is written for it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Path;

/// Keeps our names from the user's. In it, `__ffi` is the runtime.
pub(super) fn scope(krate: &Path, conditions: &TokenStream, items: TokenStream) -> TokenStream {
    quote! {
        #conditions
        #[allow(deprecated)]
        const _: () = {
            use #krate::__private::ffi as __ffi;
            #[allow(unused_imports)]
            use __ffi::Otherwise as _;
            #items
        };
    }
}

/// What follows the prefix in each of an item's symbols: the crate's name, an underscore and `name`.
pub(super) fn stem(name: &str) -> TokenStream {
    quote!(::core::concat!(::core::env!("CARGO_CRATE_NAME"), "_", #name))
}

/// An item's symbol of that `kind`.
pub(super) fn symbol(kind: TokenStream, stem: &TokenStream) -> TokenStream {
    quote!(::core::concat!(__ffi::symbol_prefix!(#kind), #stem))
}

/// Lets the library's lookup find `__dlpack_entry`.
///
/// The function that is exported as `symbol` only forwards to that one, which is never inlined. So
/// the optimiser cannot merge the two, and give the lookup a symbol that another library replaces.
pub(super) fn register(
    symbol: &TokenStream,
    checksum: TokenStream,
    from_slots: TokenStream,
) -> TokenStream {
    quote! {
        __ffi::submit! {
            __ffi::Entry {
                symbol: #symbol,
                checksum: #checksum,
                address: || __dlpack_entry as *const ::core::ffi::c_void,
                from_slots: ::core::option::Option::#from_slots,
            }
        }
    }
}
