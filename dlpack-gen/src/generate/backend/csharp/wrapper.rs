//! A library as one class, with its types inside, and a project for it.

use askama::Template;

use super::cells::{CellPart, members};
use super::converter::OutputPart;
use super::docs::Comment;
use super::items::Items;
use super::names::{Names, field_name, is_accessor, support_symbols, symbol_of};
use super::scope::Scope;
use super::{helper_namespace, namespace_part, visibility};
use crate::base::error::Result;
use crate::generate::backend::{Options, Reply, render};
use crate::model::Model;
use crate::model::interface::{Form, Interface, TensorType, Value};
use crate::spec::config::Visibility;

#[derive(Template)]
#[template(path = "csharp/wrapper/Wrapper.cs.j2", escape = "none")]
struct Wrapper<'a> {
    interface: &'a Interface,
    names: &'a Names<'a>,
    items: Items<'a>,
    visibility: &'a str,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/Wrapper.csproj.j2", escape = "none")]
struct Project<'a> {
    interface: &'a Interface,
    name: &'a str,
    /// The name of the helpers' project.
    helpers: &'a str,
    has_helpers: bool,
}

/// Adds a folder for the library, which is named like its class. Returns that name.
pub(super) fn add(
    reply: &mut Reply,
    model: &Model,
    interface: &Interface,
    options: &Options,
) -> Result<String> {
    let helpers = &helper_namespace(model, options)?;
    let namespace = namespace(helpers, options)?;
    let names = &Names::new(interface, helpers, namespace.as_deref());
    let name = &names.library;
    let visibility = visibility(options);
    let wrapper = Wrapper {
        interface,
        names,
        items: Items { names, visibility },
        visibility,
    };
    reply.add(format!("{name}/{name}.cs"), render(&wrapper)?);
    // Another project could not reach internal helpers.
    if options.build_files && options.visibility == Visibility::Public {
        let project = Project {
            interface,
            name,
            helpers,
            has_helpers: options.helpers,
        };
        reply.add(format!("{name}/{name}.csproj"), render(&project)?);
    }
    Ok(name.clone())
}

/// The setting `namespace` moves the wrapper alone, and an output's own `namespace` the helpers too.
fn namespace(helpers: &str, options: &Options) -> Result<Option<String>> {
    let Some(own) = options.settings.get("namespace") else {
        return Ok(options.namespace.as_ref().map(|_| helpers.into()));
    };
    let unset = Options::default();
    unset.namespace_or(own, namespace_part).map(Some)
}

impl Wrapper<'_> {
    fn documentation(&self) -> String {
        let Interface { name, notes, .. } = self.interface;
        let fallback = format!("The functions and types of the `{name}` library.");
        // A type that is also the library's class has a summary of its own.
        match self.names.is_library(&self.names.library) {
            true => Comment::remarks(notes, &fallback).text(),
            false => Comment::of(notes, &fallback).text(),
        }
    }

    /// Whether a parameter names the type of float16, which .NET Standard lacks.
    fn has_float16(&self) -> bool {
        let is_half = |it: &TensorType| it.dtype.as_ref().is_some_and(|it| it.name == "float16");
        let mut parameters = self.interface.callables().flat_map(|it| &it.parameters);
        parameters.any(|it| matches!(it.ty.required(), Value::Tensor(it) if is_half(it)))
            || (self.interface.cells.iter())
                .any(|it| matches!(&it.form, Form::View(it) if is_half(it)))
    }

    fn scopes(&self) -> impl Iterator<Item = Scope<'_>> {
        self.interface.callables().map(|function| Scope {
            names: self.names,
            function,
            class: None,
        })
    }
}

/// On Windows, `Geom.dll` would be the file of the native library `geom`.
pub(super) fn assembly_name(class: &str) -> String {
    format!("{class}.Managed")
}
