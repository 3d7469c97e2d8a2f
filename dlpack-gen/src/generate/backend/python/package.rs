//! Wheels: a library, its wrapper and a private copy of the helpers.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::platform_tag::PlatformTag;
use super::version::version;
use super::{Python, REQUIRES_PYTHON, wrapper};
use crate::base::error::Result;
use crate::base::text::is_disruptive;
use crate::generate::backend::packaging::{Files, Job, files_of, zip};
use crate::generate::backend::{self, Options};
use crate::model::interface::Interface;

/// One for each platform.
pub(super) fn wheels(job: &Job<'_>) -> Result<Files> {
    let package = wrapper::package_of(job.interface);
    let options = Options {
        namespace: Some(format!("{package}._dlpack")),
        build_files: false,
        ..job.options.clone()
    };
    let sources = files_of(backend::wrap(
        &Python,
        "python",
        job.model,
        job.interface,
        &options,
    )?);
    let (name, version) = (&job.interface.cased.snake, version(&job.interface.version));
    let info = format!("{name}-{version}.dist-info");
    let metadata = metadata(job.interface, &version);
    let mut wheels = Files::new();
    for binary in job.binaries {
        let tag = format!("py3-none-{}", PlatformTag::of(&binary.platform).name);
        let wheel = format!(
            "Wheel-Version: 1.0\nGenerator: dlpack-gen\nRoot-Is-Purelib: false\nTag: {tag}\n"
        );
        let mut entries = Vec::from_iter(sources.iter().map(|(path, it)| (path.clone(), &it[..])));
        entries.extend([
            (format!("{package}/{}", binary.file_name), &binary.bytes[..]),
            (format!("{info}/METADATA"), metadata.as_bytes()),
            (format!("{info}/WHEEL"), wheel.as_bytes()),
        ]);
        let record = String::from_iter(entries.iter().map(record_line)) + &info + "/RECORD,,\n";
        entries.push((format!("{info}/RECORD"), record.as_bytes()));
        wheels.insert(format!("{name}-{version}-{tag}.whl"), zip(entries)?);
    }
    Ok(wheels)
}

fn record_line((path, bytes): &(String, &[u8])) -> String {
    let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(bytes));
    format!("{path},sha256={hash},{}\n", bytes.len())
}

fn metadata(interface: &Interface, version: &str) -> String {
    const SUMMARY_CHARACTERS: usize = 512;
    let Interface { cased, doc, .. } = interface;
    let summary = (doc.lines().take(1)).map(|line| {
        let line = line.replace(is_disruptive, " ");
        format!("Summary: {line:.SUMMARY_CHARACTERS$}\n")
    });
    format!(
        "Metadata-Version: 2.1\nName: {}\nVersion: {version}\n{}\
         Requires-Python: {REQUIRES_PYTHON}\n\
         Classifier: Programming Language :: Python :: Implementation :: CPython\n\
         Classifier: Typing :: Typed\nDescription-Content-Type: text/plain\n\n{doc}\n",
        cased.snake,
        String::from_iter(summary)
    )
}
