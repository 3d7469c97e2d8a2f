//! The `generate` job, as the program and build scripts both run it.

pub(crate) mod backend;
mod ownership;
mod plan;
pub(crate) mod region;
mod selection;
mod style;

use std::fs;
use std::path::{Path, PathBuf};

use self::backend::Language;
pub(crate) use self::ownership::is_generated;
pub(crate) use self::plan::{Plan, output_settings};
pub(crate) use self::selection::DEFAULT_LANGUAGES;
use crate::base::error::{Error, Result};
use crate::base::output;
use crate::spec::config::Config;
use crate::spec::{Functions, Inputs};

/// Generates bindings and refreshes regions, as `dlpack-gen generate` does.
///
/// Each method matches a flag. What the methods leave open comes from [`config`](Self::config),
/// then from the defaults: the built-in spec, all five languages, and `./bindings`.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let out_dir = folder.path();
/// let outcome = dlpack_gen::Generator::new().lang("rust").out(out_dir).generate()?;
/// assert_eq!(outcome.changed(), [out_dir.join("rust/dlpack.rs")]);
/// for input in outcome.inputs() {
///     println!("cargo::rerun-if-changed={}", input.display());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Generator {
    pub(crate) config: Option<PathBuf>,
    pub(crate) inputs: Inputs,
    pub(crate) functions: Option<Functions>,
    pub(crate) languages: Vec<String>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) regions: Vec<PathBuf>,
    pub(crate) force: bool,
    pub(crate) prune: bool,
}

impl Generator {
    /// The defaults. Unlike the program, it reads no config until it is given one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes settings from a `dlpack-gen.toml`.
    pub fn config(mut self, path: impl AsRef<Path>) -> Self {
        self.config = Some(path.as_ref().into());
        self
    }

    /// Uses this spec in place of the built-in one.
    pub fn spec(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.spec = Some(path.as_ref().into());
        self
    }

    /// Adds an extension.
    pub fn extend(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.extensions.push(path.as_ref().into());
        self
    }

    /// Leaves out the values of an owner in the spec.
    pub fn without(mut self, owner: impl Into<String>) -> Self {
        self.inputs.without.push(owner.into());
        self
    }

    /// Also writes wrappers for the `#[export]` functions of this built library.
    pub fn library(mut self, path: impl AsRef<Path>) -> Self {
        self.functions = Some(Functions::Library(path.as_ref().into()));
        self
    }

    /// Writes wrappers for the C functions that this interface file describes, and for no library.
    pub fn interface(mut self, path: impl AsRef<Path>) -> Self {
        self.functions = Some(Functions::Interface(path.as_ref().into()));
        self
    }

    /// Adds a language: `rust`, `c`, `csharp`, `java`, `python`, or a plugin's name.
    pub fn lang(mut self, language: impl Into<String>) -> Self {
        self.languages.push(language.into());
        self
    }

    /// Writes each language to `<folder>/<language>`, and not where the config says.
    pub fn out(mut self, folder: impl AsRef<Path>) -> Self {
        self.out = Some(folder.as_ref().into());
        self
    }

    /// Refreshes this file's regions, and not what the config names.
    pub fn region(mut self, path: impl AsRef<Path>) -> Self {
        self.regions.push(path.as_ref().into());
        self
    }

    /// Whether to replace files that dlpack-gen did not write.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Whether to delete files that dlpack-gen wrote and generates no more.
    pub fn prune(mut self, prune: bool) -> Self {
        self.prune = prune;
        self
    }

    /// Writes the files whose bytes have changed.
    ///
    /// # Errors
    ///
    /// Bad input, a failing plugin, a file in the way, or a failure to write. No file is ever left
    /// half-written, and after bad input none has changed.
    pub fn generate(&self) -> Result<Outcome> {
        let mut plan = self.plan()?;
        if !self.force {
            plan.refuse_foreign_files()?;
        }
        output::write_all(&plan.changes)?;
        if self.prune {
            for path in &plan.leftovers {
                fs::remove_file(path).map_err(|cause| Error::io("delete", path, &cause))?;
            }
        } else {
            plan.warn_of_leftovers();
        }
        Ok(plan.into())
    }

    /// Finds what is stale, and writes nothing.
    ///
    /// # Errors
    ///
    /// Bad input or a failing plugin. Stale files are no error: see [`Outcome::changed`].
    pub fn check(&self) -> Result<Outcome> {
        self.plan().map(Outcome::from)
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        let config = read_config(self.config.as_deref())?;
        let inputs = Config::inputs(config.as_ref(), self.inputs.clone());
        let model = inputs.load()?;
        let functions = Config::functions(config.as_ref(), self.functions.clone());
        let interface = functions.as_ref().map(|it| it.read(&model)).transpose()?;
        let is_plain = interface.as_ref().is_some_and(|it| it.is_plain());
        let mut plan = Plan::new(
            &model,
            interface.as_ref(),
            &selection::select(self, config.as_ref(), is_plain),
            config.as_ref(),
            self.prune,
        )?;
        plan.inputs.extend(
            self.config
                .iter()
                .cloned()
                .chain(inputs.spec)
                .chain(inputs.extensions)
                .chain(functions.map(|it| it.path().into())),
        );
        Ok(plan)
    }
}

pub(crate) fn read_config(path: Option<&Path>) -> Result<Option<Config>> {
    path.map(|path| Config::read(path, Language::exists))
        .transpose()
}

/// What a run did, or for [`Generator::check`], would do.
#[derive(Clone, Debug)]
pub struct Outcome {
    changed: Vec<PathBuf>,
    inputs: Vec<PathBuf>,
    warnings: Vec<String>,
    pub(crate) unchanged: usize,
    /// How many of the changed files were written. The rest were left over.
    pub(crate) written: usize,
}

impl Outcome {
    /// The files that were stale, missing, or left over and pruned.
    pub fn changed(&self) -> &[PathBuf] {
        &self.changed
    }

    /// The files that the result depends on: the config, spec, extensions, library or interface
    /// file, headers and files with regions.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// Warnings and notes, one line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl From<Plan> for Outcome {
    fn from(plan: Plan) -> Self {
        let Plan {
            changes,
            leftovers,
            inputs,
            warnings,
            unchanged,
            ..
        } = plan;
        let written = changes.len();
        let changed = changes
            .into_iter()
            .map(|change| change.path)
            .chain(leftovers)
            .collect();
        Self {
            changed,
            inputs,
            warnings,
            unchanged,
            written,
        }
    }
}
