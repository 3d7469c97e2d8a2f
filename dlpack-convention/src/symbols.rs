//! The names of a library's symbols.

/// What the symbols of one kind start with. It is a macro, since `export_name` takes no constant.
///
/// An item's prefix is followed by the name of its crate, an underscore and its own name. A
/// library's is followed by the name of its crate.
#[macro_export]
#[rustfmt::skip]
macro_rules! symbol_prefix {
    // Of an item.
    (function) => { "dlpack_fn_" };
    (checksum) => { "dlpack_checksum_" };
    (close) => { "dlpack_close_" };
    (description) => { "dlpack_description_" };
    // Of a library.
    (lookup) => { "dlpack_lookup_" };
    (python_connect) => { "dlpack_python_connect_" };
    (python_needs) => { "dlpack_python_needs_" };
    (release_result) => { "dlpack_release_result_" };
    (release_text) => { "dlpack_release_text_" };
    (whole_message) => { "dlpack_whole_message_" };
}
