//! `dlpack-gen adopt`

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use toml_edit::{Array, DocumentMut, value};

use super::{Project, Status, print, tell};
use crate::base::encoding::{decode, with_line_ends_of};
use crate::base::error::{Error, Result};
use crate::base::input::existing;
use crate::base::output::{Change, write_all};
use crate::base::text::{counted, joined, shown};
use crate::drift::adopt::Adopter;
use crate::drift::audit::{Auditor, survey};
use crate::drift::observed::Certainty;
use crate::spec::config::FILE_NAME;

const EXAMPLES: &str = "\
Examples:
  dlpack-gen adopt src
  dlpack-gen adopt src/device.py --write";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files and folders
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Leave out paths that fit this glob, besides the config's for `audit`; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Also adopt what `audit` takes to be only a likely copy
    #[arg(long)]
    likely: bool,
    /// Add the markers and list the files in the config, in place of printing the diff
    #[arg(long)]
    write: bool,
}

pub(super) fn run(arguments: &Arguments, project: &Project) -> Result<Status> {
    let (model, config) = (&project.model, project.config.as_ref());
    let auditor = &Auditor::new(model);
    let settings = super::audit::settings(&arguments.exclude, config)?;
    let found = survey(auditor, &arguments.paths, &settings, &|| ())?;
    let paths: BTreeSet<_> = found.report.checked.iter().map(|it| &it.path).collect();
    let adopter = Adopter {
        auditor,
        model,
        config,
        threshold: match arguments.likely {
            true => Certainty::Likely,
            false => Certainty::Certain,
        },
    };
    let (mut changes, mut remarks, mut adopted) = (Vec::new(), Vec::new(), 0);
    let verb = if arguments.write {
        "adopted"
    } else {
        "can adopt"
    };
    for name in paths {
        let path = PathBuf::from(name);
        let Some(old) = existing(&path)?.filter(|old| !crate::generate::is_generated(old)) else {
            continue;
        };
        let (new, outcomes) = adopter.adopt(&path, old.clone());
        for outcome in outcomes {
            let copy = format!("{name}:{}: {}", outcome.line, outcome.item);
            adopted += usize::from(outcome.refusal.is_none());
            remarks.push(match outcome.refusal {
                None => format!("{verb} {copy}\n"),
                Some(why) => format!("left {copy}: {why}\n"),
            });
        }
        changes.extend(change(path, Some(old), new));
    }
    let (total, files) = (remarks.len(), counted(changes.len(), "file"));
    let copies = if total == 1 { "copy" } else { "copies" };
    remarks.push(match (total, adopted, arguments.write) {
        (0, ..) => format!("found no copy of {} outside a region\n", model.title),
        (_, 1.., false) => {
            format!("{verb} {adopted} of {total} {copies} in {files}; --write does it\n")
        }
        _ => format!("{verb} {adopted} of {total} {copies} in {files}\n"),
    });
    if !changes.is_empty() {
        changes.extend(listed_in_config(&changes, project)?);
    }
    match arguments.write {
        true => write_all(&changes)?,
        false => print(&joined(changes.iter().map(Change::diff), ""))?,
    }
    print(&remarks.concat()).map(|()| Status::Clean)
}

fn change(path: PathBuf, old: Option<Vec<u8>>, new: Vec<u8>) -> Option<Change> {
    (old.as_ref() != Some(&new)).then_some(Change {
        path,
        old,
        new,
        hand_written: true,
    })
}

/// The config with the changed files among its `regions`. A new one also gets the flags' inputs.
fn listed_in_config(changes: &[Change], project: &Project) -> Result<Option<Change>> {
    let config = project.config.as_ref();
    let path = config.map_or(FILE_NAME.into(), |config| config.path.clone());
    let old = existing(&path)?;
    let decoded = decode(old.as_deref().unwrap_or(b"format = 1\n"));
    let unreadable = || Error::new(format!("cannot edit `regions` in {}", shown(&path)));
    let mut document: DocumentMut = decoded.text.parse().map_err(|_| unreadable())?;
    let folder = config.map_or(Path::new(""), |config| config.folder());
    let from_config = |path: &PathBuf| relative(path, folder);
    match config.map(|config| &config.file) {
        Some(file) if file.outputs.is_empty() && file.regions.is_empty() => tell(&format!(
            "warning: once {} lists regions, bindings are generated only for an [[output]]",
            shown(&path)
        )),
        Some(_) => {}
        None => {
            let inputs = &project.inputs;
            document.extend(
                inputs
                    .spec
                    .iter()
                    .map(|it| ("spec", value(from_config(it)))),
            );
            let extend = Array::from_iter(inputs.extensions.iter().map(from_config));
            let lists = [
                ("extend", extend),
                ("without", Array::from_iter(&inputs.without)),
            ];
            let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
            document.extend(lists.map(|(key, list)| (key, value(list))));
        }
    }
    let listed = config.iter().flat_map(|config| {
        let paths = config.file.regions.iter();
        paths.map(|it| from_config(&config.resolve(it)))
    });
    let listed: BTreeSet<String> = listed.collect();
    let regions = document["regions"].or_insert(value(Array::new()));
    let regions = regions.as_array_mut().ok_or_else(unreadable)?;
    let is_tall = regions.is_empty() || regions.to_string().contains('\n');
    if regions.is_empty() {
        regions.set_trailing_comma(true);
        regions.set_trailing("\n");
    }
    for name in changes.iter().map(|it| from_config(&it.path)) {
        if !listed.contains(&name) {
            let margin = if is_tall { "\n    " } else { " " };
            regions.push_formatted(toml_edit::Value::from(name).decorated(margin, ""));
        }
    }
    let new = decoded.replaced(&with_line_ends_of(&decoded.text, &document.to_string()));
    Ok(change(path, old, new))
}

/// A path as a config in `folder` names it.
fn relative(path: &Path, folder: &Path) -> String {
    let real = |path: &Path| std::fs::canonicalize(Path::new(".").join(path));
    let (Ok(path), Ok(folder)) = (real(path), real(folder)) else {
        return path.to_string_lossy().into();
    };
    let pairs = path.components().zip(folder.components());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let ups = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let parts = ups.chain(path.components().skip(shared));
    joined(parts.map(|part| part.as_os_str().to_string_lossy()), "/")
}
