//! Arguments and result fields, whose Java comes from the template of their kind of type.

use askama::Template;

use super::items::Callback;
use super::literal::{self, is_huge_size};
use super::names::{self, Names, boxed, component_name, release_of};
use super::number::Number;
use super::tensor::{describe_tensor, extents};
use crate::model::interface::{
    self, Callable, Converter, Form, Input, Member, Output, Scalar, TensorStruct, Value,
};

/// What a kind's template in `converters` says about it.
enum Aspect<'a> {
    /// The Java type that a downcall returns it as.
    Carrier,
    /// Its `ValueLayout` as a field or a C result.
    Layout,
    /// A declaration in the class `Downcall`, if it needs one.
    Constant(Constant<'a>),

    ParameterType(&'a Argument<'a>),
    /// For the `@param` tag.
    ParameterDoc(&'a Argument<'a>),
    /// The `ValueLayout` of its C parameter.
    ParameterLayout(&'a Argument<'a>),
    /// The expression that checks or lends an argument, and gives its C value.
    Prepare(&'a Argument<'a>),
    /// The expression for what `NativeHolds.keep` takes, if this kind of argument can hold others.
    Holder(&'a Argument<'a>),

    ResultType,
    /// For the `@return` tag.
    ResultDoc,
    /// The expression that reads a field, and takes over what it owns. It throws if it refuses the
    /// field, after releasing that.
    Take(&'a Field<'a>),
    /// The expression that turns what was taken into the result's type. It cannot fail.
    Result(&'a Field<'a>),
    /// The name of the method that releases a result, if it has one.
    CloseMethod,
}

struct Constant<'a> {
    name: &'a str,
    /// None for a field.
    argument: Option<&'a Argument<'a>>,
}

#[derive(Template)]
#[template(path = "java/wrapper/converters/dispatch.j2", escape = "none")]
struct Dispatch<'a> {
    names: &'a Names<'a>,
    converter: &'a Converter,
    aspect: Aspect<'a>,
}

fn spell(names: &Names<'_>, converter: &Converter, aspect: Aspect<'_>) -> String {
    trimmed(Dispatch {
        names,
        converter,
        aspect,
    })
}

/// The text of a template that is only a part of a line, or a few lines.
pub(super) fn trimmed(template: impl Template) -> String {
    template.to_string().trim().into()
}

fn unless_empty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

/// One of a plan's inputs.
#[derive(Template)]
#[template(path = "java/wrapper/Argument.java.j2", escape = "none", blocks = ["checked"])]
pub(super) struct Argument<'a> {
    names: &'a Names<'a>,
    function: &'a Callable,
    pub(super) parameter: &'a interface::Argument,
    pub(super) input: &'a Input,
    /// As messages spell it.
    pub(super) name: &'a str,
    pub(super) ty: &'a Value,
    /// The method's parameter.
    pub(super) variable: String,
    /// The variable for its C value.
    pub(super) local: String,
    constant_name: String,
}

impl<'a> Argument<'a> {
    pub(super) fn new(names: &'a Names<'a>, function: &'a Callable, input: &'a Input) -> Self {
        let parameter = &function.parameters[input.index];
        Self {
            names,
            function,
            parameter,
            input,
            name: &parameter.name,
            ty: &parameter.ty,
            variable: names::parameter(&parameter.cased),
            local: names::numbered(names::C_VALUE, input.index),
            constant_name: names::numbered("ARGUMENT_", input.index),
        }
    }

    fn spell(&self, aspect: Aspect<'_>) -> String {
        spell(self.names, &self.input.converter, aspect)
    }

    pub(super) fn java_type(&self) -> String {
        self.spell(Aspect::ParameterType(self))
    }

    pub(super) fn doc(&self) -> String {
        self.spell(Aspect::ParameterDoc(self))
    }

    pub(super) fn layout(&self) -> String {
        self.spell(Aspect::ParameterLayout(self))
    }

    pub(super) fn constant(&self) -> Option<String> {
        unless_empty(self.spell(Aspect::Constant(Constant {
            name: &self.constant_name,
            argument: Some(self),
        })))
    }

    pub(super) fn prepare(&self) -> String {
        self.spell(Aspect::Prepare(self))
    }

    pub(super) fn holder(&self) -> String {
        self.spell(Aspect::Holder(self))
    }

    pub(super) fn is_passed_as_is(&self) -> bool {
        self.prepare() == self.variable
    }

    /// The variable that the downcall gets.
    pub(super) fn c_value(&self) -> &str {
        match self.is_passed_as_is() {
            true => &self.variable,
            false => &self.local,
        }
    }

    /// What an overload passes in its place, if it can be left out.
    pub(super) fn default(&self) -> Option<String> {
        match &self.parameter.default {
            Some(default) => Some(literal::expression(self.names, self.ty, default)),
            None if self.input.is_stream() => Some("0L".into()),
            None => self.input.is_optional.then(|| "null".into()),
        }
    }

    /// The declaration of a callback's interface.
    pub(super) fn interface(&self, method: &str) -> Option<String> {
        let (names, (parameters, result)) = (self.names, self.signature()?);
        let callback = Callback {
            names,
            name: self.interface_name(),
            method,
            parameter: &self.variable,
            parameters: parameters.iter().map(|it| names.cell(&it.cell)).collect(),
            result: result.map(|it| names.cell(&it)),
        };
        Some(callback.to_string())
    }

    fn interface_name(&self) -> &'a str {
        self.names.of_callback(self.function, self.input.index)
    }

    /// A callback's parameters, and the cell of its result.
    fn signature(&self) -> Option<(&'a [Member], Option<usize>)> {
        let Converter::Callback { cell, .. } = self.input.converter else {
            return None;
        };
        match &self.names.interface.cells[cell].form {
            Form::Callback { parameters, result } => Some((parameters, *result)),
            _ => None,
        }
    }

    /// Whether it is a list or a record with tensors, whose arenas the JVM does not see.
    pub(super) fn hides_tensors(&self) -> bool {
        let cells = &self.names.interface.cells;
        matches!(self.input.converter, Converter::Compound { cell, .. } if cells[cell].has_tensors)
    }

    fn takes_any_bits(&self) -> bool {
        is_huge_size(self.ty, self.parameter.default.as_ref())
    }

    /// Whether the wrapper has to refuse null.
    fn is_required(&self) -> bool {
        self.input.is_trusted && !self.input.is_optional
    }
}

/// One of a plan's outputs.
#[derive(Clone, Template)]
#[template(path = "java/wrapper/Field.java.j2", escape = "none", blocks = ["value", "condition"])]
pub(super) struct Field<'a> {
    names: &'a Names<'a>,
    pub(super) output: &'a Output,
    /// The variable for what is taken from it.
    pub(super) local: String,
    constant_name: String,
}

impl<'a> Field<'a> {
    pub(super) fn new(names: &'a Names<'a>, output: &'a Output) -> Self {
        Self {
            names,
            output,
            local: names::numbered(names::TAKEN, output.index),
            constant_name: names::numbered("RESULT_", output.index),
        }
    }

    fn spell(&self, aspect: Aspect<'_>) -> String {
        spell(self.names, &self.output.converter, aspect)
    }

    pub(super) fn java_type(&self) -> String {
        self.spell(Aspect::ResultType)
    }

    pub(super) fn doc(&self) -> String {
        self.spell(Aspect::ResultDoc)
    }

    pub(super) fn carrier(&self) -> String {
        self.spell(Aspect::Carrier)
    }

    pub(super) fn layout(&self) -> String {
        self.spell(Aspect::Layout)
    }

    pub(super) fn constant(&self) -> Option<String> {
        unless_empty(self.spell(Aspect::Constant(Constant {
            name: &self.constant_name,
            argument: None,
        })))
    }

    pub(super) fn take(&self) -> String {
        self.spell(Aspect::Take(self))
    }

    pub(super) fn result(&self) -> String {
        self.spell(Aspect::Result(self))
    }

    pub(super) fn close_method(&self) -> Option<String> {
        unless_empty(self.spell(Aspect::CloseMethod))
    }

    pub(super) fn is_primitive(&self) -> bool {
        names::is_primitive(&self.java_type())
    }

    /// What its variable has if the field is skipped.
    pub(super) fn default_value(&self) -> &'static str {
        match &*self.java_type() {
            "boolean" => "false",
            other if names::is_primitive(other) => "0",
            _ => "null",
        }
    }
}
