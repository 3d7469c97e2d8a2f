//! The most that we read. docs/limits.md lists these.

/// Bytes in a spec, an extension or a config.
pub(crate) const DOCUMENT_BYTES: u64 = 4 << 20;
/// Bytes in a file that holds regions, or that an output would replace.
pub(crate) const TARGET_FILE_BYTES: u64 = 64 << 20;
/// Bytes in all the descriptions in a library.
pub(crate) const DESCRIPTION_BYTES: usize = 4 << 20;
/// Bytes in a library that is packed, and in a package that is replaced.
pub(crate) const PACKAGE_BYTES: u64 = 2 << 30;
/// Bytes in the hand-written files of one package, and in the files of an sdist.
pub(crate) const SOURCES_BYTES: u64 = 2 << 30;
/// Seconds for a compiler to build a package's wrapper.
pub(crate) const COMPILER_SECONDS: u64 = 600;
/// Bytes in a plugin's reply.
pub(crate) const PLUGIN_OUTPUT_BYTES: usize = 64 << 20;
/// Files in a plugin's reply, and hand-written files in a package.
pub(crate) const PLUGIN_FILES: usize = 10_000;
/// Bytes in the path of a generated file, below its output folder.
pub(crate) const PATH_BYTES: usize = 1024;
/// Regions in one file.
pub(crate) const REGIONS: usize = 256;
/// Settings in a region's markers.
pub(crate) const MARKER_WORDS: usize = 256;
/// Bytes in a region's template.
pub(crate) const TEMPLATE_BYTES: usize = 4096;
/// Bytes in the text that goes at the start of each generated file.
pub(crate) const LICENCE_BYTES: u64 = 1 << 20;
/// Seconds for a formatter, for one file.
pub(crate) const FORMATTER_SECONDS: u64 = 60;
/// Named things in a spec and its extensions: types, constants, members, fields and parameters.
pub(crate) const ITEMS: usize = 50_000;
/// Parameters of a function in an interface file.
pub(crate) const PARAMETERS: usize = 255;
/// Facts on one enum.
pub(crate) const FACTS: usize = 32;
/// Bytes in a name.
pub(crate) const NAME_BYTES: usize = 128;
/// Levels of pointers in a type, and of structs or function types inside each other.
pub(crate) const NESTING: usize = 32;
/// Bytes in a struct.
pub(crate) const STRUCT_BYTES: u64 = 1 << 30;
/// Problems reported in one run.
pub(crate) const PROBLEMS: usize = 100;
/// Bytes in a C header.
pub(crate) const HEADER_BYTES: u64 = 4 << 20;
/// Constants, types and fields in a C header, with those that it includes.
pub(crate) const HEADER_DECLARATIONS: usize = 10_000;
/// Seconds to compile a C header for all targets.
pub(crate) const HEADER_SECONDS: u64 = 60;
/// Memory to compile a C header, where the system says how much is in use.
pub(crate) const HEADER_MEMORY_BYTES: u64 = 1 << 30;
/// Bytes in a file that `audit` reads.
pub(crate) const AUDIT_FILE_BYTES: u64 = 16 << 20;
/// Bytes in a line of a file that may hold a copy. A file with a longer one counts as minified.
pub(crate) const AUDIT_LINE_BYTES: usize = 256 << 10;
/// Tokens in a file that may hold a copy.
pub(crate) const AUDIT_TOKENS: usize = 1 << 20;
/// Copies in one file.
pub(crate) const AUDIT_COPIES: usize = 1000;
/// Values that are read from one copy of an enum.
pub(crate) const AUDIT_GROUP: usize = 256;
/// Fields in a struct that may be a copy.
pub(crate) const AUDIT_FIELDS: usize = 64;
/// Findings that are shown for one file.
pub(crate) const AUDIT_FINDINGS: usize = 200;
