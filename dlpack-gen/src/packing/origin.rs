//! Where a new project gets this toolkit from.
//!
//! It is on no registry, so a dependency by name alone could be met by a stranger's package.

use std::path::{Path, PathBuf};

use path_clean::PathClean;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use toml_edit::InlineTable;

use crate::base::error::{Error, Result};
use crate::base::text::shown;

/// A release sets the variable to its repository's `URL#COMMIT`.
const BUILT_FROM: &str = match option_env!("DLPACK_GEN_ORIGIN") {
    Some(origin) => origin,
    None => env!("CARGO_MANIFEST_DIR"),
};
pub(super) const RUNTIME: &str = "dlpack-core";
const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b':')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');

pub(crate) enum Origin {
    Clone(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
}

impl Origin {
    /// The given folder or URL, or else what this program was built from.
    pub(crate) fn find(given: Option<&str>) -> Result<Self> {
        let origin = given.unwrap_or(BUILT_FROM);
        if origin.contains("://") {
            let (url, revision) = origin.split_once('#').unzip();
            return Ok(Self::Git {
                url: url.unwrap_or(origin).into(),
                revision: revision.map(Into::into),
            });
        }
        let folder = Path::new(origin);
        if !folder.join(RUNTIME).is_dir() {
            let message = match given {
                Some(_) => format!(
                    "expected a clone of the toolkit at {}, with {RUNTIME} in it",
                    shown(folder)
                ),
                None => format!(
                    "cannot find {RUNTIME}: the sources that this program was built from are gone"
                ),
            };
            return Err(Error::new(message)
                .help("pass --toolkit with a clone's folder or the repository's git URL"));
        }
        (std::path::absolute(folder).map(|it| Self::Clone(it.clean())))
            .map_err(|cause| Error::io("find", folder, &cause))
    }

    /// The dependency on the runtime, for `Cargo.toml`.
    pub(super) fn runtime(&self) -> InlineTable {
        match self {
            Self::Clone(folder) => {
                InlineTable::from_iter([("path", &*folder.join(RUNTIME).to_string_lossy())])
            }
            Self::Git { url, revision } => {
                let revision = revision.iter().map(|it| ("rev", it));
                InlineTable::from_iter([("git", url)].into_iter().chain(revision))
            }
        }
    }

    /// The dependency on the build back end, for `pyproject.toml`.
    pub(super) fn backend(&self) -> String {
        let url = match self {
            Self::Clone(folder) => {
                let path = folder
                    .to_string_lossy()
                    .replace(std::path::MAIN_SEPARATOR, "/");
                format!(
                    "file:///{}",
                    utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_URL)
                )
            }
            Self::Git {
                url,
                revision: Some(revision),
            } => format!("git+{url}@{revision}"),
            Self::Git {
                url,
                revision: None,
            } => format!("git+{url}"),
        };
        format!("dlpack-gen @ {url}")
    }
}
