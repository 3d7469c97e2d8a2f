//! The symbols of a library, and the lookup through which linked wrappers reach its functions.
//!
//! Each symbol starts with `dlpack_`, so none can replace one of the C library's. An item's symbol
//! has the name of its own crate, since the macro cannot know which library it will end up in. So
//! two libraries with a common dependency export the same symbols, and a linker would bind them all
//! to the first. Wrappers therefore use `dlsym` on the library's handle, or its lookup.

/// Marks a `cdylib` as a library of [`export`](macro@crate::export)ed functions. Write it once.
///
/// The library takes the name of the crate, its docs, and the version and description of its package.
/// It also has the exported items of the crate's dependencies, even of one that the source never names.
#[macro_export]
macro_rules! library {
    () => {
        const _: () = {
            use ::core::ffi::{CStr, c_char, c_void};

            use $crate::__private::ffi as __ffi;

            __ffi::link_dependencies!();

            #[unsafe(export_name = $crate::__library_symbol!(lookup))]
            unsafe extern "C" fn lookup(
                __symbol: *const c_char,
                __checksum: ::core::primitive::u32,
            ) -> *const c_void {
                // SAFETY: wrappers pass text that ends in a zero byte.
                __ffi::lookup(unsafe { CStr::from_ptr(__symbol) }, __checksum)
            }

            #[unsafe(export_name = $crate::__library_symbol!(release_text))]
            unsafe extern "C" fn release_text(__text: *mut c_char) {
                // SAFETY: the C convention asks for null or text that this library returned.
                unsafe { __ffi::free_text(__text) }
            }

            #[unsafe(export_name = $crate::__library_symbol!(release_result))]
            unsafe extern "C" fn release_result(__result: *mut c_void) {
                // SAFETY: the C convention asks for null or a result of this library.
                unsafe { __ffi::free_block(__result) }
            }

            #[unsafe(export_name = $crate::__library_symbol!(whole_message))]
            unsafe extern "C" fn whole_message(__error: *const c_char) -> *const c_char {
                // SAFETY: the C convention asks for null or a `dlpack_error` that holds a message.
                unsafe { __ffi::whole_message(__error) }
            }

            #[unsafe(export_name = $crate::__library_symbol!(python_needs))]
            extern "C" fn python_needs() -> *const c_char {
                __ffi::cpython::NEEDS.as_ptr().cast()
            }

            #[unsafe(export_name = $crate::__library_symbol!(python_connect))]
            unsafe extern "C" fn python_connect(
                __functions: *const *const c_void,
                __helpers: *mut c_void,
            ) -> *mut c_void {
                // SAFETY: Python's wrapper calls it on the terms of `connect`.
                unsafe { __ffi::cpython::connect(__functions, __helpers) }
            }

            $crate::__describe! {
                ::core::env!("CARGO_CRATE_NAME"), "library";
                "name": __ffi::Json::Text(::core::env!("CARGO_CRATE_NAME")),
                "version": __ffi::Json::Text(::core::env!("CARGO_PKG_VERSION")),
                "summary": __ffi::Json::Text(::core::env!("CARGO_PKG_DESCRIPTION")),
                "notes": __ffi::Json::Map(&[("doc", __ffi::Json::Lines(__ffi::crate_docs!()))]),
            }
        };
    };
}

/// The library's symbol of that kind.
#[doc(hidden)]
#[macro_export]
macro_rules! __library_symbol {
    ($kind:ident) => {
        ::core::concat!(
            $crate::__private::ffi::symbol_prefix!($kind),
            ::core::env!("CARGO_CRATE_NAME")
        )
    };
}

/// Puts an item's description in the library, as JSON that ends in a zero byte.
///
/// It is an exported array of bytes, so `strip` and LTO keep it and it needs no relocation. `$stem`
/// is what follows the prefix in each of the item's symbols.
#[doc(hidden)]
#[macro_export]
macro_rules! __describe {
    ($stem:expr, $kind:literal; $($key:literal: $value:expr,)+) => {
        const __DLPACK_ITEM: $crate::__private::ffi::Json = $crate::__private::ffi::Json::Map(&[
            ("kind", $crate::__private::ffi::Json::Text($kind)),
            ("symbol", $crate::__private::ffi::Json::Text($stem)),
            $(($key, $value),)+
        ]);

        #[allow(long_running_const_eval)]
        #[unsafe(export_name = ::core::concat!(
            $crate::__private::ffi::symbol_prefix!(description), $kind, "_", $stem
        ))]
        static __DLPACK_DESCRIPTION: [::core::primitive::u8; __DLPACK_ITEM.record_len()] =
            __DLPACK_ITEM.record();
    };
}
