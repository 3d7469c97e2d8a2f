//! What `pack` adds to a plugin's request and reply. No bytes of a library go through JSON: they
//! wait in a folder, and the reply names them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What to pack. Each text is one line with no control character, and still has to be escaped.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct PackageRequest {
    /// A temporary folder with the files that are named below. The plugin may add its own.
    pub(crate) folder: String,
    /// The name in the registry, if the author chose one. The plugin checks it.
    pub(crate) name: Option<String>,
    pub(crate) description: String,
    /// An SPDX expression.
    pub(crate) license: Option<String>,
    pub(crate) authors: Vec<Author>,
    pub(crate) repository: Option<String>,
    pub(crate) homepage: Option<String>,
    pub(crate) documentation: Option<String>,
    pub(crate) keywords: Vec<String>,
    /// As the author wrote them. The plugin checks them.
    pub(crate) dependencies: Vec<String>,
    /// One or more, each for another platform.
    pub(crate) libraries: Vec<Library>,
    pub(crate) readme: Option<Attachment>,
    /// Licences and notices, which every package must carry.
    pub(crate) legal_files: Vec<Attachment>,
    /// The author's hand-written files.
    pub(crate) sources: Vec<Attachment>,
}

/// A file in the package's `folder`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Attachment {
    /// What it should be called. That of a hand-written file is its path below `sources`.
    pub(crate) name: String,
    /// Where it is, relative to the folder.
    pub(crate) file: String,
}

/// The native library, as it was built for one platform.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Library {
    #[serde(flatten)]
    pub(crate) attachment: Attachment,
    /// `linux-x86_64`, `linux-musl-aarch64` and so on. The system is `linux` with glibc, `linux-musl`,
    /// `macos` or `windows`, and the architecture `x86_64` or `aarch64`. Later releases may add some.
    pub(crate) platform: String,
}

/// One of the library's authors.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Author {
    pub(crate) name: String,
    pub(crate) email: Option<String>,
}

/// Something for `pack` to write to its output folder. An archive's bytes depend only on its entries.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "format", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Parcel {
    TarGz {
        path: String,
        entries: Vec<Entry>,
    },
    Zip {
        path: String,
        entries: Vec<Entry>,
    },
    /// Each entry as it is, such as an archive that the language's own tool has made.
    Files {
        entries: Vec<Entry>,
    },
}

/// A file in a package. It has either `content` or `file`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    /// Relative, with `/` between its parts.
    pub(crate) path: String,
    pub(crate) content: Option<String>,
    /// A file to copy, relative to the request's `package.folder`.
    pub(crate) file: Option<String>,
}
