//! One function of a library, as the templates of the Rust wrapper see it.

use askama::Template;

use super::cell::Cells;
use super::spelling::{literal, slice_element, type_name};
use super::{rustdoc, snake};
use crate::generate::backend::linked::{
    cannot_occur, compact, has_callbacks, returned, tensor_notes, tensor_type,
};
use crate::model::interface::{
    Callable, Converter, Form, Output, Passed, Plan, Reading, Report, Step, TensorType,
};

#[derive(Template)]
#[template(path = "rust/function.rs.j2", escape = "none")]
pub(super) struct Function<'a> {
    pub(super) cells: &'a Cells<'a>,
    pub(super) callable: &'a Callable,
    pub(super) plan: &'a Plan,
    pub(super) visibility: &'a str,
    /// How far the caller indents it, which its doc comment leaves room for.
    pub(super) margin: usize,
}

/// What each template in `rust/converters` says about its kind of type.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The C type of an input.
    CInput,
    /// The C type of an output.
    COutput,
    /// The Rust type of an input, without its `Option`.
    Parameter,
    /// The Rust type of an output.
    Result,
    /// What the doc of a parameter adds to its type.
    Note,
    /// The statement of a `check` or `lend` step.
    Prepare,
    /// The statement of a `give` step.
    Give,
    /// The expression that C gets.
    Pass,
    /// The statement of a `take` step.
    Take,
}

/// One part of one input or output.
#[derive(Template)]
#[template(path = "rust/converters/dispatch.j2", escape = "none")]
struct Spelling<'a> {
    cells: &'a Cells<'a>,
    part: Part,
    converter: &'a Converter,
    index: usize,
    /// As the library's messages or its result's struct spell it.
    name: &'a str,
    variable: String,
    is_optional: bool,
    is_receiver: bool,
    tensor: Option<&'a TensorType>,
}

#[derive(Template)]
#[template(path = "rust/result_type.rs.j2", escape = "none")]
struct ResultType<'a> {
    function: &'a Function<'a>,
    reading: &'a Reading,
}

#[derive(Template)]
#[template(path = "rust/result_value.rs.j2", escape = "none")]
struct ResultValue<'a> {
    function: &'a Function<'a>,
    reading: &'a Reading,
    is_in_option: bool,
}

impl Function<'_> {
    pub(super) fn definition(&self) -> String {
        compact(self)
    }

    pub(super) fn input(&self, index: &usize, part: Part) -> String {
        let (input, argument) = (&self.plan.inputs[*index], &self.callable.parameters[*index]);
        compact(&Spelling {
            cells: self.cells,
            part,
            converter: &input.converter,
            index: *index,
            name: &argument.name,
            variable: self.input_name(index),
            is_optional: input.is_optional,
            is_receiver: input.is_receiver,
            tensor: tensor_type(argument),
        })
    }

    pub(super) fn output(&self, index: &usize, part: Part) -> String {
        let output = self.output_at(index);
        compact(&Spelling {
            cells: self.cells,
            part,
            converter: &output.converter,
            index: *index,
            name: &output.name,
            variable: self.output_name(index),
            is_optional: false,
            is_receiver: false,
            tensor: None,
        })
    }

    fn output_at(&self, index: &usize) -> &Output {
        &self.plan.outputs[*index]
    }

    fn input_name(&self, index: &usize) -> String {
        snake(&self.callable.parameters[*index].cased)
    }

    /// The underscore keeps it apart from the parameters.
    fn output_name(&self, index: &usize) -> String {
        self.output_at(index).name.clone() + "_"
    }

    fn doc_comment(&self) -> String {
        let Callable {
            notes,
            parameters,
            returns_doc,
            ..
        } = self.callable;
        let mut more = Vec::from_iter((0..parameters.len()).map(|it| self.parameter_doc(&it)));
        if !returns_doc.is_empty() {
            more.push(format!("Returns: {}", rustdoc::inline(returns_doc)));
        }
        let attributes = rustdoc::attributes_with(notes, &more, self.margin);
        let lines = attributes.split_inclusive('\n');
        lines.map(str::trim_start).collect()
    }

    /// A paragraph, or nothing.
    fn parameter_doc(&self, index: &usize) -> String {
        let argument = &self.callable.parameters[*index];
        let mut parts = vec![
            rustdoc::inline(&argument.doc),
            self.input(index, Part::Note),
        ];
        if tensor_type(argument).and_then(slice_element).is_none() {
            parts.push(rustdoc::escaped(&tensor_notes(&argument.ty)));
        }
        parts.extend(argument.default.iter().map(|it| {
            let value = rustdoc::escaped(&literal(&argument.ty, it, false));
            format!("The library's default is {value}.")
        }));
        match parts.join(" ").trim() {
            "" => String::new(),
            text => format!("`{}`: {text}", self.input_name(index)),
        }
    }

    fn result_type(&self) -> String {
        match returned(self.plan) {
            Some(reading) => self.type_of(reading),
            None => "()".into(),
        }
    }

    fn type_of(&self, reading: &Reading) -> String {
        compact(&ResultType {
            function: self,
            reading,
        })
    }

    fn value_of(&self, reading: &Reading, is_in_option: bool) -> String {
        compact(&ResultValue {
            function: self,
            reading,
            is_in_option,
        })
    }
}

impl Spelling<'_> {
    /// The Rust type of the elements, if this is a tensor that can be a slice.
    fn slice_element(&self) -> Option<String> {
        slice_element(self.tensor?)
    }
}
