//! The C++ wrapper of a library's functions, over its C header.

use askama::Template;

use super::wrapper::{Header, doc_line, enum_value, scalar, with_list};
use super::{doc, library};
use crate::base::text::joined;
use crate::generate::backend::wrapper_banner;
use crate::model::interface::{
    Access, Argument, CField, CType, Callable, CallableKind, Class, Reading, Role, Scalar, Value,
};

#[derive(Template)]
#[template(path = "c/wrapper.hpp.j2", escape = "none")]
pub(super) struct Wrapper<'a> {
    pub(super) c: &'a Header<'a>,
}

impl Wrapper<'_> {
    fn introduction(&self) -> String {
        let text = format!(
            "{}\n\nFailures are thrown as `dlpack::Error`.",
            self.c.interface.doc
        );
        doc(text.trim(), 0)
    }

    /// A namespace cannot have the name of a global function or struct.
    fn namespace(&self) -> String {
        let name = &self.c.interface.cased.snake;
        match library::is_global(name) {
            true => format!("{name}_"),
            false => self.c.free(name),
        }
    }

    fn function_doc(&self, function: &Callable) -> String {
        self.c.doc_with_notes(function, |ty| match ty.required() {
            Value::Tensor(tensor) => Some(tensor.to_string()),
            Value::Handle { .. } if ty != ty.required() => Some("May be null.".into()),
            _ => None,
        })
    }

    /// A function inside its class.
    fn declaration(&self, class: &Class, function: &Callable) -> String {
        let start = match function.kind {
            CallableKind::Constructor if function.parameters.is_empty() => self.c.free(&class.name),
            CallableKind::Constructor => format!("explicit {}", self.c.free(&class.name)),
            CallableKind::Method => self.typed("", function, self.method_name(function)),
            CallableKind::Function => self.typed("static ", function, self.method_name(function)),
        };
        self.signature(&start, function, 2)
    }

    fn definition(&self, class: Option<&Class>, function: &Callable) -> String {
        let Some(class) = class else {
            let start = self.typed("inline ", function, self.c.free(&function.cased.snake));
            return format!(
                "{} {}",
                self.signature(&start, function, 0),
                self.body(function)
            );
        };
        let scope = self.c.free(&class.name);
        let head = if function.kind == CallableKind::Constructor {
            let signature = self.signature(&format!("inline {scope}::{scope}"), function, 0);
            let release = self.c.release(&class.name);
            format!("{signature} : Object_({{nullptr, {release}}})")
        } else {
            let name = format!("{scope}::{}", self.method_name(function));
            self.signature(&self.typed("inline ", function, name), function, 0)
        };
        format!("{head} {}", self.body(function))
    }

    fn method_name(&self, function: &Callable) -> String {
        match function.cased.snake.as_str() {
            "close" => "close_".into(),
            name => self.c.free(name),
        }
    }

    fn typed(&self, prefix: &str, function: &Callable, name: String) -> String {
        let returns = function
            .returns
            .as_ref()
            .map_or("void".into(), |ty| self.result_type(ty));
        format!("{prefix}{returns} {name}")
    }

    fn signature(&self, start: &str, function: &Callable, indent: usize) -> String {
        let declare =
            |it: &Argument| format!("{} {}", self.argument_type(&it.ty), self.c.local(it));
        let is_const = function.kind == CallableKind::Method
            && matches!(
                function.parameters[0].ty,
                Value::Handle {
                    access: Access::Read,
                    ..
                }
            );
        let list = with_list(start, function.arguments().iter().map(declare), indent);
        format!("{list}{}", if is_const { " const" } else { "" })
    }

    fn argument_type(&self, ty: &Value) -> String {
        let is_optional = matches!(ty, Value::Optional { .. });
        let maybe = |name: &str| match is_optional {
            true => format!("std::optional<{name}>"),
            false => name.into(),
        };
        match ty.required() {
            Value::Scalar { name } if !matches!(name, Scalar::Bool | Scalar::F32 | Scalar::F64) => {
                maybe(&format!("dlpack::Integer<{}>", scalar(*name)))
            }
            Value::Text => format!("const {}&", maybe("std::string")),
            Value::Tensor(tensor) if tensor.access != Access::Own => {
                format!("const {}&", maybe("dlpack::Lent"))
            }
            Value::Handle { name, access } => {
                let constant = if *access == Access::Read {
                    "const "
                } else {
                    ""
                };
                format!(
                    "{constant}{}{}",
                    self.c.free(name),
                    if is_optional { '*' } else { '&' }
                )
            }
            _ => self.result_type(ty),
        }
    }

    fn result_type(&self, ty: &Value) -> String {
        match ty {
            Value::Scalar { name } => scalar(*name),
            Value::Text => "std::string".into(),
            Value::Enum { name } | Value::Handle { name, .. } => self.c.free(name),
            Value::Tensor(_) => "dlpack::Tensor".into(),
            Value::Optional { of } => format!("std::optional<{}>", self.result_type(of)),
            Value::Tuple { items } => {
                let items = items.iter().map(|item| self.result_type(item));
                format!("std::tuple<{}>", joined(items, ", "))
            }
        }
    }

    fn body(&self, function: &Callable) -> String {
        let passed = function.c.parameters.iter().filter_map(|it| match it.role {
            Role::Argument { index: 0 } if function.kind == CallableKind::Method => {
                Some("handle_.get()".into())
            }
            Role::Argument { index } => Some(self.pass(&function.parameters[index])),
            Role::Result if function.c.fields.is_empty() => None,
            Role::Result | Role::Out { .. } => Some("&result".into()),
            Role::Error => None,
        });
        let functions = [self.c.whole_message(), self.c.function_name(function)];
        let passed = functions.into_iter().chain(passed);
        let call = with_list("dlpack::detail::call_library", passed, 2);
        let Some(reading) = &function.c.reading else {
            return format!("{{\n{call};\n}}");
        };
        let mut lines = vec![format!("  {} result", self.c.result_type(function)), call];
        if function.kind == CallableKind::Constructor {
            lines.push("  handle_.reset(result)".into());
        } else {
            // Each pointer gets an owner before anything can throw.
            lines.extend(
                function
                    .c
                    .fields
                    .iter()
                    .filter_map(|it| self.own(it, function)),
            );
            lines.push(match reading {
                Reading::Tuple { items } => with_list(
                    "return std::tuple",
                    items.iter().map(|it| self.read(it, function)),
                    2,
                ),
                _ => format!("  return {}", self.read(reading, function)),
            });
        }
        format!("{{\n{};\n}}", lines.join(";\n"))
    }

    fn pass(&self, argument: &Argument) -> String {
        let value = match argument.ty.required() {
            Value::Tensor(tensor) if tensor.access == Access::Own => {
                format!("std::move({})", self.c.local(argument))
            }
            _ => self.c.local(argument),
        };
        let is_optional =
            matches!(&argument.ty, Value::Optional { of } if !matches!(**of, Value::Handle { .. }));
        let function = if is_optional { "pass_optional" } else { "pass" };
        format!("dlpack::detail::{function}({value}, \"{}\")", argument.name)
    }

    fn own(&self, field: &CField, function: &Callable) -> Option<String> {
        let release = match &field.ty {
            CType::Tensor { .. } => String::new(),
            CType::Text { .. } => format!(", {}", self.c.release_text()),
            CType::Handle { name, .. } => format!(", {}", self.c.release(name)),
            _ => return None,
        };
        let (name, raw) = (&field.name, raw(field, function));
        Some(format!(
            "  auto {name}_ = dlpack::detail::own({raw}{release})"
        ))
    }

    fn read(&self, reading: &Reading, function: &Callable) -> String {
        match reading {
            Reading::Field { index } => {
                let field = &function.c.fields[*index];
                let (owned, raw) = (format!("{}_", field.name), raw(field, function));
                match &field.ty {
                    CType::Enum { name } => format!("static_cast<{}>({raw})", self.c.free(name)),
                    CType::Text { .. } => format!("std::string({owned}.get())"),
                    CType::Tensor { .. } => format!("dlpack::Tensor::from_raw({owned}.release())"),
                    CType::Handle { name, .. } => {
                        format!("{}(std::move({owned}))", self.c.free(name))
                    }
                    _ => raw,
                }
            }
            Reading::Optional { index, of } => {
                let (test, value) = (
                    raw(&function.c.fields[*index], function),
                    self.read(of, function),
                );
                format!("{test} ? std::optional({value}) : std::nullopt")
            }
            Reading::Tuple { items } => {
                format!(
                    "std::tuple({})",
                    joined(items.iter().map(|it| self.read(it, function)), ", ")
                )
            }
        }
    }
}

fn raw(field: &CField, function: &Callable) -> String {
    match function.c.fields.len() {
        1 => "result".into(),
        _ => format!("result.{}", field.name),
    }
}
