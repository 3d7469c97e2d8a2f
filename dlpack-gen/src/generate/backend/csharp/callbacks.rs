//! The C functions that stand for the callbacks of an interface file.

use std::collections::HashMap;

use crate::model::interface::{CallbackParameter, CallbackSignature, Converter, Interface};

/// The C signatures of each callback's cell. Callbacks that look alike to callers may differ in C.
pub(super) type Signatures<'a> = HashMap<usize, Vec<&'a CallbackSignature>>;

pub(super) fn signatures(interface: &Interface) -> Signatures<'_> {
    let mut all = Signatures::new();
    for input in interface.callables().flat_map(|it| &it.plan.inputs) {
        if let Converter::Callback {
            cell,
            signature: Some(signature),
        } = &input.converter
        {
            let known = all.entry(*cell).or_default();
            if !known.contains(&signature) {
                known.push(signature);
            }
        }
    }
    all
}

/// What the C function calls a parameter.
pub(super) fn raw_name(parameter: &CallbackParameter) -> String {
    match parameter {
        CallbackParameter::Context => "context".into(),
        CallbackParameter::Value { member }
        | CallbackParameter::Pointer { member }
        | CallbackParameter::Items { member } => format!("raw{member}"),
        CallbackParameter::Length { member, .. } => format!("length{member}"),
    }
}
