//! CMake packages: a folder for each platform, with the headers and the library.

use askama::Template;

use super::C;
use crate::base::error::{Error, Result};
use crate::base::text::{quoted, shown};
use crate::generate::backend::packaging::{Binary, Files, Job, Packed, System, files_of};
use crate::generate::backend::{self, Options, check_paths, render, wrapper_banner};
use crate::model::interface::Interface;

#[derive(Template)]
#[template(path = "c/packageConfig.cmake.j2", escape = "none")]
struct Config<'a> {
    interface: &'a Interface,
    /// The package's name, which is also the namespace of its target.
    package: &'a str,
    dependencies: &'a [String],
    library: &'a str,
    import_library: Option<&'a str>,
    is_elf: bool,
}

#[derive(Template)]
#[template(path = "c/packageConfigVersion.cmake.j2", escape = "none")]
struct Version<'a> {
    interface: &'a Interface,
}

pub(super) fn folders(job: &Job<'_>) -> Result<Packed> {
    let interface = job.interface;
    let name = job.package.name.as_ref().unwrap_or(&interface.name);
    check_words(name, &job.package.dependencies)?;
    let (headers, legal_files) = (headers(job)?, job.package.legal_files());
    let mut packed = Packed::default();
    for binary in job.binaries {
        check_linkable(binary)?;
        let Binary {
            platform,
            file_name,
            ..
        } = binary;
        let root = format!("{name}-{}-{}", interface.version, platform.name());
        packed.whole_folders.push(format!("{root}/include"));
        let mut add =
            |path: &str, bytes: &[u8]| packed.files.insert(format!("{root}/{path}"), bytes.into());
        for (path, text) in &headers {
            add(&format!("include/{path}"), text);
        }
        for (file, text) in &legal_files {
            add(&format!("share/doc/{name}/{file}"), text);
        }
        let folder = if platform.system == System::Windows {
            "bin"
        } else {
            "lib"
        };
        let library = &format!("{folder}/{file_name}");
        add(library, &binary.bytes);
        let import_library = binary.import_library.as_ref().map(|bytes| {
            let path = format!("lib/{file_name}.lib");
            add(&path, bytes);
            path
        });
        let config = render(&Config {
            interface,
            package: name,
            dependencies: &job.package.dependencies,
            library,
            import_library: import_library.as_deref(),
            is_elf: matches!(platform.system, System::Linux | System::Musl),
        })?;
        let version = render(&Version { interface })?;
        add(
            &format!("lib/cmake/{name}/{name}Config.cmake"),
            config.as_bytes(),
        );
        add(
            &format!("lib/cmake/{name}/{name}ConfigVersion.cmake"),
            version.as_bytes(),
        );
    }
    Ok(packed)
}

/// The generated headers and the hand-written ones.
fn headers(job: &Job<'_>) -> Result<Files> {
    let options = Options {
        build_files: false,
        ..job.options.clone()
    };
    let mut headers = files_of(backend::wrap(&C, "c", job.model, job.interface, &options)?);
    let paths = headers.keys().chain(job.package.sources.keys());
    check_paths(&Vec::from_iter(paths.map(String::as_str))).map_err(|fault| {
        Error::new(format!(
            "with the C `sources`, the include folder has {fault}"
        ))
        .help("rename the hand-written file")
    })?;
    headers.extend(job.package.sources.clone());
    Ok(headers)
}

/// The name and the dependencies go into paths and into CMake code as they are.
fn check_words(name: &str, dependencies: &[String]) -> Result<()> {
    let is_word = |word: &str| {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "_.+-".contains(it);
        word.starts_with(|it: char| it.is_ascii_alphanumeric()) && word.chars().all(is_plain)
    };
    let (expected, found) = match dependencies.iter().find(|it| !it.split(' ').all(is_word)) {
        _ if !is_word(name) => ("a CMake package's `name` such as `AcmeKnn`", name),
        Some(dependency) => ("a CMake dependency such as `Eigen3 3.4`", &**dependency),
        None => return Ok(()),
    };
    Err(Error::new(format!(
        "expected {expected}, found {}",
        quoted(found)
    )))
}

/// Fails if a program could not link to the library, or would not find it in the package.
fn check_linkable(binary: &Binary) -> Result<()> {
    let (path, wanted) = (shown(&binary.path), format!("@rpath/{}", binary.file_name));
    if binary.platform.system == System::Windows && binary.import_library.is_none() {
        let message = format!("{path}.lib is missing, which programs link to");
        return Err(Error::new(message).help("cargo puts it beside the DLL, for the msvc targets"));
    }
    match &binary.platform.install_name {
        Some(name) if *name != wanted => {
            let message = format!(
                "expected {path} to be named {wanted}, found {}",
                quoted(name)
            );
            Err(Error::new(message).help(format!("run `install_name_tool -id {wanted} {path}`")))
        }
        _ => Ok(()),
    }
}

/// The three numbers, without a pre-release or a build, which CMake cannot compare.
fn numbers(interface: &Interface) -> &str {
    interface
        .version
        .split(['-', '+'])
        .next()
        .unwrap_or_default()
}

/// The start that compatible versions share, as in Cargo: up to the first number that is not 0.
fn series(interface: &Interface) -> String {
    let parts = Vec::from_iter(numbers(interface).split('.'));
    let last = parts.iter().position(|it| *it != "0");
    parts[..last.map_or(parts.len(), |at| at + 1)].join(".")
}
