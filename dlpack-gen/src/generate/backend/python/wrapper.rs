//! The Python module of a library's functions.

use askama::Template;

use super::declaration::{Declarer, identifier, quoted};
use super::expression::Expression;
use super::version::version;
use super::{REQUIRES_PYTHON, doc, unshadowing};
use crate::base::error::{Error, Result};
use crate::generate::backend::clash::escaped;
use crate::generate::backend::{Reply, render, wrapper_banner};
use crate::model::interface::{
    Access, Argument, Callable, CallableKind, Interface, Scalar, TensorType, Value,
};

/// What the module's own code names, and so no function or method may hide.
const USED: &str = "annotations bool float int staticmethod str tuple";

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

impl Module<'_> {
    /// What the module calls a type of the helpers. The library's own types come first.
    fn alias(&self, helper: &str) -> String {
        let Interface { enums, classes, .. } = self.interface;
        let mut names = (enums.iter().map(|it| &it.name)).chain(classes.iter().map(|it| &it.name));
        let suffix = if names.any(|it| it == helper) {
            "_"
        } else {
            ""
        };
        format!("{helper}{suffix}")
    }

    fn annotation(&self, value: &Value, is_result: bool) -> Expression {
        match value {
            Value::Scalar { name: Scalar::Bool } => "bool".into(),
            Value::Scalar {
                name: Scalar::F32 | Scalar::F64,
            } => "float".into(),
            Value::Scalar { .. } => "int".into(),
            Value::Text => "str".into(),
            Value::Enum { name } | Value::Handle { name, .. } => identifier(name).into(),
            Value::Tensor(_) if is_result => self.alias("Tensor").into(),
            Value::Tensor(_) => self.alias("TensorLike").into(),
            Value::Optional { of } => self.annotation(of, is_result).between("", " | None"),
            Value::Tuple { items } => {
                let items = items.iter().map(|it| self.annotation(it, is_result));
                Expression::list("tuple[", items, "]")
            }
        }
    }

    /// The `def` that users call.
    fn definition(&self, function: &Callable, is_in_class: bool) -> String {
        let indent = if is_in_class { 4 } else { 0 };
        let mut parts = Vec::new();
        if is_in_class && function.kind == CallableKind::Function {
            parts.push("    @staticmethod".into());
        }
        parts.push(self.signature(function, is_in_class, indent));
        let text = function_doc(function);
        parts.extend((!text.is_empty()).then(|| doc(&text, indent + 4)));
        let values = function
            .parameters
            .iter()
            .map(|it| identifier(&it.cased.snake));
        let call = Expression::call(&Declarer(self.interface).variable(function), values);
        let statement = match function.kind {
            CallableKind::Constructor => Expression::call("self._become", [call]),
            _ if function.returns.is_some() => call.between("return ", ""),
            _ => call,
        };
        parts.push(statement.lines(indent + 4));
        parts.join("\n")
    }

    fn signature(&self, function: &Callable, is_in_class: bool, indent: usize) -> String {
        let name = match function.kind {
            CallableKind::Constructor => "__init__".into(),
            _ if is_in_class && function.cased.snake == "close" => "close_".into(),
            _ => escaped(&identifier(&function.cased.snake), USED),
        };
        let arguments = function.arguments();
        let is_optional = |it: &Argument| matches!(it.ty, Value::Optional { .. });
        let required = (arguments.iter().rposition(|it| !is_optional(it))).map_or(0, |at| at + 1);
        let declare = |(index, it): (usize, &Argument)| {
            let name = format!("{}: ", identifier(&it.cased.snake));
            let default = if index < required { "" } else { " = None" };
            self.annotation(&it.ty, false).between(&name, default)
        };
        let parameters = || {
            let receiver = (function.kind != CallableKind::Function).then(|| "self".into());
            receiver
                .into_iter()
                .chain(arguments.iter().enumerate().map(declare))
        };
        let head = || Expression::call(&format!("def {name}"), parameters());
        let returns =
            (function.returns.as_ref()).filter(|_| function.kind != CallableKind::Constructor);
        let result = returns.map_or("None".into(), |it| self.annotation(it, true).flat());
        let line = head().between("", &format!(" -> {result}:"));
        match returns {
            // Formatters break the parameters first, and then the result.
            Some(value) if !line.fits(indent) => {
                let head = head().broken(indent);
                let (above, last) = head.split_at(head.rfind('\n').map_or(0, |at| at + 1));
                above.to_owned() + &self.result_lines(last.trim_start(), value, indent)
            }
            _ => line.lines(indent),
        }
    }

    /// The end of a signature, from the `start` of its last line.
    fn result_lines(&self, start: &str, value: &Value, indent: usize) -> String {
        let annotation = |value| self.annotation(value, true);
        let line = annotation(value).between(&format!("{start} -> "), ":");
        if line.fits(indent) || matches!(value, Value::Tuple { .. }) {
            return line.lines(indent);
        }
        let (margin, inner) = (" ".repeat(indent), indent + 4);
        let content = match value {
            Value::Optional { of } if !annotation(value).fits(inner) => {
                format!("{}\n{margin}    | None", annotation(of).lines(inner))
            }
            _ => annotation(value).lines(inner),
        };
        format!("{margin}{start} -> (\n{content}\n{margin}):")
    }

    fn loading(&self) -> String {
        let Interface {
            name,
            whole_message,
            ..
        } = self.interface;
        let mut items = vec![quoted(name), "__file__".into()];
        items.extend((!whole_message.is_empty()).then(|| quoted(whole_message)));
        Expression::call(&format!("_library = {}.Library", self.base()), items).lines(0)
    }

    fn declaration(&self, function: &Callable) -> String {
        Declarer(self.interface).declaration(function)
    }

    /// The helpers' module that has the library's and the objects' classes.
    fn base(&self) -> &str {
        if self.interface.is_plain() {
            "_plain"
        } else {
            "_calls"
        }
    }
}

/// The function's doc, and what the annotations leave unsaid of its tensors.
fn function_doc(function: &Callable) -> String {
    let notes = function.arguments().iter().filter_map(|it| {
        let Value::Tensor(tensor) = it.ty.required() else {
            return None;
        };
        // The caller's own object stays usable, so the owner does not change here.
        let note = match tensor.access {
            Access::Own => {
                let lent = TensorType {
                    access: Access::Read,
                    ..tensor.clone()
                };
                format!("{lent} The library may keep it, with no copy.")
            }
            _ => tensor.to_string(),
        };
        Some(format!("\n:param {}: {note}", identifier(&it.cased.snake)))
    });
    format!("{}\n{}", function.doc, String::from_iter(notes))
        .trim()
        .into()
}
