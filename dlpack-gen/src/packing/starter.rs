//! A new library that works as it is.

use std::path::Path;
use std::process::Command;

use askama::Template;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::cargo::{self, MANIFEST};
use super::origin::{Origin, RUNTIME};
use crate::base::document::ShortName;
use crate::base::error::{Error, Result};
use crate::base::input::{existing, read_source};
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::output::{self, Change};
use crate::base::text::{quoted, shown};
use crate::generate::backend::{default_module, render};
use crate::model::Cased;
use crate::spec::config::FILE_NAME;
use crate::spec::{Inputs, library};

const LIBRARY: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/new/lib.rs"));
const DESCRIPTION: &str = "Moves and measures points";

#[derive(Template)]
#[template(path = "new/README.md.j2", escape = "none")]
struct Readme<'a> {
    name: &'a str,
    first_call: String,
}

#[derive(Template)]
#[template(path = "new/dlpack-gen.toml.j2", escape = "none")]
struct Settings<'a> {
    name: &'a str,
    module: &'a str,
    class: &'a str,
}

#[derive(Template)]
#[template(path = "new/pyproject.toml.j2", escape = "none")]
struct Pyproject {
    requirement: toml_edit::Value,
}

pub(crate) struct Starter<'a> {
    folder: &'a Path,
    name: String,
    cased: Cased,
    module: String,
}

impl<'a> Starter<'a> {
    pub(crate) fn new(folder: &'a Path) -> Result<Self> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let (cased, found) = (Cased::new(&name), quoted(&name));
        if !ShortName::accepts(&name.replace('-', "_")) {
            let message =
                format!("expected a lower-case name such as `point-cloud`, found {found}");
            return Err(Error::new(message));
        }
        if !library::is_free_name(&cased, &Inputs::default().load()?) {
            return Err(Error::new(format!(
                "{found} is a name that the tensor helpers have"
            )));
        }
        if folder.exists() {
            return Err(Error::new(format!("{} exists already", shown(folder))));
        }
        Ok(Self {
            folder,
            name: name.into(),
            module: default_module(&cased.snake),
            cased,
        })
    }

    /// A shell command that calls the library.
    pub(crate) fn first_call(&self) -> String {
        let module = &self.module;
        format!(
            "python -c \"import {module}, numpy as np; print({module}.lengths(np.float32([[0, 3, 4]])))\""
        )
    }

    /// Cargo makes the crate, so that it joins a workspace and a repository as any other would.
    pub(crate) fn write(&self, origin: &Origin) -> Result<()> {
        let Self { name, module, .. } = self;
        let mut command = Command::new(cargo::cargo());
        command
            .args(["new", "--lib", "--edition=2024", "--"])
            .arg(self.folder);
        cargo::output_of(command, "new")?;

        let (first_call, class) = (self.first_call(), &self.cased.pascal);
        let requirement = origin.backend().into();
        let files = [
            (MANIFEST, self.manifest(origin)?),
            ("src/lib.rs", LIBRARY.into()),
            ("README.md", render(&Readme { name, first_call })?),
            (
                FILE_NAME,
                render(&Settings {
                    name,
                    module,
                    class,
                })?,
            ),
            ("pyproject.toml", render(&Pyproject { requirement })?),
            (
                ".gitignore",
                "/dist\n/target\n/.venv\n__pycache__/\n".into(),
            ),
        ];
        let change = |(file, text): (&str, String)| {
            let path = self.folder.join(file);
            Ok(Change {
                old: existing(&path)?,
                path,
                new: text.into(),
                hand_written: false,
            })
        };
        output::write_all(&files.into_iter().map(change).collect::<Result<Vec<_>>>()?)
    }

    fn manifest(&self, origin: &Origin) -> Result<String> {
        let path = self.folder.join(MANIFEST);
        let mut manifest: DocumentMut = (read_source(&path, DOCUMENT_BYTES)?.text.parse())
            .map_err(|cause| Error::new(format!("{}: {cause}", shown(&path))))?;
        manifest["package"]["description"] = value(DESCRIPTION);
        manifest["dependencies"][RUNTIME] = value(origin.runtime());
        manifest["lib"] = Item::Table(Table::new());
        manifest["lib"]["crate-type"] = value(Array::from_iter(["cdylib"]));
        Ok(manifest.to_string())
    }
}
