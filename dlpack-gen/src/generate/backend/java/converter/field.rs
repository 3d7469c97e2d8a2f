//! What C fills in for a call: its results, and the lengths of its arrays.

use askama::Template;

use super::{Aspect, Constant, spell, unless_empty};
use crate::generate::backend::java::names::{self, Names};
use crate::generate::backend::java::number::Number;
use crate::model::interface::{Callable, Converter, Length, Output, Scalar};

/// One of a plan's outputs.
#[derive(Clone, Template)]
#[template(path = "java/wrapper/Field.java.j2", escape = "none", blocks = ["value", "condition", "parameter"])]
pub(in crate::generate::backend::java) struct Field<'a> {
    names: &'a Names<'a>,
    function: &'a Callable,
    pub(in crate::generate::backend::java) output: &'a Output,
    /// The variable for what is taken from it.
    pub(in crate::generate::backend::java) local: String,
    pub(in crate::generate::backend::java) constant_name: String,
}

impl<'a> Field<'a> {
    pub(in crate::generate::backend::java) fn new(
        names: &'a Names<'a>,
        function: &'a Callable,
        output: &'a Output,
    ) -> Self {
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

    pub(in crate::generate::backend::java) fn java_type(&self) -> String {
        self.spell(Aspect::ResultType)
    }

    pub(in crate::generate::backend::java) fn doc(&self) -> String {
        self.spell(Aspect::ResultDoc)
    }

    pub(in crate::generate::backend::java) fn carrier(&self) -> String {
        self.spell(Aspect::Carrier)
    }

    pub(in crate::generate::backend::java) fn layout(&self) -> String {
        self.spell(Aspect::Layout)
    }

    pub(in crate::generate::backend::java) fn constant(&self) -> Option<String> {
        unless_empty(self.spell(Aspect::Constant(Constant {
            name: &self.constant_name,
            argument: None,
        })))
    }

    pub(in crate::generate::backend::java) fn take(&self) -> String {
        self.spell(Aspect::Take(self))
    }

    pub(in crate::generate::backend::java) fn result(&self) -> String {
        self.spell(Aspect::Result(self))
    }

    pub(in crate::generate::backend::java) fn close_method(&self) -> Option<String> {
        unless_empty(self.spell(Aspect::CloseMethod))
    }

    pub(in crate::generate::backend::java) fn number(&self) -> Option<Number> {
        match &self.output.converter {
            Converter::Number { name } => Some(Number::of(name)),
            _ => None,
        }
    }

    /// The `ValueLayout` of a C parameter that gets its value.
    pub(in crate::generate::backend::java) fn parameter_layout(&self) -> String {
        (self.number()).map_or_else(|| self.layout(), |it| it.parameter_layout())
    }

    /// The variable for the memory that its `reserve` step makes.
    pub(in crate::generate::backend::java) fn room(&self) -> String {
        names::numbered(names::ROOM, self.output.index)
    }

    /// What `NativeHolds` knows that memory by. The arguments have the lower numbers.
    pub(in crate::generate::backend::java) fn index_in_holds(&self) -> usize {
        self.function.plan.inputs.len() + self.output.index
    }

    /// The expression for an array's length along one axis.
    pub(in crate::generate::backend::java) fn length(&self, length: &Length) -> String {
        let (names, function) = (self.names, self.function);
        match *length {
            Length::Fixed { count } => format!("{count}L"),
            Length::Input { index } => names::parameter(&function.parameters[index].cased),
            Length::Output { index } => {
                Self::new(names, function, &function.plan.outputs[index]).take()
            }
        }
    }

    pub(in crate::generate::backend::java) fn is_filled(&self) -> bool {
        matches!(&self.output.converter, Converter::Tensor { contract: Some(it), .. } if it.is_filled)
    }

    pub(in crate::generate::backend::java) fn is_borrowed(&self) -> bool {
        matches!(
            self.output.converter,
            Converter::Object {
                is_given: false,
                ..
            }
        )
    }

    /// Whether it is a struct or an array.
    pub(in crate::generate::backend::java) fn is_compound(&self) -> bool {
        matches!(
            self.output.converter,
            Converter::Compound { .. } | Converter::Inline { .. } | Converter::Array(_)
        )
    }

    pub(in crate::generate::backend::java) fn is_primitive(&self) -> bool {
        names::is_primitive(&self.java_type())
    }

    /// What its variable has if the field is skipped.
    pub(in crate::generate::backend::java) fn default_value(&self) -> &'static str {
        match &*self.java_type() {
            "boolean" => "false",
            other if names::is_primitive(other) => "0",
            _ => "null",
        }
    }
}
