//! The Python module of a library's functions.

use askama::Template;

use super::arrays::{Arrays, Leader, leader_of};
use super::call::Call;
use super::cell::CellSpelling;
use super::converter::ObjectKind;
use super::definition::{Definition, name_of};
use super::docstring::{self, LINE_WIDTH};
use super::exported::ExportedPlan;
use super::names::{Scope, error_field, identifier};
use super::value::{Part, string_literal};
use super::version::version;
use super::{REQUIRES_PYTHON, unshadowing};
use crate::base::error::{Error, Result};
use crate::generate::backend::{Reply, render, wrapper_banner};
use crate::model::interface::{Callable, Field, Form, Interface, Record, Special, Value};

#[derive(Template)]
#[template(path = "python/wrapper.py.j2", escape = "none")]
struct Module<'a> {
    interface: &'a Interface,
    scope: &'a Scope<'a>,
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
pub(super) fn add(
    reply: &mut Reply,
    interface: &Interface,
    helpers: &str,
    arrays: Option<&str>,
) -> Result<()> {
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
        scope: &Scope::new(interface, arrays),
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
        Definition::all(self.scope, function, is_in_class)
    }

    fn has_overloads(&self) -> bool {
        (self.interface.callables())
            .any(|it| matches!(leader_of(self.interface, it), Leader::Parameter(_)))
    }

    /// What `import *` takes and docs show, if the library hides anything.
    fn shown_names(&self) -> Option<Vec<String>> {
        let interface = self.interface;
        let types = (interface.enums.iter().map(|it| (&it.name, &it.notes)))
            .chain(interface.classes.iter().map(|it| (&it.name, &it.notes)))
            .chain(interface.records.iter().map(|it| (&it.name, &it.notes)))
            .chain(interface.errors.iter().map(|it| (&it.name, &it.notes)));
        let items = (types.map(|(name, notes)| (identifier(name), notes)))
            .chain(
                interface
                    .constants
                    .iter()
                    .map(|it| (it.cased.upper.clone(), &it.notes)),
            )
            .chain(
                interface
                    .functions
                    .iter()
                    .map(|it| (name_of(it, false), &it.notes)),
            );
        let (hidden, shown): (Vec<_>, Vec<_>) = items.partition(|it| it.1.is_hidden);
        let helpers = self
            .helper_types()
            .into_iter()
            .map(|it| self.scope.helper(it));
        (!hidden.is_empty()).then(|| helpers.chain(shown.into_iter().map(|it| it.0)).collect())
    }

    /// What the module takes from the helpers.
    fn helper_types(&self) -> Vec<&'static str> {
        let has = |form| self.interface.cells.iter().any(|it| it.form == form);
        let structs = [(Form::DataType, "DType"), (Form::Device, "Device")];
        let structs = structs
            .into_iter()
            .filter_map(|(form, name)| has(form).then_some(name));
        structs.chain(["Error", "Tensor", "TensorLike"]).collect()
    }

    /// Each after those inside it.
    fn records_in_order(&self) -> impl Iterator<Item = &'a Record> {
        let interface = self.interface;
        interface
            .cells
            .iter()
            .filter_map(move |cell| match &cell.form {
                Form::Record { name } => Some(interface.record(name)),
                _ => None,
            })
    }

    /// The name, the type and the default. A record that only goes in has the types of arguments.
    fn record_field(&self, record: &Record, field: &Field) -> String {
        let is_text_for_path = *field.ty.required() == Value::Path && field.default.is_some();
        let ty = match self.interface.cells[record.cell].comes_out && !is_text_for_path {
            true => self
                .scope
                .spell(&field.ty, Part::ResultType, Arrays::Generic),
            false => self.scope.spell(&field.ty, Part::ArgumentType, Arrays::Any),
        };
        let default = field
            .default
            .as_ref()
            .map(|it| format!(" = {}", self.scope.literal(&field.ty, it)));
        format!(
            "{}: {ty}{}",
            identifier(&field.cased.snake),
            default.unwrap_or_default()
        )
    }
}

/// Whether it is the first field that needs a keyword, since it has no default and an earlier one has.
fn starts_keywords(record: &Record, field: &Field) -> bool {
    let mut from_first_default = record.fields.iter().skip_while(|it| it.default.is_none());
    from_first_default.find(|it| it.default.is_none()) == Some(field)
}

/// A statement that stays on one line, however long that is.
fn statement(text: &str) -> String {
    let is_long = text.len() + "        ".len() > LINE_WIDTH;
    text.to_owned() + if is_long { "  # fmt: skip" } else { "" }
}

/// Whether code names something in that module. A linter reports an import that is not used.
fn uses(code: &str, module: &str) -> bool {
    let is_whole = |at: usize| !code[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
    (code.match_indices(&format!("{module}."))).any(|(at, _)| is_whole(at))
}
