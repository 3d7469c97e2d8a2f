//! The `pack` job: built libraries in, packages out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::backend::packaging::{Binary, Files, Job, Platform, System};
use super::backend::{self, LANGUAGES, Language, Options};
use crate::base::error::{Error, Result};
use crate::base::input::{existing_within, read_bytes};
use crate::base::limits::PACKAGE_BYTES;
use crate::base::output::{self, Change};
use crate::base::text::{quoted, shown, suggestion};
use crate::model::Model;
use crate::model::interface::Interface;
use crate::spec::{self, library};

/// Writes each language's packages to `folder`, all or none, and lists what it put there.
///
/// With an `interface` file, the libraries need not describe themselves.
pub(crate) fn pack(
    model: &Model,
    libraries: (&Path, &[PathBuf]),
    interface: Option<&Path>,
    languages: &[String],
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    let languages = (languages.iter())
        .map(|name| built_in(name).map(|it| (it.name, it.backend)))
        .collect::<Result<BTreeMap<_, _>>>()?;
    let declared = interface.map(|path| spec::interface::read(path, model));
    let (interface, binaries) = read_libraries(model, declared.transpose()?.as_ref(), libraries)?;
    let job = Job {
        model,
        interface: &interface,
        options: &Options::default_for(model),
        binaries: &binaries,
    };
    backend::check_wrappable(model)?;
    let mut files = Files::new();
    for (name, backend) in languages {
        backend::check_convention(backend, name, &interface)?;
        files.extend(backend.pack(&job)?.ok_or_else(|| no_packages(name))?);
    }
    let tops: BTreeSet<_> = (files.keys())
        .filter_map(|path| Some(folder.join(path.split('/').next()?)))
        .collect();
    let change = |(path, new): (String, Vec<u8>)| {
        let path = folder.join(path);
        Ok(Change {
            old: existing_within(&path, PACKAGE_BYTES)?,
            path,
            new,
            hand_written: false,
        })
    };
    output::write_all(&files.into_iter().map(change).collect::<Result<Vec<_>>>()?)?;
    Ok(tops.into_iter().collect())
}

/// The language with this name or file extension, which makes `c++` a name of `c`.
fn built_in(name: &str) -> Result<&'static Language> {
    Language::named(name)
        .or_else(|| Language::of_file(format!("x.{}", name.replace('+', "p")).as_ref()))
        .ok_or_else(|| {
            Error::new(format!(
                "expected a built-in language, found {}",
                quoted(name)
            ))
            .help(suggestion(name, LANGUAGES.iter().map(|it| it.name)))
        })
}

fn no_packages(language: &str) -> Error {
    Error::new(format!("the back end for `{language}` makes no packages")).help(format!(
        "`dlpack-gen --library FILE --lang {language}` writes its sources"
    ))
}

/// The one interface of all the libraries, and their bytes.
fn read_libraries(
    model: &Model,
    declared: Option<&Interface>,
    (first, others): (&Path, &[PathBuf]),
) -> Result<(Interface, Vec<Binary>)> {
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
