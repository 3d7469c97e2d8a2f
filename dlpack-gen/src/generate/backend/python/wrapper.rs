//! The Python module of a library's functions.

use askama::Template;

use super::arrays::leader_of;
use super::call::Call;
use super::definition::Definition;
use super::exported::ExportedPlan;
use super::names::{helper_alias, identifier};
use super::version::version;
use super::{REQUIRES_PYTHON, doc, unshadowing};
use crate::base::error::{Error, Result};
use crate::generate::backend::{Reply, render, wrapper_banner};
use crate::model::interface::{Callable, Interface};

#[derive(Template)]
#[template(path = "python/wrapper.py.j2", escape = "none")]
struct Module<'a> {
    interface: &'a Interface,
    /// The helpers' package, as the module imports it.
    helpers: &'a str,
}

#[derive(Template)]
#[template(path = "python/wrapper-pyproject.toml.j2", escape = "none")]
struct Project<'a> {
    interface: &'a Interface,
    version: String,
    package: &'a str,
    helpers: &'a str,
}

/// The name that users import.
pub(super) fn package_of(interface: &Interface) -> String {
    unshadowing(super::name(&interface.cased.snake), true)
}

/// Adds the library's package to the bindings, which are in the package `helpers`.
pub(super) fn add(reply: &mut Reply, interface: &Interface, helpers: &str) -> Result<()> {
    let package = &package_of(interface);
    let relative = match helpers.strip_prefix(package) {
        Some("") => {
            let message = format!("`{package}` would hold both the library and the bindings");
            let help = format!("set another namespace, such as `{package}._dlpack`");
            return Err(Error::new(message).help(help));
        }
        Some(inner) if inner.starts_with('.') => inner,
        _ => helpers,
    };
    let module = render(&Module {
        interface,
        helpers: relative,
    })?;
    reply.add(format!("{package}/__init__.py"), module);
    let marker = format!("# {}\n", wrapper_banner(interface));
    reply.add(format!("{package}/py.typed"), marker);
    if let Some(file) = (reply.files.iter_mut()).find(|it| it.path == "pyproject.toml") {
        file.content = render(&Project {
            interface,
            version: version(&interface.version),
            package,
            helpers,
        })?;
    }
    Ok(())
}

impl<'a> Module<'a> {
    fn definitions(&self, function: &'a Callable, is_in_class: bool) -> Vec<Definition<'a>> {
        Definition::all(self.interface, function, is_in_class)
    }

    fn has_overloads(&self) -> bool {
        (self.interface.callables()).any(|it| leader_of(self.interface, it).is_some())
    }
}
