//! What the C, C++ and Rust wrappers share. They link to a library that was built with `#[export]`.

use std::fmt::Display;

use crate::base::text::joined;
use crate::model::interface::{
    Access, Argument, Cell, Converter, Form, Interface, Passed, Plan, Reading, Step, TensorType,
    Value,
};

/// What decides the type that a cell has in C++ or Rust, where a value either owns or borrows.
#[derive(Clone, Copy, Default)]
pub(super) struct Holding {
    /// Whether it is in something that has to own its tensors: a result, or what a callback returns.
    /// A record has one definition, so its fields then own them in an argument too.
    pub(super) is_owning: bool,
    /// Whether, as an argument, it refers to a tensor or an object that it does not own.
    pub(super) borrows: bool,
    /// Whether the function may change such a tensor or object.
    pub(super) is_changed: bool,
    /// Whether it owns an object.
    pub(super) has_objects: bool,
}

/// One for each of the interface's cells.
pub(super) fn holdings(interface: &Interface) -> Vec<Holding> {
    let mut all = vec![Holding::default(); interface.cells.len()];
    for cell in interface.cells.iter().rev() {
        all[cell.index].is_owning |= cell.comes_out;
        if all[cell.index].is_owning || matches!(cell.form, Form::Callback { .. }) {
            (inside(interface, cell).into_iter()).for_each(|it| all[it].is_owning = true);
        }
    }
    for cell in &interface.cells {
        let mut holding = all[cell.index];
        if let Form::Tensor(TensorType { access, .. }) | Form::Object { access, .. } = cell.form {
            holding.borrows = access != Access::Own;
            holding.is_changed = access == Access::Write;
            holding.has_objects = access == Access::Own && !cell.has_tensors;
        }
        for inner in inside(interface, cell) {
            holding.borrows |= all[inner].borrows;
            holding.is_changed |= all[inner].is_changed;
            holding.has_objects |= all[inner].has_objects;
        }
        holding.borrows &= !(holding.is_owning && matches!(cell.form, Form::Record { .. }));
        all[cell.index] = holding;
    }
    all
}

/// The cells that are directly inside one.
fn inside(interface: &Interface, cell: &Cell) -> Vec<usize> {
    match &cell.form {
        Form::Number { .. } | Form::Enum { .. } | Form::Text | Form::Path | Form::Blob => vec![],
        Form::Tensor(_) | Form::View(_) | Form::Object { .. } => vec![],
        Form::CString | Form::Chars { .. } | Form::PlainTensor(_) => vec![],
        Form::Address | Form::Device | Form::DataType => vec![],
        Form::Optional { of, .. } | Form::List { of } | Form::Array { of, .. } => vec![*of],
        Form::Tuple { items } => items.iter().map(|it| it.cell).collect(),
        Form::Record { name } => {
            let fields = &interface.record(name).fields;
            fields.iter().map(|it| it.member.cell).collect()
        }
        Form::Callback { parameters, result } => {
            parameters.iter().map(|it| it.cell).chain(*result).collect()
        }
    }
}

/// For a doc: what each tensor in a value must be. Those in a record are left to its fields.
pub(super) fn tensor_notes(ty: &Value) -> String {
    fn collect(ty: &mut Value, notes: &mut Vec<String>) {
        match ty {
            Value::Tensor(tensor) | Value::View { of: tensor } => notes.push(tensor.to_string()),
            _ => ty.parts_mut().into_iter().for_each(|it| collect(it, notes)),
        }
    }

    let mut notes = Vec::new();
    collect(&mut ty.clone(), &mut notes);
    if !notes.is_empty() && !matches!(ty.required(), Value::Tensor(_)) {
        notes.insert(0, "In it:".into());
    }
    notes.join(" ")
}

pub(super) fn has_callbacks(plan: &Plan) -> bool {
    (plan.inputs.iter()).any(|it| matches!(it.converter, Converter::Callback { .. }))
}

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
