//! A library as one static class, with its enums and classes inside, and a project for it.

use askama::Template;

use super::method::Method;
use super::names::{Names, field_name, support_symbols};
use super::scope::Scope;
use super::{doc, helper_namespace, visibility};
use crate::base::error::Result;
use crate::base::text::joined;
use crate::generate::backend::declared::Declared;
use crate::generate::backend::{Options, Reply, render};
use crate::model::Model;
use crate::model::interface::{Callable, Class, Interface};
use crate::spec::config::Visibility;

#[derive(Template)]
#[template(path = "csharp/Wrapper.cs.j2", escape = "none")]
struct Wrapper<'a> {
    interface: &'a Interface,
    names: &'a Names<'a>,
    visibility: &'a str,
}

#[derive(Template)]
#[template(path = "csharp/Wrapper.csproj.j2", escape = "none")]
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
    fn usings(&self) -> Vec<&str> {
        let functions = || self.interface.callables();
        let has_structs = functions().any(|it| it.c.fields.len() > 1);
        let interop = has_structs.then_some("System.Runtime.InteropServices");
        let system = ["System", "System.Runtime.CompilerServices"];
        (system.into_iter().chain(interop))
            .chain([self.names.helpers])
            .collect()
    }

    /// The fields that describe a plain function's tensors.
    fn declared_tensors(&self, function: &Callable) -> Vec<String> {
        let (names, class) = (self.names, self.names.helper("NativeTensor"));
        let declare = |it: Declared<'_>| {
            let field = match it.argument {
                Some(_) => names.declared_argument(function, it.index),
                None => names.declared_result(function, it.index),
            };
            let flag = |name| format!("{}.{name}", names.helper("NativeTraits"));
            let traits = match &it.traits()[..] {
                [] => flag("None"),
                traits => joined(traits.iter().map(|it| flag(it)), " | "),
            };
            let arguments = it.literals(|extents| format!("[{extents}]")).join(", ");
            let margin = " ".repeat(12);
            format!("{class} {field} = new(\n{margin}{arguments},\n{margin}{traits});")
        };
        Declared::all(function).map(declare).collect()
    }

    fn summary(&self, text: &str, fallback: &str, indent: usize) -> String {
        doc(if text.is_empty() { fallback } else { text }, indent)
    }

    fn member(&self, function: &Callable, class: Option<&Class>) -> askama::Result<String> {
        let scope = Scope {
            interface: self.interface,
            names: self.names,
            function,
            class,
        };
        let margin = " ".repeat(scope.indent());
        let text = Method::new(scope).render()?;
        let indented = |line| format!("{margin}{line}").trim_end().to_owned();
        Ok(joined(text.lines().map(indented), "\n"))
    }
}

/// On Windows, `Geom.dll` would be the file of the native library `geom`.
pub(super) fn assembly_name(class: &str) -> String {
    format!("{class}.Managed")
}
