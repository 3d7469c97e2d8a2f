//! Reads a folder of hand-written files.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::base::error::{Error, Problem, Result};
use crate::base::input::read_bytes;
use crate::base::limits::{PLUGIN_FILES, SOURCES_BYTES};
use crate::base::source::Place;
use crate::base::text::{joined, shown};
use crate::generate::backend::check_paths;
use crate::generate::backend::packaging::Files;

/// `place` is where the config names the folder.
pub(super) fn read(folder: &Path, place: &Place) -> Result<Files> {
    let name = shown(folder);
    let problem = |message: String| Error::from(Problem::at(place, message));
    if !folder.is_dir() {
        return Err(problem(format!("expected a folder at {name}")));
    }
    let (mut files, mut total) = (Files::new(), 0);
    let entries = WalkDir::new(folder).follow_links(true).min_depth(1);
    for entry in entries
        .into_iter()
        .filter_entry(|it| !is_hidden_or_backup(it))
    {
        let entry = match entry {
            Ok(entry) if entry.file_type().is_file() => entry,
            Ok(_) => continue,
            // An editor's lock file is a hidden link to nowhere.
            Err(cause) if cause.path().is_some_and(is_hidden) => continue,
            Err(cause) => return Err(problem(format!("cannot read {name}: {cause}"))),
        };
        let path = entry.path();
        total += entry.metadata().map_or(0, |it| it.len());
        if total > SOURCES_BYTES || files.len() == PLUGIN_FILES {
            let gibibytes = SOURCES_BYTES >> 30;
            return Err(problem(format!(
                "{name} is past the limit of {PLUGIN_FILES} files and {gibibytes} GiB"
            )));
        }
        let relative = relative_path(path, folder)
            .ok_or_else(|| problem(format!("the name of {} is not UTF-8", shown(path))))?;
        let bytes = read_bytes(path, SOURCES_BYTES).map_err(|it| Error::io("read", path, &it))?;
        files.insert(relative, bytes);
    }
    check_paths(&Vec::from_iter(files.keys().map(String::as_str)))
        .map_err(|fault| problem(format!("{name} has {fault}")))?;
    Ok(files)
}

/// A path below `folder`, with `/` between its parts.
pub(super) fn relative_path(path: &Path, folder: &Path) -> Option<String> {
    let parts = path.strip_prefix(folder).ok()?.iter();
    let parts: Option<Vec<&str>> = parts.map(|it| it.to_str()).collect();
    Some(joined(parts?, "/"))
}

fn is_hidden(path: &Path) -> bool {
    (path.file_name()).is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
}

fn is_hidden_or_backup(entry: &DirEntry) -> bool {
    is_hidden(entry.path()) || entry.file_name().as_encoded_bytes().ends_with(b"~")
}
