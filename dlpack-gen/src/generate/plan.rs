//! Runs the back ends and compares what they give with the disk, without writing.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::ownership::{self, Ledger};
use super::selection::{Destination, Output, Selection};
use super::style;
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::input::existing;
use crate::base::output::Change;
use crate::base::text::shown;
use crate::generate::backend::{self, Backend, File, Language, Options, Plugin};
use crate::generate::region;
use crate::model::Model;
use crate::model::interface::Interface;
use crate::spec::config::{Config, OutputTable};

/// All that a run would do.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) changes: Vec<Change>,
    /// Files that we wrote once and generate no more.
    pub(crate) leftovers: Vec<PathBuf>,
    pub(crate) warnings: Vec<String>,
    pub(crate) unchanged: usize,
    pub(super) inputs: Vec<PathBuf>,
    /// Files in the way of a change that we did not write.
    foreign: Vec<PathBuf>,
    prunes: bool,
    working_directory: PathBuf,
    /// Every file that the run accounts for, as an absolute path.
    claimed: HashSet<PathBuf>,
    /// The files of outputs that have a folder.
    in_folders: Vec<PathBuf>,
}

impl Plan {
    pub(super) fn new(
        model: &Model,
        interface: Option<&Interface>,
        selection: &Selection<'_>,
        config: Option<&Config>,
        prunes: bool,
    ) -> Result<Self> {
        let mut plan = Self {
            prunes,
            working_directory: std::env::current_dir().unwrap_or_default(),
            ..Self::default()
        };
        let mut problems = Problems::default();
        for output in &selection.outputs {
            let added = plan.add_output(model, interface, output, config);
            problems.keep(added);
        }
        let mut seen = HashSet::new();
        for path in &selection.regions {
            if seen.insert(plan.absolute(path)) {
                let added = plan.add_regions(model, path, config);
                problems.keep(added);
            }
        }
        problems.finish()?;
        let is_current = |path: &Path| plan.claimed.contains(&plan.absolute(path));
        let marked = ownership::leftovers(&plan.in_folders, is_current, model, interface);
        let unmarked = plan.leftovers.iter().filter(|path| !is_current(path));
        let all: BTreeSet<_> = unmarked.cloned().chain(marked).collect();
        plan.leftovers = all.into_iter().collect();
        Ok(plan)
    }

    fn add_output(
        &mut self,
        model: &Model,
        interface: Option<&Interface>,
        output: &Output<'_>,
        config: Option<&Config>,
    ) -> Result<()> {
        let has_folder = matches!(output.destination, Destination::Folder(_));
        let (model, options) = output_settings(model, output.table, has_folder)?;
        let mut files = self.run_backend(&model, interface, &options, output.language, config)?;
        if let Some(config) = config {
            self.inputs
                .extend(style::apply(&mut files, output, config)?);
        }
        match &output.destination {
            Destination::Folder(folder) => {
                let ledger = Ledger::read(folder)?;
                let leftovers = ledger.renew(&mut files, self.prunes, &model);
                self.leftovers.extend(leftovers);
                for file in files {
                    let path = folder.join(&file.path);
                    self.in_folders.push(path.clone());
                    self.add_file(path, file, &ledger)?;
                }
                Ok(())
            }
            Destination::File(path) => match <[File; 1]>::try_from(files) {
                Ok([file]) => self.add_file(path.clone(), file, &Ledger::default()),
                Err(files) => {
                    let (path, language, count) = (shown(path), output.language, files.len());
                    let message =
                        format!("{path} is one file, and the {language} output has {count}");
                    Err(Error::new(message).help("give `dir` in place of `file`"))
                }
            },
        }
    }

    fn run_backend(
        &mut self,
        model: &Model,
        interface: Option<&Interface>,
        options: &Options,
        language: &str,
        config: Option<&Config>,
    ) -> Result<Vec<File>> {
        let backend: &dyn Backend = match Language::named(language) {
            Some(built_in) => built_in.backend,
            None => &Plugin::new(language, config)?,
        };
        let reply = match interface {
            Some(interface) => backend::wrap(backend, language, model, interface, options)?,
            None => backend.generate(model, options)?,
        };
        self.warnings.extend(reply.warnings(language)?);
        Ok(reply.files)
    }

    fn add_file(&mut self, path: PathBuf, file: File, ledger: &Ledger) -> Result<()> {
        self.claim(&path)?;
        let (old, new) = (existing(&path)?, file.content.into_bytes());
        if old
            .as_ref()
            .is_some_and(|old| ownership::is_same_text(old, &new))
        {
            self.unchanged += 1;
            return Ok(());
        }
        if old
            .as_ref()
            .is_some_and(|old| !ledger.owns(&file.path, old))
        {
            self.foreign.push(path.clone());
        } else if old
            .as_ref()
            .is_some_and(|old| ownership::loses_header(old, &new))
        {
            self.warnings.push(format!(
                "{} starts with a comment that is not generated; `header` in the config adds one",
                shown(&path)
            ));
        }
        self.changes.push(Change {
            path,
            old,
            new,
            hand_written: false,
        });
        Ok(())
    }

    fn add_regions(&mut self, model: &Model, path: &Path, config: Option<&Config>) -> Result<()> {
        self.claim(path)?;
        self.inputs.push(path.into());
        let missing = || Error::io("read", path, &std::io::ErrorKind::NotFound.into());
        let old = existing(path)?.ok_or_else(missing)?;
        let new = region::refresh(path, &old, model, config)?;
        if new == old {
            self.unchanged += 1;
        } else {
            self.changes.push(Change {
                path: path.into(),
                old: Some(old),
                new,
                hand_written: true,
            });
        }
        Ok(())
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        self.working_directory.join(path)
    }

    fn claim(&mut self, path: &Path) -> Result<()> {
        if self.claimed.insert(self.absolute(path)) {
            return Ok(());
        }
        Err(Error::new(format!(
            "two outputs would write {}",
            shown(path)
        )))
    }

    pub(super) fn refuse_foreign_files(&self) -> Result<()> {
        let mut problems = Problems::default();
        for path in &self.foreign {
            let message = format!(
                "{} is in the way, and dlpack-gen did not write it",
                shown(path)
            );
            problems.push(Problem::new(message).help("move it, or pass --force to replace it"));
        }
        problems.finish()
    }

    /// Leaves the leftovers be, since a person may have taken one over.
    pub(super) fn warn_of_leftovers(&mut self) {
        let warn =
            |path: PathBuf| format!("{} is generated no more; --prune deletes it", shown(&path));
        self.warnings.extend(self.leftovers.drain(..).map(warn));
    }
}

/// The model and the options that an output's table asks for.
pub(crate) fn output_settings<'a>(
    model: &'a Model,
    table: Option<&OutputTable>,
    has_folder: bool,
) -> Result<(Cow<'a, Model>, Options)> {
    let Some(table) = table else {
        return Ok((Cow::Borrowed(model), Options::default_for(model)));
    };
    let OutputTable {
        namespace,
        visibility,
        helpers,
        build_files,
        version,
        settings,
        ..
    } = table;
    let model = match version {
        Some(version) => Cow::Owned(
            model
                .at_version(version.value)
                .map_err(|why| Problem::at(&version.place, why))?,
        ),
        None => Cow::Borrowed(model),
    };
    if let Some(helpers) = helpers
        .as_ref()
        .filter(|on| on.value && !backend::fits_helpers(&model))
    {
        let message = format!(
            "{} {} lacks what the tensor helpers need",
            model.title, model.version
        );
        return Err(Problem::at(&helpers.place, message)
            .help("they need DLPack 1.1 or later")
            .into());
    }
    let defaults = Options::default_for(&model);
    let options = Options {
        namespace: namespace.as_ref().map(|it| it.value.clone()),
        visibility: visibility
            .as_ref()
            .map_or(defaults.visibility, |it| it.value),
        helpers: helpers
            .as_ref()
            .map_or(defaults.helpers && has_folder, |it| it.value),
        build_files: build_files.as_ref().map_or(has_folder, |it| it.value),
        settings: settings
            .0
            .iter()
            .map(|(key, it)| (key.value.clone(), it.value.clone()))
            .collect(),
    };
    Ok((model, options))
}
