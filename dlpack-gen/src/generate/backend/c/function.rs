//! One function of a library, as the templates of the C header and the C++ wrapper see it.

use askama::Template;

use super::doxygen;
use super::literal::number_type;
use super::scope::Scope;
use crate::generate::backend::linked::{c_parameters, compact, tensor_notes};
use crate::model::interface::{
    Callable, Class, Converter, Form, Literal, Passed, Plan, Scalar, Value,
};

#[derive(Clone, Copy)]
pub(super) struct Function<'a> {
    pub(super) c: &'a Scope<'a>,
    pub(super) class: Option<&'a Class>,
    pub(super) callable: &'a Callable,
    pub(super) plan: &'a Plan,
}

/// What each template in `c/converters` says about its kind of type.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The C type of an input, as the library takes it.
    CInput,
    /// The C type of an output.
    COutput,
    /// What the doc of a C parameter adds to its type.
    CNote,
    /// The C statement that releases a given input, if the library cannot be called.
    CDiscard,
    /// The C++ type of an input.
    Parameter,
    /// The C++ value of an optional input or a stream that is left out.
    Absent,
    /// The C++ type of an output.
    Result,
    /// What the doc of a C++ parameter adds to its type.
    Note,
    /// The statement of a `check` or `lend` step.
    Prepare,
    /// The statement of a `give` step.
    Give,
    /// The expression that C gets.
    Pass,
    /// The statement that gives an output an owner. It must not throw.
    Take,
    /// The expression that makes the C++ value of a taken output.
    Read,
}

/// One part of one input or output.
#[derive(Template)]
#[template(path = "c/converters/dispatch.j2", escape = "none")]
struct Spelling<'a> {
    c: &'a Scope<'a>,
    part: Part,
    converter: &'a Converter,
    index: usize,
    /// As the library's messages or its result's struct spell it.
    name: &'a str,
    /// An input's parameter, or an output's place in `result`.
    source: String,
    is_optional: bool,
    is_receiver: bool,
}

impl<'a> Function<'a> {
    pub(super) fn new(c: &'a Scope<'a>, class: Option<&'a Class>, callable: &'a Callable) -> Self {
        let plan = &callable.plan;
        Self {
            c,
            class,
            callable,
            plan,
        }
    }

    pub(super) fn c_name(&self) -> String {
        self.c.function(self.class, self.callable)
    }

    /// Whether the input is text, which C callers pass with no length.
    pub(super) fn is_text(&self, index: &usize) -> bool {
        matches!(self.plan.inputs[*index].converter, Converter::Text { .. })
    }

    pub(super) fn takes_text(&self) -> bool {
        self.plan.inputs.iter().any(|it| self.is_text(&it.index))
    }

    /// The header's function that takes each input as the library does.
    pub(super) fn sized_name(&self) -> String {
        match self.takes_text() {
            true => self.c.sized_function(self.class, self.callable),
            false => self.c_name(),
        }
    }

    pub(super) fn result_struct(&self) -> String {
        self.c.result_struct(self.class, self.callable)
    }

    /// One output needs no struct around it.
    pub(super) fn outputs_type(&self) -> String {
        match self.plan.outputs.len() {
            1 => self.output(&0, Part::COutput),
            _ => self.result_struct(),
        }
    }

    /// Those of the header's function, which has no `result` if there is nothing to put there.
    pub(super) fn header_parameters(&self) -> Vec<&Passed> {
        let all = c_parameters(self.plan).iter();
        all.filter(|it| **it != Passed::Null).collect()
    }

    pub(super) fn input_name(&self, index: &usize) -> String {
        self.c.local(&self.callable.parameters[*index])
    }

    pub(super) fn output_place(&self, index: &usize) -> String {
        match self.plan.outputs.len() {
            1 => "result".into(),
            _ => format!("result.{}", self.plan.outputs[*index].name),
        }
    }

    pub(super) fn input(&self, index: &usize, part: Part) -> String {
        let (input, argument) = (&self.plan.inputs[*index], &self.callable.parameters[*index]);
        compact(&Spelling {
            c: self.c,
            part,
            converter: &input.converter,
            index: *index,
            name: &argument.name,
            source: self.input_name(index),
            is_optional: input.is_optional,
            is_receiver: input.is_receiver,
        })
    }

    pub(super) fn output(&self, index: &usize, part: Part) -> String {
        let output = &self.plan.outputs[*index];
        compact(&Spelling {
            c: self.c,
            part,
            converter: &output.converter,
            index: *index,
            name: &output.name,
            source: self.output_place(index),
            is_optional: false,
            is_receiver: false,
        })
    }

    pub(super) fn c_doc(&self) -> String {
        let mut tags = self.parameter_tags(|index| {
            let argument = &self.callable.parameters[*index];
            let default = argument.default.iter().filter(|it| **it != Literal::None);
            let default = default.map(|it| {
                let literal = self.c.c_literal(&argument.ty, it);
                format!(" The library's default is `{literal}`.")
            });
            self.input(index, Part::CNote) + &String::from_iter(default)
        });
        let mut result = doxygen::inline(&self.callable.returns_doc);
        let is_optional = matches!(self.callable.returns, Some(Value::Optional { .. }));
        if is_optional && self.plan.outputs.len() == 1 {
            result += " Is set to NULL for none.";
        }
        if self
            .callable
            .returns
            .as_ref()
            .is_some_and(Value::is_compound)
        {
            result += &format!(" It goes to `{}`.", self.c.release_result());
        }
        if !result.is_empty() {
            tags.push(format!("@param result {result}"));
        }
        if self.callable.throws.is_some() {
            tags.push(format!(
                "@param thrown May be NULL. Is set to the function's own error, which goes to \
                 `{}`, or else to NULL.",
                self.c.release_result()
            ));
        }
        doxygen::comment(&self.callable.notes, &tags, 0)
    }

    pub(super) fn cpp_doc(&self, indent: usize) -> String {
        let mut tags = self.parameter_tags(|index| self.input(index, Part::Note));
        if !self.callable.returns_doc.is_empty() {
            tags.push(format!(
                "@return {}",
                doxygen::inline(&self.callable.returns_doc)
            ));
        }
        let throws = self.callable.throws.iter();
        tags.extend(throws.map(|it| format!("@throws {}", self.c.escaped(it))));
        doxygen::comment(&self.callable.notes, &tags, indent)
    }

    /// One for each parameter that has a doc, a tensor or a `note`.
    fn parameter_tags(&self, note: impl Fn(&usize) -> String) -> Vec<String> {
        let parameters = self.callable.parameters.iter().enumerate();
        let tags = parameters.filter_map(|(index, it)| {
            let text = [doxygen::inline(&it.doc), tensor_notes(&it.ty), note(&index)].join(" ");
            (!text.trim().is_empty()).then(|| format!("@param {} {text}", self.input_name(&index)))
        });
        tags.collect()
    }
}

fn is_integer(scalar: &Scalar) -> bool {
    !matches!(scalar, Scalar::Bool | Scalar::F32 | Scalar::F64)
}
