//! The part of an interface that a plugin supports.

use crate::base::text::{joined, quoted};
use crate::generate::backend::kinds::{Kind, Kinds, Needs};
use crate::model::interface::{Callable, Cell, Class, Form, Interface, Scalar, Special, Value};

pub(super) struct Subset {
    pub(super) interface: Interface,
    /// The name of each function that is not in it, and the kinds that it lacks.
    pub(super) left_out: Vec<(String, Kinds)>,
}

impl Subset {
    pub(super) fn new(whole: &Interface, supported: &Kinds) -> Self {
        let needs = Needs::new(whole);
        let fits = |needed: Kinds| needed.is_subset(supported);
        let mut left_out = Vec::new();
        let mut keeps = |owner: Option<&Class>, function: &Callable| {
            let mut needed = needs.of_function(function);
            needed.extend(owner.into_iter().flat_map(|it| needs.of_class(it)));
            let lacking = &needed - supported;
            if lacking.is_empty() {
                return true;
            }
            let names = owner.map(|it| &it.name).into_iter().chain([&function.name]);
            left_out.push((joined(names, "."), lacking));
            false
        };

        let mut interface = whole.clone();
        interface.functions.retain(|it| keeps(None, it));
        for (class, original) in interface.classes.iter_mut().zip(&whole.classes) {
            class.functions.retain(|it| keeps(Some(original), it));
            unpair(class);
        }
        interface.classes.retain(|it| fits(needs.of_class(it)));
        interface.enums.retain(|_| supported.contains(&Kind::Enum));
        interface.records.retain(|it| fits(needs.of_cell(it.cell)));
        interface.errors.retain(|it| fits(needs.of_error(it)));
        (interface.constants).retain(|it| fits(Needs::of_type(&it.ty)));
        for cell in &mut interface.cells {
            if !fits(needs.of_cell(cell.index)) {
                *cell = unused_cell(cell.index);
            }
        }
        Self {
            interface,
            left_out,
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        self.left_out.iter().map(|(name, kinds)| {
            let kinds = listed(kinds);
            format!("`{name}` is left out, since the plugin does not support {kinds}")
        })
    }
}

pub(super) fn listed(kinds: &Kinds) -> String {
    joined(kinds.iter().map(|it| quoted(&it.to_string())), " or ")
}

/// The interface with no items at all.
pub(super) fn emptied(whole: &Interface) -> Interface {
    let mut empty = Subset::new(whole, &Kinds::new()).interface;
    empty.functions.clear();
    empty.cells.clear();
    empty
}

/// A class has both `save` and `load`, or neither. So one that is left alone is an ordinary function.
fn unpair(class: &mut Class) {
    if class.special(Special::Save).is_none() || class.special(Special::Load).is_none() {
        for function in &mut class.functions {
            (function.special).take_if(|it| matches!(it, Special::Save | Special::Load));
        }
    }
}

/// Stands in for a cell that is left out, so that the others keep their indices.
fn unused_cell(index: usize) -> Cell {
    let name = format!("left_out_{index}");
    Cell {
        index,
        struct_name: name.clone(),
        name,
        ty: Value::Scalar { name: Scalar::U8 },
        form: Form::Number { name: Scalar::U8 },
        size: 1,
        alignment: 1,
        goes_in: false,
        comes_out: false,
        has_tensors: false,
        has_resources: false,
        has_given: false,
    }
}
