//! One function of a library, as the templates of the C header and the C++ wrapper see it.

use askama::Template;

use super::scope::Scope;
use crate::generate::backend::linked::{c_parameters, compact, tensor_type};
use crate::model::interface::{
    Callable, Class, Converter, Passed, Plan, Scalar, TensorType, Value,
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
    /// The C type of an input.
    CInput,
    /// The C type of an output.
    COutput,
    /// What the doc of a C parameter adds to its type.
    CNote,
    /// The C statement that releases a given input, if the library cannot be called.
    CDiscard,
    /// The C++ type of an input.
    Parameter,
    /// The default of a C++ parameter, if it can be left out.
    Default,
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
    tensor: Option<&'a TensorType>,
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
            tensor: tensor_type(argument),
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
            tensor: None,
        })
    }

    pub(super) fn c_doc(&self) -> String {
        let mut doc = self.doc(Part::CNote);
        let is_optional = matches!(self.callable.returns, Some(Value::Optional { .. }));
        if is_optional && self.plan.outputs.len() == 1 {
            doc += "\n@param result Is set to NULL for none.";
        }
        doc.trim().into()
    }

    /// The function's doc, and the `note` of each parameter that has one.
    pub(super) fn doc(&self, note: Part) -> String {
        let mut doc = self.callable.doc.clone() + "\n";
        for input in &self.plan.inputs {
            let note = self.input(&input.index, note);
            if !note.is_empty() {
                doc += &format!("\n@param {} {note}", self.input_name(&input.index));
            }
        }
        doc.trim().into()
    }
}

fn number_type(scalar: &Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "int8_t",
        Scalar::I16 => "int16_t",
        Scalar::I32 => "int32_t",
        Scalar::I64 => "int64_t",
        Scalar::Isize => "ptrdiff_t",
        Scalar::U8 => "uint8_t",
        Scalar::U16 => "uint16_t",
        Scalar::U32 => "uint32_t",
        Scalar::U64 => "uint64_t",
        Scalar::Usize => "size_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

fn is_integer(scalar: &Scalar) -> bool {
    !matches!(scalar, Scalar::Bool | Scalar::F32 | Scalar::F64)
}
