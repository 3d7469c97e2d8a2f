//! A Maven repository with a library's jar, and the jar of the helpers that it depends on.
//!
//! Libraries exchange tensors as objects of one class, so they share the helpers' package, and Java allows
//! that package in only one module. Each author publishes that module under a group of their own. Its file
//! is named after its content, so that copies from several libraries become one in a folder.

mod compile;
mod maven;
mod module;

use sha2::{Digest, Sha256};

use self::maven::{Artifact, Coordinates, hex};
use self::module::Module;
use super::names::Names;
use super::{Java, Package, manifest, release};
use crate::base::error::Result;
use crate::generate::backend::packaging::{self, Files, Job, Metadata, Packed, files_of, zip};
use crate::generate::backend::{MARKER, wrap};

const HELPERS_LICENSE: &str = "Apache-2.0";
const HELPERS_JAVADOC: &str = "These classes are documented in their sources jar, and in the Javadoc \
    jar of the library that depends on them.\n";

pub(super) fn repository(job: &Job<'_>) -> Result<Packed> {
    let (interface, package) = (job.interface, job.package);
    let helpers = Package::new(job.model, job.options)?;
    let names = Names::new(&helpers, interface, job.options)?;
    let coordinates = Coordinates::of_library(package, &names.package, &interface.version)?;
    let mut dependencies = Coordinates::of_dependencies(package)?;

    let generated = files_of(wrap(&Java, "java", job.model, interface, job.options)?);
    let (mut library, shared) = Module::split(generated, &names.package, &helpers.name);
    library.add_hand_written(&package.sources)?;
    library.add_descriptor(shared.as_ref())?;
    let shared = shared.map(Module::with_descriptor).transpose()?;
    let modules = Vec::from_iter([&library].into_iter().chain(&shared));
    let release = release(job.options)?;
    let built = compile::build(&modules, release, !dependencies.is_empty())?;

    let mut packed = Packed::default();
    let mut class_path = None;
    if let Some(shared) = &shared {
        let own = coordinates.of_helpers(&shared.name, &content_version(shared, release));
        let classes = built.classes_of(shared);
        packed.files = helpers_files(&own, shared, classes, &package.metadata)?;
        // With this, the library's jar is the whole class path for as long as it is in a repository.
        class_path = Some(coordinates.path_to(&own));
        dependencies.insert(0, own);
    }

    let mut contents = built.classes_of(&library);
    contents.extend(library.resources.clone());
    for binary in job.binaries {
        let (platform, file) = (binary.platform.name(), &binary.file_name);
        let path = format!("{}native/{platform}/{file}", library.folder());
        contents.insert(path, binary.bytes.clone());
    }
    let legal = package.legal_files();
    let artifact = Artifact {
        coordinates: &coordinates,
        description: package.summary(&interface.name),
        metadata: &package.metadata,
        dependencies: &dependencies,
    };
    packed.files.extend(artifact.files(
        jar(&coordinates, class_path.as_deref(), &contents, &legal)?,
        jar(&coordinates, None, &library.sources, &legal)?,
        jar(&coordinates, None, &built.javadoc, &legal)?,
    )?);
    if package.name.is_none() {
        packed.warnings.push(format!(
            "before you publish, set `name` under [package.java] to a group that you own, as in \
             \"com.example:{}\"",
            coordinates.artifact
        ));
    }
    Ok(packed)
}

/// Nothing of the library is in its jars, so that their names stand for their content.
fn helpers_files(
    coordinates: &Coordinates,
    module: &Module,
    classes: Files,
    author: &Metadata,
) -> Result<Files> {
    let legal = packaging::Package::default().legal_files();
    let artifact = Artifact {
        coordinates,
        description: "DLPack tensors for Java, which generated wrappers share.".into(),
        metadata: &Metadata {
            license_ids: vec![HELPERS_LICENSE.into()],
            license_file: None,
            ..author.clone()
        },
        dependencies: &[],
    };
    let readme = Files::from([("README.md".into(), HELPERS_JAVADOC.into())]);
    artifact.files(
        jar(coordinates, None, &classes, &legal)?,
        jar(coordinates, None, &module.sources, &legal)?,
        jar(coordinates, None, &readme, &legal)?,
    )
}

/// Our own version, and a digest of the sources, which also follow the spec and its extensions.
fn content_version(module: &Module, release: u32) -> String {
    let mut digest = Sha256::new_with_prefix(release.to_le_bytes());
    module.sources.values().for_each(|it| digest.update(it));
    let digest = hex(&digest.finalize()[..4]);
    format!("{}-{digest}", env!("CARGO_PKG_VERSION"))
}

fn jar(
    of: &Coordinates,
    class_path: Option<&str>,
    files: &Files,
    legal: &Files,
) -> Result<Vec<u8>> {
    let mut entries = vec![("Comment", MARKER), ("Implementation-Version", &of.version)];
    entries.extend(class_path.map(|path| ("Class-Path", path)));
    let manifest = manifest(&entries).into_bytes();
    let legal = (legal.iter()).map(|(name, text)| (format!("META-INF/{name}"), text));
    let files = files.iter().map(|(path, bytes)| (path.clone(), bytes));
    let first = ("META-INF/MANIFEST.MF".to_owned(), &manifest);
    zip([first].into_iter().chain(legal).chain(files))
}
