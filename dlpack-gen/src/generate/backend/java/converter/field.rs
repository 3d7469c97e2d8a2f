//! What C fills in for a call: its results, and the lengths of its arrays.

use askama::Template;

use super::{Aspect, Constant, spell, unless_empty};
use crate::generate::backend::java::names::{self, Names};
use crate::generate::backend::java::number::Number;
use crate::model::interface::{Callable, Converter, Length, Output, Scalar};

/// One of a plan's outputs.
#[derive(Clone, Template)]
#[template(path = "java/wrapper/Field.java.j2", escape = "none", blocks = ["value", "condition", "parameter"])]
pub(crate) struct Field<'a> {
    names: &'a Names<'a>,
    function: &'a Callable,
    pub(crate) output: &'a Output,
    /// The variable for what is taken from it.
    pub(crate) local: String,
    pub(crate) constant_name: String,
}

impl<'a> Field<'a> {
    pub(crate) fn new(names: &'a Names<'a>, function: &'a Callable, output: &'a Output) -> Self {
        Self {
            names,
            function,
            output,
            local: names::numbered(names::TAKEN, output.index),
            constant_name: names::numbered("RESULT_", output.index),
        }
    }

    fn spell(&self, aspect: Aspect<'_>) -> String {
        spell(self.names, &self.output.converter, aspect)
    }

    pub(crate) fn java_type(&self) -> String {
        self.spell(Aspect::ResultType)
    }

    pub(crate) fn doc(&self) -> String {
        self.spell(Aspect::ResultDoc)
    }

    pub(crate) fn carrier(&self) -> String {
        self.spell(Aspect::Carrier)
    }

    pub(crate) fn layout(&self) -> String {
        self.spell(Aspect::Layout)
    }

    pub(crate) fn constant(&self) -> Option<String> {
        unless_empty(self.spell(Aspect::Constant(Constant {
            name: &self.constant_name,
            argument: None,
        })))
    }

    pub(crate) fn take(&self) -> String {
        self.spell(Aspect::Take(self))
    }

    pub(crate) fn result(&self) -> String {
        self.spell(Aspect::Result(self))
    }

    pub(crate) fn close_method(&self) -> Option<String> {
        unless_empty(self.spell(Aspect::CloseMethod))
    }

    pub(crate) fn number(&self) -> Option<Number> {
        match &self.output.converter {
            Converter::Number { name } => Some(Number::of(name)),
            _ => None,
        }
    }

    /// The `ValueLayout` of a C parameter that gets its value.
    pub(crate) fn parameter_layout(&self) -> String {
        (self.number()).map_or_else(|| self.layout(), |it| it.parameter_layout())
    }

    /// The variable for the memory that its `reserve` step makes.
    pub(crate) fn room(&self) -> String {
        names::numbered(names::ROOM, self.output.index)
    }

    /// What `NativeHolds` knows that memory by. The arguments have the lower numbers.
    pub(crate) fn index_in_holds(&self) -> usize {
        self.function.plan.inputs.len() + self.output.index
    }

    /// The expression for an array's length along one axis.
    pub(crate) fn length(&self, length: &Length) -> String {
        let (names, function) = (self.names, self.function);
        match *length {
            Length::Fixed { count } => format!("{count}L"),
            Length::Input { index } => names::parameter(&function.parameters[index].cased),
            Length::Output { index } => {
                Self::new(names, function, &function.plan.outputs[index]).take()
            }
        }
    }

    pub(crate) fn is_filled(&self) -> bool {
        matches!(&self.output.converter, Converter::Tensor { contract: Some(it), .. } if it.is_filled)
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        matches!(
            self.output.converter,
            Converter::Object {
                is_given: false,
                ..
            }
        )
    }

    /// Whether it is a struct or an array.
    pub(crate) fn is_compound(&self) -> bool {
        matches!(
            self.output.converter,
            Converter::Compound { .. } | Converter::Inline { .. } | Converter::Array(_)
        )
    }

    pub(crate) fn is_primitive(&self) -> bool {
        names::is_primitive(&self.java_type())
    }

    /// What its variable has if the field is skipped.
    pub(crate) fn default_value(&self) -> &'static str {
        match &*self.java_type() {
            "boolean" => "false",
            other if names::is_primitive(other) => "0",
            _ => "null",
        }
    }
}
