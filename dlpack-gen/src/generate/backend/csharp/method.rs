//! One function of a library as a C# method: its docs and its declaration.

use askama::Template;

use super::converter::InputPart;
use super::docs::{self, Comment};
use super::names::{is_accessor, symbol_of};
use super::parameters::{Omitted, Parameter, Parameters};
use super::scope::Scope;
use crate::model::interface::{CallableKind, Input, Literal, Special, Value};

/// It is rendered without its margin.
#[derive(Template)]
#[template(path = "csharp/wrapper/Method.cs.j2", escape = "none")]
pub(super) struct Method<'a> {
    pub(super) scope: Scope<'a>,
}

impl Method<'_> {
    fn documentation(&self) -> askama::Result<String> {
        let Scope {
            names, function, ..
        } = self.scope;
        let fallback = match is_accessor(function) {
            true => format!("The field `{}`.", function.name),
            false => format!("Calls `{}`.", symbol_of(function)),
        };
        let mut comment = Comment::of(&function.notes, &fallback);

        let arguments = self.scope.arguments();
        let notes = arguments.iter().map(|it| self.parameter_doc(it));
        let notes: Vec<_> = notes.collect::<askama::Result<_>>()?;
        // The compiler wants an element for every parameter or for none.
        if notes.iter().any(|it| !it.is_empty()) {
            for (input, note) in arguments.iter().zip(notes) {
                comment.add_parameter(self.scope.camel(input), &note);
            }
        }
        if !function.returns_doc.is_empty() {
            comment.add_returns(&function.returns_doc);
        }
        if let Some(error) = &function.throws {
            comment.add_exception(&names.type_reference(error));
        }
        comment.with_attributes(names, &function.notes)
    }

    /// What the author says, and then what the type leaves unsaid.
    fn parameter_doc(&self, input: &Input) -> askama::Result<String> {
        let written = docs::inline(&self.scope.parameter(input).doc);
        let added = docs::of_plain(&self.scope.input(input, InputPart::Doc)?);
        Ok([written, added].join(" ").trim().into())
    }

    fn parameters(&self, has_defaults: bool) -> askama::Result<String> {
        let scope = self.scope;
        let parameter = |input: &Input| {
            let declared = scope.parameter(input);
            let omitted = match &declared.default {
                _ if !has_defaults => Omitted::Never,
                Some(default) if *default != Literal::None => {
                    Omitted::of(scope.names, &declared.ty, default)
                }
                _ if scope.may_omit(input) => {
                    Omitted::Absent(scope.input(input, InputPart::Absent)?)
                }
                _ => Omitted::Never,
            };
            Ok(Parameter {
                ty: scope.input(input, InputPart::Type)?,
                name: scope.name(input),
                omitted,
            })
        };
        let all = scope.arguments().into_iter().map(parameter);
        Parameters::new(scope.names, all.collect::<askama::Result<_>>()?).render()
    }

    fn is_property(&self) -> bool {
        let is_property = match self.scope.function.special {
            Some(Special::Property | Special::Len) => true,
            Some(Special::Display | Special::Save | Special::Load | Special::Setter) | None => {
                false
            }
        };
        is_property && !self.overrides_to_string()
    }

    fn overrides_to_string(&self) -> bool {
        let function = self.scope.function;
        function.cased.pascal == "ToString"
            && !is_accessor(function)
            && function.arguments().is_empty()
            && function.returns == Some(Value::Text)
    }
}
