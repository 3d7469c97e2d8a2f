//! The `[project]` table of a `pyproject.toml` that names us as its build back end.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::error::{Error, Result};

pub(super) const FILE_NAME: &str = "pyproject.toml";
/// The module in our own wheel.
const BACKEND: &str = "dlpack_gen";

/// Object references, by the names of entry points.
pub(super) type EntryPoints = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Project {
    pub(super) name: Option<String>,
    pub(super) version: Option<String>,
    pub(super) description: Option<String>,
    pub(super) readme: Option<toml::Value>,
    pub(super) requires_python: Option<String>,
    pub(super) license: Option<toml::Value>,
    pub(super) license_files: Vec<String>,
    pub(super) authors: Option<Vec<Person>>,
    pub(super) maintainers: Vec<Person>,
    pub(super) keywords: Option<Vec<String>>,
    pub(super) classifiers: Option<Vec<String>>,
    pub(super) urls: Option<BTreeMap<String, String>>,
    pub(super) scripts: EntryPoints,
    pub(super) gui_scripts: EntryPoints,
    pub(super) entry_points: BTreeMap<String, EntryPoints>,
    pub(super) dependencies: Vec<String>,
    pub(super) optional_dependencies: BTreeMap<String, Vec<String>>,
    pub(super) dynamic: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Person {
    pub(super) name: Option<String>,
    pub(super) email: Option<String>,
}

#[derive(Deserialize)]
struct File {
    project: Option<Project>,
}

impl Project {
    /// `None` if there is no such table, or if the file is for another back end.
    pub(super) fn parse(text: &str) -> Result<Option<Self>> {
        let invalid = |cause: toml::de::Error| Error::new(format!("{FILE_NAME}: {cause}"));
        let table: toml::Table = text.parse().map_err(invalid)?;
        let backend = (table.get("build-system")).and_then(|it| it.get("build-backend")?.as_str());
        if backend != Some(BACKEND) {
            return Ok(None);
        }
        Ok(toml::from_str::<File>(text).map_err(invalid)?.project)
    }

    /// Installers take a key that is not dynamic from the file, and never ask the back end.
    pub(super) fn is_dynamic(&self, key: &str) -> bool {
        self.dynamic.iter().any(|it| it == key)
    }
}
