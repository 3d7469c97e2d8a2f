//! Wheels: a library, its wrapper and a private copy of the helpers.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::distribution::Distribution;
use super::layout::Layout;
use super::platform_tag::PlatformTag;
use crate::base::error::{Error, Result};
use crate::base::text::{is_disruptive, shown};
use crate::generate::backend::packaging::{Files, Job, Packed, zip};

/// One for each platform. With `editable_sources`, they import hand-written modules from that folder.
pub(crate) fn wheels(job: &Job<'_>, editable_sources: Option<&Path>) -> Result<Packed> {
    let Job {
        interface, package, ..
    } = job;
    let distribution =
        Distribution::new(&interface.name, &interface.version, package, job.options)?;
    let (stem, layout) = (distribution.stem(), Layout::of(job)?);
    let folder = layout.folder.clone();
    let mut info = Files::from([
        ("METADATA".into(), distribution.core_metadata().into()),
        (
            "entry_points.txt".into(),
            entry_points(&distribution, &layout).into(),
        ),
    ]);
    let licences = package.legal_files().into_iter();
    info.extend(licences.map(|(name, text)| (format!("licenses/{name}"), text)));
    let modules = match editable_sources {
        Some(sources) => layout.into_editable_files(sources)?,
        None => layout.into_files(),
    };

    let mut packed = Packed {
        warnings: distribution.warnings(),
        ..Packed::default()
    };
    for binary in job.binaries {
        let library = format!("{folder}/{}", binary.file_name);
        if modules.contains_key(&library) {
            let message =
                format!("the Python `sources` have {library}, which is the library's place");
            return Err(Error::new(message).help("delete that copy"));
        }
        let PlatformTag { name, shortfall } = PlatformTag::of(&binary.platform);
        let tag = format!("py3-none-{name}");
        let wheel = format!(
            "Wheel-Version: 1.0\nGenerator: dlpack-gen\nRoot-Is-Purelib: false\nTag: {tag}\n"
        );
        info.insert("WHEEL".into(), wheel.into());
        let mut entries = Vec::from_iter(modules.iter().map(|(path, it)| (path.clone(), &it[..])));
        entries.push((library, &binary.bytes));
        packed
            .files
            .insert(format!("{stem}-{tag}.whl"), archive(entries, &stem, &info)?);
        packed
            .warnings
            .extend(shortfall.map(|it| format!("{} {it}", shown(&binary.path))));
    }
    Ok(packed)
}

/// The entries, and after them the `.dist-info` folder with `info` and a record of every file.
fn archive<'a>(
    mut entries: Vec<(String, &'a [u8])>,
    stem: &str,
    info: &'a Files,
) -> Result<Vec<u8>> {
    let folder = format!("{stem}.dist-info");
    entries.extend(
        info.iter()
            .map(|(path, it)| (format!("{folder}/{path}"), &it[..])),
    );
    let record = String::from_iter(entries.iter().map(record_line)) + &folder + "/RECORD,,\n";
    zip((entries.into_iter()).chain([(format!("{folder}/RECORD"), record.as_bytes())]))
}

/// A row of CSV.
fn record_line((path, bytes): &(String, &[u8])) -> String {
    let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(bytes));
    let path = match path.contains([',', '"']) {
        true => format!("\"{}\"", path.replace('"', "\"\"")),
        false => path.clone(),
    };
    format!("{path},sha256={hash},{}\n", bytes.len())
}

fn entry_points(distribution: &Distribution<'_>, layout: &Layout) -> String {
    let mut groups = distribution.entry_points();
    let pyinstaller = groups.entry("pyinstaller40".into()).or_default();
    pyinstaller.insert("hook-dirs".into(), layout.hook_dirs());
    let mut lines = Vec::new();
    for (group, entries) in groups {
        lines.push(format!("[{group}]"));
        lines.extend(
            entries
                .iter()
                .map(|(name, target)| format!("{name} = {target}")),
        );
    }
    lines
        .iter()
        .map(|it| it.replace(is_disruptive, " ") + "\n")
        .collect()
}
