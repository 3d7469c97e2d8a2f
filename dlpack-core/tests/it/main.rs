//! The runtime and the derive, through the public API alone.

mod adapters;
mod allocations;
mod calls;
mod computing;
mod derive;
mod derive_dtypes;
mod derive_import;
mod devices;
mod export;
mod export_hygiene;
mod ffi;
mod layouts;
mod oracle;
mod ownership;
mod protocol;
mod sanitizer;
mod scattered;
mod storage;
mod strings;
mod support;
mod views;
