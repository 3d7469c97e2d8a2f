//! Puts packages into the output folder.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::error::{Error, Result};
use crate::base::input::existing_within;
use crate::base::limits::PACKAGE_BYTES;
use crate::base::output::{self, Change};
use crate::generate::backend::packaging::Files;

/// Writes all files or none, and lists what it put in `dist`. Then it removes all other files from
/// `whole_folders`.
pub(crate) fn write(files: Files, whole_folders: &[String], dist: &Path) -> Result<Vec<PathBuf>> {
    let tops: BTreeSet<_> = (files.keys())
        .filter_map(|path| Some(dist.join(path.split('/').next()?)))
        .collect();
    let change = |(path, new): (String, Vec<u8>)| {
        let path = dist.join(path);
        Ok(Change {
            old: existing_within(&path, PACKAGE_BYTES)?,
            path,
            new,
            hand_written: false,
        })
    };
    let changes = files.into_iter().map(change).collect::<Result<Vec<_>>>()?;
    let leftovers = leftovers(whole_folders, dist, &changes)?;
    output::write_all(&changes)?;
    for path in leftovers {
        fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
    }
    Ok(tops.into_iter().collect())
}

fn leftovers(whole_folders: &[String], dist: &Path, changes: &[Change]) -> Result<Vec<PathBuf>> {
    // Where the file system ignores letter case, a renamed file keeps its old spelling.
    let real = |path: &Path| fs::canonicalize(path).ok();
    let kept: HashSet<_> = changes.iter().filter_map(|it| real(&it.path)).collect();
    let mut leftovers = Vec::new();
    let folders = whole_folders.iter().map(|it| dist.join(it));
    for folder in folders.filter(|it| it.exists()) {
        // What a link leads to is not ours to remove.
        for entry in WalkDir::new(&folder).follow_root_links(false) {
            let entry = entry.map_err(|cause| Error::io("read", &folder, &cause.into()))?;
            let is_kept = real(entry.path()).is_some_and(|it| kept.contains(&it));
            if entry.file_type().is_file() && !is_kept {
                leftovers.push(entry.into_path());
            }
        }
    }
    Ok(leftovers)
}
