//! What back ends make packages from, and with.

mod archive;
mod compiler;
mod package;
mod platform;

use std::collections::BTreeMap;
use std::path::PathBuf;

#[cfg(feature = "cli")]
pub(crate) use self::archive::tar_gz;
pub(crate) use self::archive::{files_of, zip};
pub(crate) use self::compiler::Compiler;
pub(crate) use self::package::{Author, Metadata, Package, Readme};
pub(crate) use self::platform::{Architecture, Platform, System};
use super::protocol::Options;
use crate::model::Model;
use crate::model::interface::Interface;

/// The bytes of files, by relative paths with `/` between their parts.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// What a back end packs.
pub(crate) struct Job<'a> {
    pub(crate) model: &'a Model,
    pub(crate) interface: &'a Interface,
    /// Those of the language's `[[output]]`, with the `settings` of its `[package.*]` on top.
    pub(crate) options: &'a Options,
    pub(crate) package: &'a Package,
    /// One or more, for different platforms, in the order of those.
    pub(crate) binaries: &'a [Binary],
}

/// What a back end made.
#[derive(Default)]
pub(crate) struct Packed {
    /// By their paths below the output folder.
    pub(crate) files: Files,
    /// Folders that are to hold none but these files, whatever an earlier build put there.
    pub(crate) whole_folders: Vec<String>,
    /// What would keep a package from its registry, or from a system that it claims to serve.
    pub(crate) warnings: Vec<String>,
}

/// The library as it was built for one platform.
pub(crate) struct Binary {
    pub(crate) platform: Platform,
    /// The name that loaders look for, whatever the given file was called.
    pub(crate) file_name: String,
    pub(crate) bytes: Vec<u8>,
    /// On Windows, the `.dll.lib` beside it, if there is one.
    pub(crate) import_library: Option<Vec<u8>>,
    /// The file that the user gave.
    pub(crate) path: PathBuf,
}
