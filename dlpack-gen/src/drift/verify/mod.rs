//! Compares the model with C headers, as a compiler sees them.

mod api;
mod declarations;
mod installed;
mod launch;
mod observe;
mod places;
mod resolve;
mod version;
mod worker;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub(crate) use self::api::read_api;
use self::declarations::{Declarations, Dialect, Pass};
use self::installed::Installed;
pub(crate) use self::launch::WORKER_COMMAND;
use self::places::Places;
pub(crate) use self::version::part_in;
pub(crate) use self::worker::serve;
use crate::base::error::{Error, Result};
use crate::base::text::{counted, joined, shown};
use crate::drift::compare::compare;
use crate::drift::observed::{Observed, Origin};
use crate::drift::report::{Checked, Finding, Report};
use crate::model::{Model, Target};

const DIALECTS: [Dialect; 2] = [Dialect::C, Dialect::Cpp];

/// How headers are read.
pub(crate) struct Verifier {
    passes: Vec<Pass>,
    include_dirs: Vec<PathBuf>,
    installed: Installed,
}

/// A header, compiled as C and as C++ for each target.
pub(crate) struct Header<'a> {
    path: PathBuf,
    passes: &'a [Pass],
    declarations: Vec<Declarations>,
}

impl Verifier {
    pub(crate) fn new(targets: &[Target], include_dirs: Vec<PathBuf>) -> Self {
        let both = |target: &Target| {
            DIALECTS.map(|dialect| Pass {
                dialect,
                target: target.clone(),
            })
        };
        Self {
            passes: targets.iter().flat_map(both).collect(),
            include_dirs,
            installed: Installed::default(),
        }
    }

    /// The installed copies of the ABI's header: at least one.
    pub(crate) fn installed_headers(&self, model: &Model) -> Result<Vec<PathBuf>> {
        let headers = self.installed.headers(&model.header);
        if !headers.is_empty() {
            return Ok(headers);
        }
        let install = match model.name.as_str() {
            "dlpack" => {
                "install one with `pip install apache-tvm-ffi` or `conda install -c conda-forge dlpack`"
            }
            _ => "install the package that has it",
        };
        let message = format!(
            "found no {} in the system's include path, the conda environment or Python's packages",
            model.header.path
        );
        Err(Error::new(message).help(format!("{install}, or name one with --header")))
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Header<'_>> {
        Ok(Header {
            declarations: launch::read(
                path,
                &self.include_dirs,
                &self.passes,
                None,
                &self.installed,
            )?,
            path: path.into(),
            passes: &self.passes,
        })
    }
}

impl Header<'_> {
    /// Adds the differences from `model` to the report. Gives what the first pass saw.
    pub(crate) fn check(&self, model: &Model, report: &mut Report) -> Result<Observed> {
        let mut places = Places::default();
        let mut all = Vec::new();
        // Each finding once, with the passes that had it.
        let mut merged: Vec<(Finding, Vec<&Pass>)> = Vec::new();
        let mut indices = HashMap::new();
        for (pass, declarations) in self.passes.iter().zip(&self.declarations) {
            let observed = observe::observe(declarations, model, &mut places)
                .ok_or_else(|| self.unrelated(model, pass))?;
            for finding in compare(&observed, model, &pass.target) {
                let key = (finding.item.clone(), finding.message.clone());
                let index = *indices.entry(key).or_insert(merged.len());
                if index == merged.len() {
                    merged.push((finding, Vec::new()));
                }
                merged[index].1.push(pass);
            }
            all.push(observed);
        }
        report
            .findings
            .extend(merged.into_iter().map(|(mut finding, passes)| {
                finding.message += &self.scope(&passes);
                finding
            }));
        let first = all
            .into_iter()
            .next()
            .ok_or_else(|| Error::new("there is no target"))?;
        report.checked.push(Checked {
            path: shown(&self.path),
            line: 1,
            what: self.contents(&first, model),
        });
        Ok(first)
    }

    fn unrelated(&self, model: &Model, Pass { dialect, target }: &Pass) -> Error {
        let (path, title, triple) = (shown(&self.path), &model.title, &target.triple);
        Error::new(format!(
            "{path} declares nothing of {title}, as {dialect} for {triple}"
        ))
        .help(format!(
            "expected a copy of {}, or a header that includes one",
            model.header.path
        ))
    }

    /// Where a finding holds, unless that is everywhere.
    fn scope(&self, passes: &[&Pass]) -> String {
        let on = |dialect| {
            let passes = passes.iter().filter(move |pass| pass.dialect == dialect);
            let triples: Vec<&str> = passes.map(|pass| pass.target.triple.as_str()).collect();
            let words = match triples.len() < self.passes.len() / DIALECTS.len() {
                true => format!(" on {}", joined(&triples, ", ")),
                false => String::new(),
            };
            (!triples.is_empty()).then_some(words)
        };
        match DIALECTS.map(on) {
            [Some(c), Some(cpp)] if c == cpp && c.is_empty() => c,
            [Some(c), Some(cpp)] if c == cpp => format!(" ({})", c.trim_start()),
            each => {
                let each = DIALECTS.iter().zip(each);
                let parts = each.filter_map(|(dialect, on)| Some(format!("as {dialect}{}", on?)));
                format!(" ({})", joined(parts, "; "))
            }
        }
    }

    fn contents(&self, observed: &Observed, model: &Model) -> String {
        let version = match observed.origin {
            Origin::Header { version, .. } => version,
            Origin::Copy => model.version,
        };
        let members = observed.enums.iter().map(|group| group.members.len());
        format!(
            "{} {version} ({}, {}, {}, {}) as C and C++ on {}",
            model.title,
            counted(observed.constants.len(), "constant"),
            counted(members.sum(), "enum member"),
            counted(observed.structs.len(), "struct"),
            counted(observed.functions.len(), "function type"),
            counted(self.passes.len() / DIALECTS.len(), "target"),
        )
    }
}
