//! The code that makes a plain function's objects hold its arguments.

use super::syntax::Code;
use crate::model::interface::{Callable, Hold, Holder};

fn holds(function: &Callable) -> impl Iterator<Item = &Hold> {
    function.c.plain.iter().flat_map(|plain| &plain.holds)
}

/// Whether the parameter at `index` is held after the call, or holds another.
pub(super) fn involves(function: &Callable, index: usize) -> bool {
    holds(function).any(|hold| hold.held == index || hold.by == Holder::Argument { index })
}

/// The statements that make arguments hold others.
pub(super) fn by_arguments(function: &Callable) -> impl Iterator<Item = Code> {
    holds(function).filter_map(|hold| match hold.by {
        Holder::Argument { index } => {
            let indices = [index, hold.held].map(|it| it.to_string());
            Some(Code::call("call.holds().byArgument", indices))
        }
        Holder::Field { .. } => None,
    })
}

/// Wraps `taken`, the handle or tensor from the field at `index`, so that it holds its arguments.
pub(super) fn by_field(function: &Callable, index: usize, taken: Code) -> Code {
    let own = holds(function).filter(|hold| hold.by == Holder::Field { index });
    let held = Vec::from_iter(own.map(|hold| Code::from(hold.held.to_string())));
    match held.is_empty() {
        true => taken,
        false => Code::call("call.holds().byResult", [taken].into_iter().chain(held)),
    }
}
