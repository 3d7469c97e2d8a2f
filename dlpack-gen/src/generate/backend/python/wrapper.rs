//! The Python module of a library's functions.

use askama::Template;

use super::call::Call;
use super::converter::{Part, spell_input, spell_output};
use super::version::version;
use super::{KEYWORDS, REQUIRES_PYTHON, doc, unshadowing};
use crate::base::error::{Error, Result};
use crate::generate::backend::clash::escaped;
use crate::generate::backend::{Reply, render, wrapper_banner};
use crate::model::interface::{
    Access, Callable, CallableKind, Input, Interface, Plan, Reading, Step, TensorType, Value,
};

/// The names that the module's annotations and decorators use. No function may hide one.
const USED: &str = "annotations bool float int staticmethod str tuple";

#[derive(Template)]
#[template(path = "python/wrapper.py.j2", escape = "none")]
struct Module<'a> {
    interface: &'a Interface,
    /// The helpers' package, as the module imports it.
    helpers: &'a str,
}

/// The `def` that users call.
#[derive(Template)]
#[template(path = "python/definition.py.j2", escape = "none")]
struct Definition<'a> {
    interface: &'a Interface,
    function: &'a Callable,
    is_in_class: bool,
}

/// The annotation of a result, or of a part of one.
#[derive(Template)]
#[template(path = "python/result-type.py.j2", escape = "none")]
struct ResultType<'a> {
    interface: &'a Interface,
    plan: &'a Plan,
    reading: &'a Reading,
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
    fn definition(&self, function: &'a Callable, is_in_class: bool) -> Definition<'a> {
        Definition {
            interface: self.interface,
            function,
            is_in_class,
        }
    }

    fn private_function(&self, function: &'a Callable) -> Call<'a> {
        Call::new(self.interface, function)
    }
}

impl<'a> Definition<'a> {
    fn name(&self) -> String {
        let name = &self.function.cased.snake;
        match self.function.kind {
            CallableKind::Constructor => "__init__".into(),
            CallableKind::Function | CallableKind::Method => match name.as_str() {
                "close" if self.is_in_class => "close_".into(),
                name => escaped(&identifier(name), USED),
            },
        }
    }

    fn margin(&self) -> &str {
        if self.is_in_class { "    " } else { "" }
    }

    fn parameter_name(&self, input: &Input) -> String {
        identifier(&self.function.parameters[input.index].cased.snake)
    }

    fn parameter_type(&self, input: &Input) -> String {
        spell_input(self.interface, input, Part::ArgumentType)
    }

    /// Whether callers may leave it out, which needs all later ones to be optional too.
    fn has_default(&self, input: &Input) -> bool {
        let rest = &self.function.plan.inputs[input.index..];
        rest.iter().all(|it| it.is_optional)
    }

    fn result_type(&self) -> Option<ResultType<'a>> {
        let plan = &self.function.plan;
        let Some(Step::Return { reading }) = plan.steps.last() else {
            return None;
        };
        (self.function.kind != CallableKind::Constructor).then_some(ResultType {
            interface: self.interface,
            plan,
            reading,
        })
    }

    fn docstring(&self) -> Option<String> {
        let text = function_doc(self.function);
        (!text.is_empty()).then(|| doc(&text, self.margin().len() + 4))
    }
}

impl<'a> ResultType<'a> {
    fn of(&self, reading: &'a Reading) -> Self {
        Self { reading, ..*self }
    }

    fn output_type(&self, index: &usize) -> String {
        spell_output(self.interface, &self.plan.outputs[*index], Part::ResultType)
    }
}

pub(super) fn identifier(name: &str) -> String {
    escaped(name, KEYWORDS)
}

/// What the module calls a type of the helpers. A type of the library keeps its own name.
pub(super) fn helper_alias(interface: &Interface, helper: &str) -> String {
    let enums = interface.enums.iter().map(|it| &it.name);
    let mut names = enums.chain(interface.classes.iter().map(|it| &it.name));
    match names.any(|it| it == helper) {
        true => format!("{helper}_"),
        false => helper.into(),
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
