//! What the C, C++ and Rust wrappers share. They link to a library that was built with `#[export]`.

use std::fmt::Display;

use crate::base::text::joined;
use crate::model::interface::{Argument, Passed, Plan, Reading, Step, TensorType, Value};

/// Renders a template without its blank lines, so that each tag can have a line of its own.
pub(super) fn compact(template: &impl Display) -> String {
    let text = template.to_string();
    joined(text.lines().filter(|line| !line.trim().is_empty()), "\n")
}

/// What a template calls for a part of a plan that only interface files have.
pub(super) fn cannot_occur() -> &'static str {
    unreachable!("the C, C++ and Rust back ends wrap no interface file")
}

/// What each of the C function's parameters gets.
pub(super) fn c_parameters(plan: &Plan) -> &[Passed] {
    for step in &plan.steps {
        if let Step::Call { arguments, .. } = step {
            return arguments;
        }
    }
    unreachable!("each plan has a call")
}

/// How the function's result is put together, if it has one.
pub(super) fn returned(plan: &Plan) -> Option<&Reading> {
    let Step::Return { reading } = plan.steps.last()? else {
        return None;
    };
    Some(reading)
}

/// The dtype, shape and memory that an argument must have, if it is a tensor.
pub(super) fn tensor_type(argument: &Argument) -> Option<&TensorType> {
    let Value::Tensor(tensor) = argument.ty.required() else {
        return None;
    };
    Some(tensor)
}
