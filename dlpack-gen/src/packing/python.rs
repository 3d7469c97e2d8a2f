//! One crate's Python package, for `develop` and for the build back end.

use std::path::PathBuf;

use super::{Crate, Libraries, Packer, Packing, Recipe, missing_metadata, sdist};
use crate::base::error::{Error, Result};
use crate::generate::backend::packaging::Packed;
use crate::generate::backend::{Distribution, wheels};
use crate::spec::config::Config;
use crate::spec::interface;

const LANGUAGE: &str = "python";
const ONLY_HERE: &str = "pyproject.toml names a file on this machine, so the sdist builds only \
    here; before you publish it, name a URL";

pub(crate) struct PythonProject<'a> {
    packer: Packer<'a>,
    source: &'a Crate,
    recipe: Recipe<'a>,
}

impl<'a> PythonProject<'a> {
    pub(crate) fn new(packer: Packer<'a>, source: &'a Crate) -> Result<Self> {
        Ok(Self {
            recipe: packer.recipe(Packing::find(LANGUAGE, None)?, &packer.metadata()?)?,
            packer,
            source,
        })
    }

    pub(crate) fn missing_metadata(&self) -> Vec<String> {
        missing_metadata(&self.recipe.package.metadata, Some(self.source))
    }

    /// What the package says about itself. It needs no build.
    pub(crate) fn distribution(&self) -> Result<Distribution<'_>> {
        let (name, version) = match self.interface_file() {
            Some(path) => {
                interface::read(&path, self.packer.model).map(|it| (it.name, it.version))?
            }
            None => (
                self.source.name.clone(),
                self.source.package.version.to_string(),
            ),
        };
        Distribution::new(&name, &version, &self.recipe.package, &self.recipe.options)
    }

    /// The one wheel of a build. An editable one imports hand-written modules from where they are.
    pub(crate) fn wheel(&self, built: &[PathBuf], is_editable: bool) -> Result<Packed> {
        if built.len() != 1 {
            let message = format!("expected one target, found {}", built.len());
            return Err(
                Error::new(message).help("`dlpack-gen pack` makes a wheel for each of several")
            );
        }
        let libraries =
            Libraries::read(self.packer.model, built, self.interface_file().as_deref())?;
        let sources = self.sources_folder().filter(|_| is_editable);
        let sources = sources
            .map(|it| std::path::absolute(&it).map_err(|cause| Error::io("find", &it, &cause)));
        let sources = sources.transpose()?;
        let mut packed =
            (self.recipe).with_job(&libraries, |job| wheels(job, sources.as_deref()))?;
        packed.warnings.extend(libraries.warnings());
        Ok(packed)
    }

    pub(crate) fn sdist(&self) -> Result<Packed> {
        let (distribution, package) = (self.distribution()?, &self.recipe.package);
        let mut files = sdist::files(self.source, self.packer.config, package)?;
        files.insert("PKG-INFO".into(), distribution.core_metadata().into());
        let (stem, mut warnings) = (distribution.stem(), distribution.warnings());
        if (package.project_file.iter()).any(|it| it.contains("file://")) {
            warnings.push(ONLY_HERE.into());
        }
        Ok(Packed {
            files: [(format!("{stem}.tar.gz"), sdist::archive(&stem, &files)?)].into(),
            warnings,
            ..Packed::default()
        })
    }

    fn interface_file(&self) -> Option<PathBuf> {
        Config::interface(self.packer.config, None)
    }

    fn sources_folder(&self) -> Option<PathBuf> {
        let config = self.packer.config?;
        Some(config.resolve(config.package(LANGUAGE)?.sources.as_ref()?))
    }
}
