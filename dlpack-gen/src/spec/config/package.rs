//! The config's tables about packages.

use super::Text;
use crate::base::document::{Keyed, Spanned, choice, table};
use crate::base::error::{Problem, Problems};

table! {
    /// How `pack` and `develop` build the crate. Flags replace these.
    BuildTable {
        /// Cargo features to turn on.
        "features" => features: Vec<Text>,
        /// Whether the crate's default features are on. Defaults to true.
        "default_features" => default_features: Option<Spanned<bool>>,
        /// The Cargo profile of packages. Defaults to `release`. `develop` uses `dev`.
        "profile" => profile: Option<Text>,
    }
}

table! {
    /// One language's package.
    PackageTable {
        /// Its name in the registry, such as `acme-knn`, `Acme.Knn` or `com.acme:knn`. Defaults to
        /// the library's.
        "name" => name: Option<Text>,
        /// A folder of hand-written files that go beside the generated ones.
        "sources" => sources: Option<Text>,
        /// The packages that those files need, as the language's own tools write them.
        "dependencies" => dependencies: Vec<Text>,
        /// In Python, the name that users import. Defaults to the library's.
        "module" => module: Option<Text>,
        /// In Python, the kind of a result that has no array argument to follow. It becomes a
        /// dependency.
        "arrays" => arrays: Option<Spanned<ArrayLibrary>>,
        /// Strings that only this back end knows, on top of those of the language's output.
        "settings" => settings: Keyed<Text>,
    }
}

table! {
    /// What packages say about the library. Each key is as in `Cargo.toml`, and replaces that one.
    MetadataTable {
        /// One line about the library.
        "description" => description: Option<Text>,
        /// An SPDX expression, such as `MIT OR Apache-2.0`.
        "license" => license: Option<Text>,
        /// The text of the licence.
        "license-file" => license_file: Option<Text>,
        /// Each is a name, or `Name <address>`.
        "authors" => authors: Vec<Text>,
        /// The file that a registry shows.
        "readme" => readme: Option<Text>,
        /// The URL of the source.
        "repository" => repository: Option<Text>,
        /// The URL of the project's site.
        "homepage" => homepage: Option<Text>,
        /// The URL of the manual.
        "documentation" => documentation: Option<Text>,
        /// Words to find the package by.
        "keywords" => keywords: Vec<Text>,
    }
}

/// Each is the name of a Python module, and of its package on PyPI.
pub(crate) const ARRAY_LIBRARIES: [&str; 3] = ["numpy", "torch", "jax"];

/// One of [`ARRAY_LIBRARIES`].
#[derive(Clone, Copy, Default)]
pub(crate) struct ArrayLibrary(pub(crate) &'static str);

choice!(
    ArrayLibrary,
    ARRAY_LIBRARIES.map(|name| (name, ArrayLibrary(name)))
);

impl PackageTable {
    pub(super) fn check(&self, language: &str, problems: &mut Problems) {
        let module = self.module.as_ref().map(|it| ("module", &it.place));
        let arrays = self.arrays.as_ref().map(|it| ("arrays", &it.place));
        for (key, place) in module.into_iter().chain(arrays) {
            if language != "python" {
                let message = format!("`{key}` is only for [package.python]");
                problems.push(Problem::at(place, message));
            }
        }
        if let Some(module) = &self.module
            && let Err(message) = super::check_namespace(&module.value)
        {
            problems.push(Problem::at(&module.place, message));
        }
    }

    /// All that the back end gets as its settings.
    pub(crate) fn all_settings(&self) -> impl Iterator<Item = (String, String)> {
        let given = self.settings.0.iter();
        (given.map(|(key, it)| (&*key.value, &*it.value)))
            .chain(self.module.iter().map(|it| ("module", &*it.value)))
            .chain(self.arrays.iter().map(|it| ("arrays", it.value.0)))
            .map(|(key, value)| (key.into(), value.into()))
    }
}
