//! Asks cargo about a crate.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Metadata, MetadataCommand, Package, Target};

use crate::base::error::{Error, Result};
use crate::base::text::{joined, printable, quoted, suggestion};

pub(super) const MANIFEST: &str = "Cargo.toml";

/// A Cargo package that has a library.
pub(crate) struct Crate {
    pub(super) package: Package,
    /// The library's name, as its file has it.
    pub(crate) name: String,
    pub(super) workspace_root: PathBuf,
}

impl Crate {
    /// Whether cargo would find a manifest from the working directory.
    pub(crate) fn is_any_here() -> bool {
        let here = std::env::current_dir().unwrap_or_default();
        here.ancestors().any(|it| it.join(MANIFEST).exists())
    }

    /// The workspace's `package`, or else the one that `cargo build` would build. Among several,
    /// that is the one `cdylib`.
    pub(crate) fn find(manifest: Option<&Path>, package: Option<&str>) -> Result<Self> {
        let workspace = workspace(manifest)?;
        let members = workspace.workspace_packages();
        let names =
            |packages: &[&Package]| joined(packages.iter().map(|it| quoted(&it.name)), ", ");
        if let Some(name) = package {
            let found = members.iter().find(|it| it.name == name).ok_or_else(|| {
                Error::new(format!("the workspace has no crate {}", quoted(name)))
                    .help(suggestion(name, members.iter().map(|it| it.name.as_str())))
            })?;
            return Self::new(found, &workspace);
        }
        let candidates = workspace.workspace_default_packages();
        let is_cdylib = |package: &&Package| package.targets.iter().any(Target::is_cdylib);
        let cdylibs = Vec::from_iter(candidates.iter().copied().filter(is_cdylib));
        match (&candidates[..], &cdylibs[..]) {
            ([only], _) | (_, [only]) => Self::new(only, &workspace),
            _ => {
                let names = names(if cdylibs.is_empty() {
                    &members
                } else {
                    &cdylibs
                });
                Err(Error::new(format!("expected one crate, found {names}"))
                    .help("pass --package NAME, or run this in the crate's folder"))
            }
        }
    }

    /// The crate of the workspace here that builds the library `name`.
    pub(crate) fn of_library(name: &str) -> Result<Option<Self>> {
        let workspace = workspace(None)?;
        let members = workspace.workspace_packages().into_iter();
        let mut crates = members.filter_map(|it| Self::new(it, &workspace).ok());
        Ok(crates.find(|it| it.name == name))
    }

    fn new(package: &Package, workspace: &Metadata) -> Result<Self> {
        let is_library = |it: &&Target| {
            it.is_cdylib() || it.is_lib() || it.is_rlib() || it.is_dylib() || it.is_staticlib()
        };
        let library = package.targets.iter().find(is_library).ok_or_else(|| {
            Error::new(format!(
                "the crate {} has no library",
                quoted(&package.name)
            ))
            .help("add src/lib.rs, or choose another crate with --package")
        })?;
        Ok(Self {
            package: package.clone(),
            name: library.name.replace('-', "_"),
            workspace_root: workspace.workspace_root.clone().into(),
        })
    }

    pub(super) fn manifest(&self) -> &Path {
        self.package.manifest_path.as_std_path()
    }

    pub(crate) fn folder(&self) -> &Path {
        self.manifest().parent().unwrap_or(&self.workspace_root)
    }
}

/// The cargo that started us, or else the one on the PATH.
pub(super) fn cargo() -> OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// The members of a manifest's workspace. It reads no registry and writes no lock file.
pub(super) fn workspace(manifest: Option<&Path>) -> Result<Metadata> {
    let mut command = MetadataCommand::new();
    if let Some(manifest) = manifest {
        command.manifest_path(manifest);
    }
    let json = output_of(command.no_deps().cargo_command(), "metadata")?;
    MetadataCommand::parse(json)
        .map_err(|cause| Error::new(format!("cannot read what `cargo metadata` says: {cause}")))
}

/// The stdout of a quick cargo command.
pub(super) fn output_of(mut command: Command, subcommand: &str) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().map_err(|cause| {
        Error::new(format!("cannot run `cargo`: {cause}"))
            .help("install Rust, or pack a built library with --library FILE")
    })?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let stderr = joined(stderr.trim().lines().map(printable), "\n");
        return Err(Error::new(format!("`cargo {subcommand}` failed\n{stderr}")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
