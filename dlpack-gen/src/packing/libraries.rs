//! Reads the built libraries that go into packages.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::input::{existing_within, read_bytes};
use crate::base::limits::PACKAGE_BYTES;
use crate::base::text::{printable, shown};
use crate::generate::backend::packaging::{Binary, Platform, System};
use crate::model::Model;
use crate::model::interface::Interface;
use crate::spec::{self, library};

/// One library, as it was built for one or more platforms.
pub(crate) struct Libraries {
    pub(crate) interface: Interface,
    pub(super) binaries: Vec<Binary>,
}

impl Libraries {
    /// With an `interface` file, the libraries need not describe themselves.
    pub(crate) fn read(model: &Model, paths: &[PathBuf], interface: Option<&Path>) -> Result<Self> {
        let declared = interface.map(|path| spec::interface::read(path, model));
        let (interface, binaries) = read_libraries(model, declared.transpose()?.as_ref(), paths)?;
        Ok(Self {
            interface,
            binaries,
        })
    }

    /// What would keep a library from loading on a clean system, whatever package it is in.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let is_runtime = |name: &&String| name.to_ascii_lowercase().starts_with("vcruntime");
        let warning = |binary: &Binary| {
            let runtime = printable(binary.platform.needed.iter().find(is_runtime)?);
            Some(format!(
                "{} needs {runtime}, which a clean Windows lacks; \
                 let `pack` build it, or build it with `-C target-feature=+crt-static`",
                shown(&binary.path)
            ))
        };
        self.binaries.iter().filter_map(warning).collect()
    }
}

/// The one interface of all the libraries, and their bytes.
fn read_libraries(
    model: &Model,
    declared: Option<&Interface>,
    paths: &[PathBuf],
) -> Result<(Interface, Vec<Binary>)> {
    let (first, others) = paths
        .split_first()
        .ok_or_else(|| Error::new("there is no library to pack"))?;
    let (interface, binary) = read_library(model, declared, first)?;
    let mut binaries = vec![binary];
    for path in others {
        let (other, binary) = read_library(model, declared, path)?;
        if other != interface {
            let (first, path) = (shown(first), shown(path));
            let difference = difference(&interface, &other);
            return Err(
                Error::new(format!("{first} and {path} differ in {difference}"))
                    .help("build them from the same source, with the same features"),
            );
        }
        let key = binary.platform.name();
        if let Some(same) = binaries.iter().find(|it| it.platform.name() == key) {
            let (same, path) = (shown(&same.path), shown(path));
            return Err(Error::new(format!("{same} and {path} are both for {key}"))
                .help("pass one library for each system and architecture"));
        }
        binaries.push(binary);
    }
    binaries.sort_by_key(|it| it.platform.name());
    Ok((interface, binaries))
}

fn read_library(
    model: &Model,
    declared: Option<&Interface>,
    path: &Path,
) -> Result<(Interface, Binary)> {
    let interface = match declared {
        Some(declared) => library::check_exports(path, declared).map(|()| declared.clone())?,
        None => library::read(path, model)?,
    };
    let bytes = read_bytes(path, PACKAGE_BYTES).map_err(|cause| Error::io("read", path, &cause))?;
    let platform = Platform::of(&bytes)
        .map_err(|cause| Error::new(format!("cannot pack {}: {cause}", shown(path))))?;
    let import_library = match platform.system {
        System::Windows => existing_within(&path.with_extension("dll.lib"), PACKAGE_BYTES)?,
        _ => None,
    };
    let binary = Binary {
        import_library,
        file_name: platform.system.file_name(&interface.name),
        platform,
        bytes,
        path: path.into(),
    };
    Ok((interface, binary))
}

/// The first thing that two interfaces do not share.
fn difference(one: &Interface, other: &Interface) -> String {
    let only_in = |one: &Interface, other: &Interface| {
        let mut functions = one.callables();
        let found = functions.find(|it| other.callables().all(|theirs| theirs != *it));
        found.map(|it| format!("the function `{}`", it.name))
    };
    if one.name != other.name {
        format!("their names, `{}` and `{}`", one.name, other.name)
    } else if one.version != other.version {
        format!("their versions, {} and {}", one.version, other.version)
    } else {
        (only_in(one, other).or_else(|| only_in(other, one)))
            .unwrap_or_else(|| "their types or docs".into())
    }
}
