//! The C arrays of an interface file: their items, their lengths and the room for them.

use super::converter::InputPart;
use super::names::Names;
use super::scope::Scope;
use crate::model::interface::{
    Converter, Elements, Form, Input, Length, Output, Passed, Step, Value,
};

impl Names<'_> {
    /// The blittable type of one item of an array that comes out.
    pub(super) fn item_type(&self, elements: &Elements) -> askama::Result<String> {
        match elements {
            Elements::Numbers { dtype } => {
                Ok(self.of_dtype(dtype).expect("C# has each of C's numbers"))
            }
            Elements::Bytes | Elements::Text { .. } => Ok("byte".into()),
            Elements::List { cell } => self.c_type_outside(self.item_cell(cell)),
        }
    }

    pub(super) fn item_reader(&self, list: &usize) -> String {
        self.reader(self.item_cell(list))
    }

    fn item_cell(&self, list: &usize) -> &usize {
        let Form::List { of } = &self.interface.cells[*list].form else {
            unreachable!("an array's items have a list's cell");
        };
        of
    }
}

impl Scope<'_> {
    /// Whether the library gets the elements of a tensor whose dtype it does not know.
    pub(super) fn is_buffer(&self, input: &Input) -> bool {
        let elements = Passed::Elements { index: input.index };
        let passes_elements =
            |it: &Step| matches!(it, Step::Call { arguments, .. } if arguments.contains(&elements));
        matches!(self.value(input), Value::Tensor(it) if it.dtype.is_none())
            && self.steps().iter().any(passes_elements)
    }

    pub(super) fn is_reserved(&self, output: &Output) -> bool {
        let output = output.index;
        self.steps().contains(&Step::Reserve { output })
    }

    /// The expressions of a shape, between commas.
    pub(super) fn lengths(&self, lengths: &[Length]) -> askama::Result<String> {
        let spell = |length: &Length| match *length {
            Length::Fixed { count } => Ok(count.to_string()),
            Length::Input { index } => self.input(&self.inputs()[index], InputPart::Pass),
            Length::Output { index } => Ok(self.field(&self.outputs()[index])),
        };
        let all: Vec<_> = lengths.iter().map(spell).collect::<askama::Result<_>>()?;
        Ok(all.join(", "))
    }

    /// The names of the arguments that a shape comes from before the call.
    pub(super) fn length_sources(&self, lengths: &[Length]) -> Vec<&str> {
        let source_of = |wanted: usize| {
            self.steps().iter().find_map(|step| match step {
                Step::Store { input, output } if *output == wanted => Some(*input),
                Step::Measure(it) if it.output == wanted => it.of.first().map(|it| it.input()),
                _ => None,
            })
        };
        let inputs = lengths.iter().filter_map(|length| match *length {
            Length::Fixed { .. } => None,
            Length::Input { index } => Some(index),
            Length::Output { index } => source_of(index),
        });
        inputs.map(|it| self.label(&self.inputs()[it])).collect()
    }
}

/// An array that goes in is otherwise text or a list.
pub(super) fn is_tensor(input: &Input) -> bool {
    matches!(input.converter, Converter::Tensor { .. })
}

pub(super) fn is_signed(length: &Output) -> bool {
    matches!(length.converter, Converter::Number { name } if name.is_signed_integer())
}
