//! The converters, whose Java comes from the template of their kind of type, and the arguments of a call.

mod field;

use askama::Template;

pub(super) use self::field::Field;
use super::callback::{Body, Upcall};
use super::items::Callback;
use super::literal::{self, is_huge_size};
use super::names::{self, Names, boxed, release_of};
use super::number::Number;
use super::tensor::{CheckedArgument, Contract, FlatMemory, Overload, describe_tensor};
use super::trimmed;
use crate::model::interface::{
    self, Callable, CallbackSignature, Converter, Elements, Extent, Form, Input, PlainTensor,
    Scalar, Step, Value,
};

/// What a kind's template in `converters` says about it.
pub(super) enum Aspect<'a> {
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

pub(super) struct Constant<'a> {
    pub(super) name: &'a str,
    /// None for a field.
    pub(super) argument: Option<&'a Argument<'a>>,
}

impl Constant<'_> {
    fn of_tensor<'s>(&'s self, contract: &'s PlainTensor) -> Contract<'s> {
        Contract {
            constant: self.name,
            contract,
            argument: self.argument.map(|it| CheckedArgument {
                name: it.name,
                is_optional: it.input.is_optional,
            }),
        }
    }
}

#[derive(Template)]
#[template(path = "java/wrapper/converters/dispatch.j2", escape = "none")]
struct Dispatch<'a> {
    names: &'a Names<'a>,
    converter: &'a Converter,
    aspect: Aspect<'a>,
}

pub(super) fn spell(names: &Names<'_>, converter: &Converter, aspect: Aspect<'_>) -> String {
    trimmed(Dispatch {
        names,
        converter,
        aspect,
    })
}

pub(super) fn unless_empty(text: String) -> Option<String> {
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
    pub(super) constant_name: String,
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

    /// Its `ValueLayout` in memory, where a byte is not widened.
    pub(super) fn stored_layout(&self) -> String {
        self.spell(Aspect::Layout)
    }

    pub(super) fn is_widened_byte(&self) -> bool {
        self.layout() == Number::of(&Scalar::U8).parameter_layout()
    }

    pub(super) fn is_tensor(&self) -> bool {
        matches!(self.input.converter, Converter::Tensor { .. })
    }

    pub(super) fn is_inline(&self) -> bool {
        matches!(self.input.converter, Converter::Inline { .. })
    }

    /// What that overload takes in its place, if anything.
    pub(super) fn flat_memory(&self, overload: Overload) -> Option<FlatMemory<'a>> {
        overload.memory_for(self.ty, self.is_measured_in_bytes())
    }

    pub(super) fn is_measured_in_bytes(&self) -> bool {
        let input = self.input.index;
        let mut steps = self.function.plan.steps.iter();
        steps.any(|it| matches!(it, Step::Measure(it) if it.of.contains(&Extent::Bytes { input })))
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
        let Body {
            names,
            parameters,
            result,
        } = self.callback_body()?;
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

    pub(super) fn interface_name(&self) -> &'a str {
        self.names.of_callback(self.function, self.input.index)
    }

    fn upcall(&self, body: &Body<'_>, signature: &CallbackSignature) -> String {
        let upcall = Upcall {
            constant: &self.constant_name,
            interface_name: self.interface_name(),
            argument: self.name,
            signature,
            body,
        };
        upcall.to_string()
    }

    fn callback_body(&self) -> Option<Body<'a>> {
        let Converter::Callback { cell, .. } = self.input.converter else {
            return None;
        };
        match &self.names.interface.cells[cell].form {
            Form::Callback { parameters, result } => Some(Body {
                names: self.names,
                parameters,
                result: *result,
            }),
            _ => None,
        }
    }

    /// That of a list or a record.
    fn cell(&self) -> Option<usize> {
        match self.input.converter {
            Converter::Compound { cell, .. } | Converter::Inline { cell, .. } => Some(cell),
            _ => None,
        }
    }

    /// Whether it is a list or a record with tensors or addresses, whose arenas the JVM does not see.
    pub(super) fn hides_arenas(&self) -> bool {
        self.cell()
            .is_some_and(|it| self.names.cells_with_arenas[it])
    }

    /// Whether it is an object, or a list or a record that may have any.
    pub(super) fn has_objects(&self) -> bool {
        let cells = &self.names.interface.cells;
        matches!(self.input.converter, Converter::Object { .. })
            || self.cell().is_some_and(|it| cells[it].has_resources)
    }

    fn takes_any_bits(&self) -> bool {
        is_huge_size(self.ty, self.parameter.default.as_ref())
    }

    /// Whether the wrapper has to refuse null.
    fn is_required(&self) -> bool {
        self.input.is_trusted && !self.input.is_optional
    }
}
