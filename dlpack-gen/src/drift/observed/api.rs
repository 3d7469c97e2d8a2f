//! What a library's header declares for one target, to compare with an interface file.

use std::collections::HashMap;

use super::ty::Ty;
use crate::base::source::Place;

#[derive(Default)]
pub(crate) struct Api {
    /// Those that were asked for and found.
    pub(crate) functions: HashMap<String, Prototype>,
    /// Their names, in the header's order.
    pub(crate) function_order: Vec<String>,
    /// What each type's name means.
    pub(crate) types: HashMap<String, Ty>,
    /// The structs that have a definition, by the name that their type has.
    pub(crate) structs: HashMap<String, Aggregate>,
    /// Enumerators and integer macros, in the header's order.
    pub(crate) values: Vec<Enumerator>,
    /// Those of the target.
    pub(crate) pointer_size: u64,
    pub(crate) int64_align: u64,
}

pub(crate) struct Prototype {
    pub(crate) parameters: Vec<Slot>,
    /// It has the function's name and place.
    pub(crate) returns: Slot,
    /// What makes it other than a plain C function, such as `variadic` or `stdcall`.
    pub(crate) oddity: Option<String>,
    /// Whether it is in a header that the user named, and not in one that such a header includes.
    pub(crate) is_direct: bool,
}

pub(crate) struct Aggregate {
    pub(crate) place: Place,
    /// Each with its offset.
    pub(crate) fields: Vec<(Slot, Option<u64>)>,
    pub(crate) size: Option<u64>,
    pub(crate) align: Option<u64>,
}

/// A parameter, a result or a field.
#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) ty: Ty,
    /// The type's name that the header writes before any `*`, unless that is built in.
    pub(crate) spelling: Option<String>,
}

pub(crate) struct Enumerator {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) value: i64,
    /// Its enum, unless it is a plain integer.
    pub(crate) of: Option<Ty>,
}

impl Api {
    /// What a handle points to, from the name of that or of a typedef of the pointer.
    pub(crate) fn pointee(&self, name: &str) -> Option<&Ty> {
        match self.types.get(name) {
            Some(Ty::Pointer { to, .. }) => Some(to),
            None if name == "void" => Some(&Ty::Void),
            other => other,
        }
    }

    pub(crate) fn aggregate(&self, ty: &Ty) -> Option<&Aggregate> {
        match ty {
            Ty::Struct { written, .. } => self.structs.get(written),
            _ => None,
        }
    }

    /// Whether each of its pointers is `*mut`, outermost first, and what they lead to.
    pub(crate) fn peel(mut ty: &Ty) -> (Vec<bool>, &Ty) {
        let mut pointers = Vec::new();
        while let Ty::Pointer { to, mutable } = ty {
            pointers.push(*mutable != Some(false));
            ty = to;
        }
        (pointers, ty)
    }
}
