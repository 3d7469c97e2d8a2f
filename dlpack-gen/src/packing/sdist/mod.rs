//! A source distribution: the crate at its root, with all that it needs from this machine.

mod crates;
mod manifest;

use std::path::Path;

use path_clean::PathClean;
use toml::{Table, Value};

use self::crates::{read_file, read_table};
use super::cargo::Crate;
use super::sources::relative_path;
use crate::base::error::{Error, Result};
use crate::generate::backend::is_bytecode;
use crate::generate::backend::packaging::{Files, Package, tar_gz};
use crate::spec::config::{Config, FILE_NAME};

/// Where the files go that the config names outside the crate.
const OUTSIDE_FOLDER: &str = "config-files";

pub(super) fn files(source: &Crate, config: Option<&Config>, package: &Package) -> Result<Files> {
    let project = (package.project_file.clone())
        .ok_or_else(|| Error::new("an sdist needs a pyproject.toml beside the crate's manifest"))?;
    let mut files = crates::files(source)?;
    files.insert("pyproject.toml".into(), project.into());
    // PyPI looks here for the files that the metadata names.
    files.extend(package.legal_files());
    if let Some(config) = config {
        let mut mover = ConfigMover {
            config,
            crate_folder: source.folder(),
            files: &mut files,
            outside: 0,
        };
        let table = mover.moved(&package.sources)?;
        files.insert(FILE_NAME.into(), table.to_string().into());
    }
    Ok(files)
}

/// Moves the config to the root of the sdist, and the files that it names along with it.
struct ConfigMover<'a> {
    config: &'a Config,
    crate_folder: &'a Path,
    files: &'a mut Files,
    /// How many paths have been outside the crate.
    outside: usize,
}

impl ConfigMover<'_> {
    fn moved(&mut self, sources: &Files) -> Result<Table> {
        let mut table = read_table(&self.config.path)?;
        table.remove("library");
        for (key, value) in &mut table {
            match (key.as_str(), value) {
                ("spec" | "interface", path) => self.move_file(path)?,
                ("extend", Value::Array(paths)) => {
                    paths.iter_mut().try_for_each(|it| self.move_file(it))?;
                }
                ("metadata", Value::Table(metadata)) => {
                    for key in ["readme", "license-file"] {
                        metadata
                            .get_mut(key)
                            .map(|it| self.move_file(it))
                            .transpose()?;
                    }
                }
                ("package", Value::Table(packages)) => {
                    packages.retain(|language, _| language == "python");
                    let python = packages.get_mut("python");
                    if let Some(folder) = python.and_then(|it| it.get_mut("sources")) {
                        self.move_sources(folder, sources)?;
                    }
                }
                _ => {}
            }
        }
        Ok(table)
    }

    fn move_file(&mut self, value: &mut Value) -> Result<()> {
        let (from, to) = self.repoint(value)?;
        self.files.insert(to, read_file(&from)?);
        Ok(())
    }

    fn move_sources(&mut self, value: &mut Value, sources: &Files) -> Result<()> {
        let (_, folder) = self.repoint(value)?;
        for (path, bytes) in sources.iter().filter(|(path, _)| !is_bytecode(path)) {
            self.files.insert(format!("{folder}/{path}"), bytes.clone());
        }
        Ok(())
    }

    /// Sets a path of the config to its place in the sdist. Gives the old path and the new.
    fn repoint(&mut self, value: &mut Value) -> Result<(std::path::PathBuf, String)> {
        let given = value.as_str().unwrap_or_default().replace('\\', "/");
        let from = self.config.folder().join(given);
        let from = (std::path::absolute(&from).map(|it| it.clean()))
            .map_err(|cause| Error::io("find", &from, &cause))?;
        let to = relative_path(&from, self.crate_folder).unwrap_or_else(|| {
            self.outside += 1;
            let name = from.file_name().unwrap_or_default().to_string_lossy();
            format!("{OUTSIDE_FOLDER}/{}/{name}", self.outside)
        });
        *value = to.clone().into();
        Ok((from, to))
    }
}

/// A `.tar.gz` of the files below the folder `root`.
pub(super) fn archive(root: &str, files: &Files) -> Result<Vec<u8>> {
    tar_gz(
        files
            .iter()
            .map(|(path, bytes)| (format!("{root}/{path}"), bytes)),
    )
}
