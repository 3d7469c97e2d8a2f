//! From a crate or a built library to packages.

mod cargo;
mod compile;
mod dist;
mod environment;
mod libraries;
mod metadata;
mod origin;
mod python;
mod sdist;
mod sources;
mod starter;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub(crate) use self::cargo::Crate;
pub(crate) use self::compile::{Build, check_fresh};
pub(crate) use self::dist::write;
pub(crate) use self::environment::Environment;
pub(crate) use self::libraries::Libraries;
pub(crate) use self::metadata::missing_metadata;
pub(crate) use self::origin::Origin;
pub(crate) use self::python::PythonProject;
pub(crate) use self::starter::Starter;
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::input::read_source;
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::text::{is_disruptive, quoted};
use crate::generate::backend::packaging::{Job, Metadata, Package, Packed};
use crate::generate::backend::{self, Backend, Language, Options, Plugin};
use crate::generate::output_settings;
use crate::model::Model;
use crate::spec::config::{Config, OutputTable};

/// Where the settings of packages come from.
pub(crate) struct Packer<'a> {
    pub(crate) model: &'a Model,
    pub(crate) config: Option<&'a Config>,
    /// The library's crate, if it has one here.
    pub(crate) source: Option<&'a Crate>,
    /// Where a back end's project file is, if not beside the crate's manifest or the config.
    pub(crate) project_folder: Option<&'a Path>,
}

/// All that one language's packages need but the library. It is read before a build, so that a bad
/// setting costs no time.
pub(crate) struct Recipe<'a> {
    pub(crate) language: Packing,
    model: Cow<'a, Model>,
    options: Options,
    package: Package,
}

/// Who makes a language's packages.
pub(crate) enum Packing {
    BuiltIn(&'static Language),
    Plugin(Plugin),
}

impl Packing {
    /// A file extension names a built-in language too, as `c++` does `c`, unless a plugin has that name.
    fn find(name: &str, config: Option<&Config>) -> Result<Self> {
        if let Some(language) = Language::named(name) {
            return Ok(Self::BuiltIn(language));
        } else if Plugin::exists(name, config) {
            return Plugin::new(name, config).map(Self::Plugin);
        }
        let by_extension = Language::of_file(format!("x.{}", name.replace('+', "p")).as_ref());
        by_extension.map(Self::BuiltIn).ok_or_else(|| {
            let found = quoted(name);
            Error::new(format!("expected a language or a plugin, found {found}"))
                .help(Plugin::advice_for_missing(name))
        })
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::BuiltIn(language) => language.name,
            Self::Plugin(plugin) => &plugin.name,
        }
    }

    fn backend(&self) -> &dyn Backend {
        match self {
            Self::BuiltIn(language) => language.backend,
            Self::Plugin(plugin) => plugin,
        }
    }
}

impl<'a> Packer<'a> {
    pub(crate) fn metadata(&self) -> Result<Metadata> {
        metadata::read(self.config, self.source)
    }

    /// One for each language, however often it is named.
    pub(crate) fn recipes(&self, names: &[String], metadata: &Metadata) -> Result<Vec<Recipe<'a>>> {
        let mut problems = Problems::default();
        let mut recipes: Vec<Recipe<'_>> = Vec::new();
        for name in names {
            if let Some(language) = problems.keep(Packing::find(name, self.config))
                && recipes
                    .iter()
                    .all(|it| it.language.name() != language.name())
            {
                recipes.extend(problems.keep(self.recipe(language, metadata)));
            }
        }
        problems.finish().map(|()| recipes)
    }

    fn recipe(&self, language: Packing, metadata: &Metadata) -> Result<Recipe<'a>> {
        let (model, mut options) = output_settings(self.model, self.output(language.name()), true)?;
        backend::check_wrappable(&model)?;
        // The back end compiles a package from these, wherever the output's own files go.
        options.build_files = true;
        let mut package = Package {
            metadata: metadata.clone(),
            project_file: self.project_file(language.backend())?,
            ..Package::default()
        };
        self.config.map(check_tables).transpose()?;
        if let Some((config, table)) =
            (self.config).and_then(|it| Some((it, it.package(language.name())?)))
        {
            options.settings.extend(table.all_settings());
            package.name = table.name.as_ref().map(|it| it.value.clone());
            package.dependencies = (table.dependencies.iter())
                .map(|it| it.value.trim().into())
                .collect();
            if let Some(folder) = &table.sources {
                package.sources = sources::read(&config.resolve(folder), &folder.place)?;
            }
        }
        Ok(Recipe {
            language,
            model,
            options,
            package,
        })
    }

    /// The first output of a language that has the helpers, as a wrapper must.
    fn output(&self, language: &str) -> Option<&'a OutputTable> {
        self.config?.file.outputs.iter().find(|table| {
            let has_helpers = table.helpers.as_ref().is_none_or(|it| it.value);
            table.language.value == language && table.file.is_none() && has_helpers
        })
    }

    fn project_file(&self, backend: &dyn Backend) -> Result<Option<String>> {
        let folders = (self.project_folder.into_iter())
            .chain(self.source.map(Crate::folder))
            .chain(self.config.map(Config::folder));
        let mut paths = folders.filter_map(|it| Some(it.join(backend.project_file()?)));
        let found = paths.find(|path| path.exists());
        let read = |path: PathBuf| Ok(read_source(&path, DOCUMENT_BYTES)?.text.clone());
        found.map(read).transpose()
    }
}

impl Recipe<'_> {
    pub(crate) fn pack(&self, libraries: &Libraries) -> Result<Packed> {
        let (name, backend) = (self.language.name(), self.language.backend());
        backend::check_convention(backend, name, &libraries.interface)?;
        let packed = self.with_job(libraries, |job| backend.pack(job))?;
        packed.ok_or_else(|| {
            Error::new(format!("the back end for `{name}` makes no packages")).help(format!(
                "`dlpack-gen --library FILE --lang {name}` writes its sources"
            ))
        })
    }

    fn with_job<T>(&self, libraries: &Libraries, work: impl FnOnce(&Job<'_>) -> T) -> T {
        let mut package = self.package.clone();
        let first_line = libraries.interface.doc.lines().next();
        let description = &mut package.metadata.description;
        *description = (description.take()).or_else(|| metadata::one_line(first_line?));
        work(&Job {
            model: &self.model,
            interface: &libraries.interface,
            options: &self.options,
            package: &package,
            binaries: &libraries.binaries,
        })
    }
}

/// A table under a misspelt language would be ignored.
fn check_tables(config: &Config) -> Result<()> {
    let mut problems = Problems::default();
    for (language, table) in &config.file.packages.0 {
        if let Err(help) = Plugin::check_known(&language.value, config) {
            let found = quoted(&language.value);
            let message = format!("expected a language or a plugin, found {found}");
            problems.push(Problem::at(&language.place, message).help(help));
        }
        for text in table.name.iter().chain(&table.dependencies) {
            if text.value.trim().is_empty() || text.value.contains(is_disruptive) {
                let message = format!("expected one line of text, found {}", quoted(&text.value));
                problems.push(Problem::at(&text.place, message));
            }
        }
    }
    problems.finish()
}
