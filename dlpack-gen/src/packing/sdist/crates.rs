//! Copies a crate, and each crate that it depends on by a path, out of their workspaces.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::Package;
use path_clean::PathClean;
use toml::Table;

use super::manifest::Manifest;
use crate::base::error::{Error, Result};
use crate::base::input::{read_bytes, read_source};
use crate::base::limits::{DOCUMENT_BYTES, SOURCES_BYTES};
use crate::base::text::shown;
use crate::generate::backend::is_bytecode;
use crate::generate::backend::packaging::Files;
use crate::packing::cargo::{self, Crate, MANIFEST};
use crate::packing::sources::relative_path;

const DEPENDENCIES_FOLDER: &str = "path-dependencies";

pub(super) fn files(source: &Crate) -> Result<Files> {
    let mut copier = Copier::default();
    copier.copy(&source.package, &source.workspace_root, "")?;
    let lock = source.workspace_root.join("Cargo.lock");
    if lock.exists() {
        copier.add("Cargo.lock".into(), &lock)?;
    }
    Ok(copier.files)
}

#[derive(Default)]
struct Copier {
    files: Files,
    total_bytes: u64,
    /// What starts the paths of each crate's files, by the crate's folder on this machine.
    prefixes: BTreeMap<PathBuf, String>,
}

impl Copier {
    fn copy(&mut self, package: &Package, workspace_root: &Path, prefix: &str) -> Result<()> {
        let path = package.manifest_path.as_std_path();
        let folder = path.parent().unwrap_or(workspace_root);
        self.prefixes.insert(folder.into(), prefix.into());
        for file in listed_files(path)?.lines() {
            let file = file.replace('\\', "/");
            if folder.join(&file).is_file() && !is_made_here(&file, folder) {
                self.add(format!("{prefix}{file}"), &folder.join(&file))?;
            }
        }

        let root = read_table(&workspace_root.join(MANIFEST))?;
        let mut manifest = Manifest::new(read_table(path)?, folder, &root, workspace_root);
        for (key, file) in [
            ("readme", package.readme()),
            ("license-file", package.license_file()),
        ] {
            if let Some(file) = file {
                let inside = relative_path(&file.as_std_path().clean(), folder);
                let name = inside.unwrap_or_else(|| file.file_name().unwrap_or(key).into());
                self.add(format!("{prefix}{name}"), file.as_std_path())?;
                manifest.set_package_key(key, name);
            }
        }
        if prefix.is_empty() {
            manifest.make_root(DEPENDENCIES_FOLDER);
        }
        let to_root = "../".repeat(prefix.matches('/').count());
        let table = manifest.finish(&mut |dependency| {
            let place = format!("{to_root}{}", self.dependency(dependency)?);
            Ok(place.trim_end_matches('/').into())
        })?;
        self.files
            .insert(format!("{prefix}{MANIFEST}"), table.to_string().into());
        Ok(())
    }

    /// Copies the crate in `folder` unless it is there already, and gives its prefix.
    fn dependency(&mut self, folder: &Path) -> Result<String> {
        let folder = folder.clean();
        if let Some(prefix) = self.prefixes.get(&folder) {
            return Ok(prefix.clone());
        }
        let manifest = folder.join(MANIFEST);
        let workspace = cargo::workspace(Some(&manifest))?;
        let package = (workspace
            .packages
            .iter()
            .find(|it| it.manifest_path == manifest))
        .ok_or_else(|| Error::new(format!("{} has no [package]", shown(&manifest))))?;
        let prefix = format!(
            "{DEPENDENCIES_FOLDER}/{}-{}/",
            package.name, package.version
        );
        self.copy(package, workspace.workspace_root.as_std_path(), &prefix)?;
        Ok(prefix)
    }

    fn add(&mut self, path: String, from: &Path) -> Result<()> {
        let bytes = read_file(from)?;
        self.total_bytes += bytes.len() as u64;
        if self.total_bytes > SOURCES_BYTES {
            let (from, limit) = (shown(from), SOURCES_BYTES >> 30);
            let message = format!("with {from}, the sdist is past the limit of {limit} GiB");
            return Err(Error::new(message).help("set `include` or `exclude` in Cargo.toml"));
        }
        self.files.insert(path, bytes);
        Ok(())
    }
}

/// The files that `cargo publish` would take, one on each line. Some are its own making.
fn listed_files(manifest: &Path) -> Result<String> {
    let mut command = Command::new(cargo::cargo());
    command.args([
        "package",
        "--list",
        "--allow-dirty",
        "--exclude-lockfile",
        "--manifest-path",
    ]);
    command.arg(manifest);
    cargo::output_of(command, "package --list")
}

/// Outside git, cargo also lists packages that were made before, and Python environments.
fn is_made_here(file: &str, folder: &Path) -> bool {
    let top = file.split('/').next().unwrap_or(file);
    top == "dist" || folder.join(top).join("pyvenv.cfg").exists() || is_bytecode(file)
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_bytes(path, SOURCES_BYTES).map_err(|cause| Error::io("read", path, &cause))
}

pub(super) fn read_table(path: &Path) -> Result<Table> {
    let text = &read_source(path, DOCUMENT_BYTES)?.text;
    text.parse()
        .map_err(|cause| Error::new(format!("{}: {cause}", shown(path))))
}
