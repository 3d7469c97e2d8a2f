//! A library's NuGet package: its wrapper, the helpers, and the native library for each system.

mod assemblies;
mod manifest;

use std::collections::BTreeSet;

use askama::Template;

use self::assemblies::Assemblies;
use self::manifest::{Dependency, Manifest};
use crate::base::error::Result;
use crate::generate::backend::packaging::{Architecture, Job, Packed, Platform, System, zip};
use crate::generate::backend::render;

/// The most that nuget.org takes.
const PACKAGE_BYTES: usize = 250 << 20;

#[derive(Template)]
#[template(path = "csharp/package/Relationships.xml.j2", escape = "none")]
struct Relationships<'a> {
    id: &'a str,
}

/// The archive's format wants a type for every file.
#[derive(Template)]
#[template(path = "csharp/package/ContentTypes.xml.j2", escape = "none")]
struct ContentTypes<'a> {
    extensions: BTreeSet<String>,
    without_extension: Vec<&'a str>,
}

pub(super) fn pack(job: &Job<'_>) -> Result<Packed> {
    let mut warnings = Vec::new();
    let assemblies = Assemblies::new(job, &mut warnings)?;
    let id = job.package.name.as_deref().unwrap_or(&assemblies.class);
    let dependencies = job.package.dependencies.iter();
    let dependencies = dependencies.map(|it| Dependency::parse(it));
    let dependencies = dependencies.collect::<Result<Vec<_>>>()?;
    let manifest = Manifest::new(job, id, &assemblies.frameworks, &dependencies)?;
    warnings.extend(manifest.warnings());

    let mut files = assemblies.build(id, &dependencies)?;
    files.extend(manifest.files());
    files.extend(job.binaries.iter().map(|it| {
        let runtime = runtime_identifier(&it.platform);
        let path = format!("runtimes/{runtime}/native/{}", it.file_name);
        (path, it.bytes.clone())
    }));
    files.insert(format!("{id}.nuspec"), render(&manifest)?.into());
    let types = render(&ContentTypes::of(files.keys()))?;
    files.insert("[Content_Types].xml".into(), types.into());
    files.insert("_rels/.rels".into(), render(&Relationships { id })?.into());

    // NuGet looks for the file under a version without build metadata.
    let version = job.interface.version.split('+').next().unwrap_or_default();
    let (name, archive) = (format!("{id}.{version}.nupkg"), zip(files)?);
    if archive.len() > PACKAGE_BYTES {
        let (size, most) = (archive.len() >> 20, PACKAGE_BYTES >> 20);
        warnings.push(format!(
            "{name} has {size} MB, and nuget.org takes at most {most}"
        ));
    }
    Ok(Packed {
        files: [(name, archive)].into(),
        warnings,
        ..Packed::default()
    })
}

impl<'a> ContentTypes<'a> {
    fn of(paths: impl Iterator<Item = &'a String>) -> Self {
        let (mut extensions, mut without_extension) = (BTreeSet::new(), Vec::new());
        for path in paths {
            match extension(path) {
                Some(extension) => _ = extensions.insert(extension),
                None => without_extension.push(path.as_str()),
            }
        }
        Self {
            extensions,
            without_extension,
        }
    }
}

/// In lower case.
fn extension(path: &str) -> Option<String> {
    let (_, extension) = path.rsplit('/').next()?.rsplit_once('.')?;
    Some(extension.to_ascii_lowercase())
}

fn runtime_identifier(platform: &Platform) -> String {
    let system = match platform.system {
        System::Linux => "linux",
        System::Musl => "linux-musl",
        System::MacOs => "osx",
        System::Windows => "win",
    };
    let architecture = match platform.architecture {
        Architecture::X86_64 => "x64",
        Architecture::Aarch64 => "arm64",
    };
    format!("{system}-{architecture}")
}
