//! What the parts of one method share: its function, its local names and its width.

use super::LINE_WIDTH;
use super::names::{Names, field_name, is_lent, unused};
use crate::model::interface::{Callable, CallableKind, Class, Hold, Holder, Interface, Value};

#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) interface: &'a Interface,
    pub(super) names: &'a Names<'a>,
    pub(super) function: &'a Callable,
    pub(super) class: Option<&'a Class>,
}

impl<'a> Scope<'a> {
    pub(super) fn indent(&self) -> usize {
        if self.class.is_some() { 8 } else { 4 }
    }

    pub(super) fn field(&self, index: usize) -> String {
        match &self.function.c.fields[..] {
            [_] => self.local("result"),
            fields => format!("{}.{}", self.local("result"), field_name(&fields[index])),
        }
    }

    pub(super) fn local(&self, name: &str) -> String {
        let arguments = self.function.arguments();
        unused(name, |name| {
            arguments.iter().any(|it| it.cased.camel == name)
        })
    }

    /// A local that belongs to the parameter at `index`.
    pub(super) fn local_of(&self, index: usize, suffix: &str) -> String {
        let parameter = &self.function.parameters[index];
        self.local(&format!("{}{suffix}", parameter.cased.camel))
    }

    pub(super) fn holds(&self) -> impl Iterator<Item = &'a Hold> + use<'a> {
        self.function.c.plain.iter().flat_map(|it| &it.holds)
    }

    /// Whether an object points to the parameter at `index` after the call.
    pub(super) fn is_held(&self, index: usize) -> bool {
        self.holds().any(|it| it.held == index)
    }

    /// Whether the parameter at `index` takes spans and arrays. A span cannot outlive the call, so
    /// one that is held takes only a `Tensor`.
    pub(super) fn takes_spans(&self, index: usize) -> bool {
        is_lent(&self.function.parameters[index].ty) && !self.is_held(index)
    }

    pub(super) fn parameter_type(&self, index: usize) -> String {
        let ty = &self.function.parameters[index].ty;
        if is_lent(ty) && self.is_held(index) {
            let is_optional = matches!(ty, Value::Optional { .. });
            return self.names.helper("Tensor") + if is_optional { "?" } else { "" };
        }
        self.names.value_type(ty)
    }

    /// Whether it is a constructor whose object holds an argument.
    pub(super) fn constructs_holder(&self) -> bool {
        self.function.kind == CallableKind::Constructor
            && self.holds().any(|it| matches!(it.by, Holder::Field { .. }))
    }

    /// Whether it is a constructor that needs only the handle from its private method.
    pub(super) fn constructs_from_handle(&self) -> bool {
        self.function.kind == CallableKind::Constructor && !self.constructs_holder()
    }

    /// For `depth` levels inside the method: on one line, on two, or with an item on each.
    pub(super) fn list(&self, start: &str, items: &[String], end: &str, depth: usize) -> String {
        let room = LINE_WIDTH - self.indent() - 4 * depth;
        let rest = format!("{}{end}", items.join(", "));
        if start.len() + rest.len() <= room {
            format!("{start}{rest}")
        } else if 4 + rest.len() <= room {
            format!("{start}\n    {rest}")
        } else {
            format!("{start}\n    {}{end}", items.join(",\n    "))
        }
    }
}
