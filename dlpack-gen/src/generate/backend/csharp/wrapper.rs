//! A library as one static class, with its enums and classes inside, and a project for it.

use askama::Template;

use super::converter::OutputPart;
use super::method::Method;
use super::names::{Names, field_name, support_symbols, symbol_of};
use super::scope::Scope;
use super::{doc, helper_namespace, visibility};
use crate::base::error::Result;
use crate::generate::backend::{Options, Reply, render};
use crate::model::Model;
use crate::model::interface::{Callable, Class, Interface};
use crate::spec::config::Visibility;

#[derive(Template)]
#[template(path = "csharp/wrapper/Wrapper.cs.j2", escape = "none")]
struct Wrapper<'a> {
    interface: &'a Interface,
    names: &'a Names<'a>,
    visibility: &'a str,
}

/// The private class that binds the library's symbols and declares its structs.
#[derive(Template)]
#[template(path = "csharp/wrapper/NativeMethods.cs.j2", escape = "none")]
struct NativeMethods<'a> {
    interface: &'a Interface,
    names: &'a Names<'a>,
}

#[derive(Template)]
#[template(path = "csharp/wrapper/Wrapper.csproj.j2", escape = "none")]
struct Project<'a> {
    model: &'a Model,
    interface: &'a Interface,
    name: &'a str,
    /// The name of the helpers' project and package.
    helpers: &'a str,
    has_helpers: bool,
}

/// Adds a folder for the library, which is named like its class and its package. Returns that name.
pub(super) fn add(
    reply: &mut Reply,
    model: &Model,
    interface: &Interface,
    options: &Options,
) -> Result<String> {
    let helpers = &helper_namespace(model, options)?;
    let names = &Names::new(interface, helpers);
    let name = &names.library;
    let wrapper = Wrapper {
        interface,
        names,
        visibility: visibility(options),
    };
    reply.add(format!("{name}/{name}.cs"), render(&wrapper)?);
    // Another project could not reach internal helpers.
    if options.build_files && options.visibility == Visibility::Public {
        let project = Project {
            model,
            interface,
            name,
            helpers,
            has_helpers: options.helpers,
        };
        reply.add(format!("{name}/{name}.csproj"), render(&project)?);
    }
    Ok(name.clone())
}

impl Wrapper<'_> {
    fn has_result_structs(&self) -> bool {
        let mut functions = self.interface.callables();
        functions.any(|it| it.plan.outputs.len() > 1)
    }

    fn summary(&self, text: &str, fallback: &str, indent: usize) -> String {
        doc(if text.is_empty() { fallback } else { text }, indent)
    }

    fn method(&self, function: &Callable, class: Option<&Class>) -> askama::Result<String> {
        let scope = Scope {
            names: self.names,
            function,
            class,
        };
        Method { scope }.render()
    }

    fn native_methods(&self) -> askama::Result<String> {
        let (interface, names) = (self.interface, self.names);
        NativeMethods { interface, names }.render()
    }
}

impl NativeMethods<'_> {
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
