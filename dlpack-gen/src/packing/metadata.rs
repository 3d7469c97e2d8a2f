//! Gathers what packages say about a library: from the config, and else from Cargo.

use std::fs;
use std::path::{Path, PathBuf};

use super::cargo::Crate;
use crate::base::document::Spanned;
use crate::base::error::{Error, Result};
use crate::base::input::read_source;
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::text::{is_disruptive, joined, quoted, shown};
use crate::generate::backend::check_paths;
use crate::generate::backend::packaging::{Author, Files, Metadata, Readme};
use crate::spec::config::{Config, FILE_NAME, MetadataTable};

/// How the names of licence files start, in any letter case.
const LICENCE_NAMES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE"];

type Text = Spanned<String>;

pub(super) fn read(config: Option<&Config>, source: Option<&Crate>) -> Result<Metadata> {
    let table = config.and_then(|it| it.file.metadata.as_ref());
    let cargo = source.map(|it| &it.package);
    let text = |ours: fn(&MetadataTable) -> &Option<Text>, cargos: Option<&String>| {
        let ours = table.and_then(|it| ours(it).as_ref());
        one_line(ours.map(|it| &it.value).or(cargos)?)
    };
    let list = |ours: fn(&MetadataTable) -> &Vec<Text>, cargos: Option<&Vec<String>>| {
        let items = match table.map(ours).filter(|it| !it.is_empty()) {
            Some(ours) => Vec::from_iter(ours.iter().map(|it| &it.value)),
            None => Vec::from_iter(cargos.into_iter().flatten()),
        };
        Vec::from_iter(items.into_iter().filter_map(|it| one_line(it)))
    };
    let path = |ours: fn(&MetadataTable) -> &Option<Text>, cargos: Option<PathBuf>| {
        let ours = table.and_then(|it| ours(it).as_ref());
        (config.zip(ours).map(|(config, it)| config.resolve(it))).or(cargos)
    };

    let license = text(|it| &it.license, cargo.and_then(|it| it.license.as_ref()));
    let license = license.as_deref().map(expression).transpose()?;
    let license_ids = license.iter().flat_map(spdx::Expression::requirements);
    let license_file = cargo.and_then(|it| it.license_file()).map(Into::into);
    let license_file = path(|it| &it.license_file, license_file);
    let folders = match source {
        Some(source) => vec![source.folder(), &source.workspace_root],
        None => Vec::from_iter(config.map(Config::folder)),
    };
    let readme = path(
        |it| &it.readme,
        cargo.and_then(|it| it.readme()).map(Into::into),
    );
    let authors = list(|it| &it.authors, cargo.map(|it| &it.authors));
    Ok(Metadata {
        description: text(
            |it| &it.description,
            cargo.and_then(|it| it.description.as_ref()),
        ),
        license_ids: license_ids.map(|it| it.req.license.to_string()).collect(),
        is_license_approved: license.as_ref().is_some_and(is_approved),
        license: license.as_ref().map(ToString::to_string),
        license_files: license_files(license_file.as_deref(), &folders)?,
        license_file: license_file.as_deref().map(file_name),
        authors: authors.iter().map(|it| author(it)).collect(),
        readme: readme.as_deref().map(read_readme).transpose()?,
        repository: text(
            |it| &it.repository,
            cargo.and_then(|it| it.repository.as_ref()),
        ),
        homepage: text(|it| &it.homepage, cargo.and_then(|it| it.homepage.as_ref())),
        documentation: text(
            |it| &it.documentation,
            cargo.and_then(|it| it.documentation.as_ref()),
        ),
        keywords: list(|it| &it.keywords, cargo.map(|it| &it.keywords)),
    })
}

/// A warning for each key that registries want, and that has no value.
pub(crate) fn missing_metadata(metadata: &Metadata, source: Option<&Crate>) -> Vec<String> {
    let has_license = metadata.license.is_some() || metadata.license_file.is_some();
    let table = match source {
        Some(source) => format!("[package] in {}", shown(source.manifest())),
        None => format!("[package] in the library's Cargo.toml, or [metadata] in {FILE_NAME}"),
    };
    let keys = [
        ("description", metadata.description.is_some()),
        ("license", has_license),
        ("authors", !metadata.authors.is_empty()),
        ("readme", metadata.readme.is_some()),
        ("repository", metadata.repository.is_some()),
    ];
    let missing = keys.iter().filter(|(_, is_set)| !is_set);
    let missing = joined(missing.map(|(key, _)| quoted(key)), ", ");
    let mut warnings = Vec::new();
    if !missing.is_empty() {
        warnings.push(format!("before you publish, set {missing} under {table}"));
    }
    if has_license && metadata.license_files.is_empty() {
        warnings.push(format!(
            "the packages lack the licence's text; add a file LICENSE, or set `license-file` under {table}"
        ));
    }
    warnings
}

/// The words of a text with single spaces between them, unless it has none.
pub(super) fn one_line(text: &str) -> Option<String> {
    // XML has no way to write the last two.
    let is_gap = |it: char| it == ' ' || is_disruptive(it) || matches!(it, '\u{fffe}' | '\u{ffff}');
    let line = joined(text.split(is_gap).filter(|it| !it.is_empty()), " ");
    (!line.is_empty()).then_some(line)
}

/// Cargo also takes older spellings, such as `MIT/Apache-2.0`, which the other registries refuse.
fn expression(license: &str) -> Result<spdx::Expression> {
    let parse = || {
        let canonical = spdx::Expression::canonicalize(license)?;
        spdx::Expression::parse(canonical.as_deref().unwrap_or(license))
    };
    parse().map_err(|cause: spdx::ParseError| {
        let (found, reason) = (quoted(license), cause.reason);
        Error::new(format!(
            "`license` must be an SPDX expression, found {found}: {reason}"
        ))
        .help("write one such as `MIT OR Apache-2.0`; for terms of your own, `LicenseRef-NAME` and a `license-file`")
    })
}

fn is_approved(license: &spdx::Expression) -> bool {
    let mut ids = license.requirements().map(|it| it.req.license.id());
    ids.all(|id| {
        id.is_some_and(|it| (it.is_osi_approved() || it.is_fsf_free_libre()) && !it.is_deprecated())
    })
}

fn author(text: &str) -> Author {
    match text.strip_suffix('>').and_then(|it| it.rsplit_once('<')) {
        Some((name, email)) if email.contains('@') => Author {
            name: one_line(name).unwrap_or_else(|| email.into()),
            email: Some(email.trim().into()),
        },
        _ => Author {
            name: text.into(),
            email: None,
        },
    }
}

fn read_readme(path: &Path) -> Result<Readme> {
    Ok(Readme {
        file_name: file_name(path),
        text: read_text(path)?,
    })
}

/// The named file, and those with the usual names in the first folder that has any.
fn license_files(named: Option<&Path>, folders: &[&Path]) -> Result<Files> {
    let is_licence = |path: &PathBuf| {
        let name = file_name(path).to_ascii_uppercase();
        let is_code = name.ends_with(".RS") || name.ends_with(".PY") || name.ends_with('~');
        LICENCE_NAMES.iter().any(|it| name.starts_with(it)) && !is_code && path.is_file()
    };
    let found_in = |folder: &&Path| {
        let entries = fs::read_dir(folder.join("."))
            .into_iter()
            .flatten()
            .flatten();
        Vec::from_iter(entries.map(|it| it.path()).filter(is_licence))
    };
    let found = folders.iter().map(found_in).find(|it| !it.is_empty());
    let mut files = Files::new();
    for path in found.iter().flatten().map(AsRef::as_ref).chain(named) {
        files.insert(file_name(path), read_text(path)?.into());
    }
    check_paths(&Vec::from_iter(files.keys().map(String::as_str)))
        .map_err(|fault| Error::new(format!("the licence files have {fault}")))?;
    Ok(files)
}

/// With one kind of line ending, so that every checkout gives the same package.
fn read_text(path: &Path) -> Result<String> {
    Ok(read_source(path, DOCUMENT_BYTES)?
        .text
        .replace("\r\n", "\n"))
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}
