//! `verify` and `sync` for an interface file.

use std::path::{Path, PathBuf};

use crate::base::encoding::decode;
use crate::base::error::{Error, Result};
use crate::base::input::{existing, read_source};
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::output::Change;
use crate::base::source::Source;
use crate::base::text::{counted, joined, quoted, shown};
use crate::drift::compare::compare_interface;
use crate::drift::report::{Checked, Report};
use crate::drift::sync::{draft, new_interface};
use crate::drift::verify::read_api;
use crate::model::{Model, Target};
use crate::spec::interface::answers::CName;
use crate::spec::interface::format::c_name;
use crate::spec::interface::load;

/// A library's headers, and how to read them.
pub(super) struct Headers<'a> {
    pub(super) paths: &'a [PathBuf],
    pub(super) include_dirs: &'a [PathBuf],
    pub(super) targets: &'a [Target],
    pub(super) model: &'a Model,
}

impl Headers<'_> {
    pub(super) fn verify(&self, interface: &Path) -> Result<Report> {
        let Self {
            paths,
            include_dirs,
            targets,
            model,
        } = *self;
        let (file, _) = load(&read_source(interface, DOCUMENT_BYTES)?, model)?;
        if paths.is_empty() {
            let message = format!("there is no header to compare {} with", shown(interface));
            return Err(Error::new(message).help("name the library's with --header"));
        }
        let functions =
            (file.functions.iter()).map(|it| c_name(&it.name, it.c_name.as_ref()).value);
        let mut names = Vec::from_iter(functions.chain(file.releases().map(String::from)));
        names.sort();
        names.dedup();
        let members = file.enums.iter().flat_map(|it| &it.members);
        let members = Vec::from_iter(members.map(|it| c_name(&it.name, it.c_name.as_ref()).value));
        let apis = read_api(paths, include_dirs, &members, targets, model)?;
        let what = format!(
            "{} against {} on {}",
            counted(names.len(), "function"),
            joined(paths.iter().map(|it| shown(it)), ", "),
            counted(targets.len(), "target"),
        );
        Ok(Report {
            findings: compare_interface(&file, &apis, targets, model),
            checked: vec![Checked {
                path: shown(interface),
                line: 1,
                what,
            }],
            remarks: Vec::new(),
        })
    }

    /// The edit that adds `functions`, or with none the whole header, unless all is there; and lines for people.
    pub(super) fn draft(
        &self,
        interface: &Path,
        functions: &[String],
    ) -> Result<(Option<Change>, Vec<String>)> {
        let Self {
            paths,
            include_dirs,
            targets,
            model,
        } = *self;
        if let Some(name) = functions.iter().find(|it| !CName::accepts(it)) {
            return Err(Error::new(format!(
                "expected a C function's name, found {}",
                quoted(name)
            )));
        }
        let old = existing(interface)?;
        let stem = interface.file_stem().unwrap_or_default().to_string_lossy();
        let source = match old {
            Some(_) => read_source(interface, DOCUMENT_BYTES)?,
            None => Source::new(shown(interface), new_interface(&stem)),
        };
        let apis = read_api(paths, include_dirs, &[], targets, model)?;
        let (text, remarks) = draft(&source, functions, &apis)?;
        let change = (text != source.text).then(|| Change {
            path: interface.into(),
            new: decode(old.as_deref().unwrap_or_default()).replaced(&text),
            hand_written: old.is_some(),
            old,
        });
        Ok((change, remarks))
    }
}
