//! The keys that a draft leaves open, because a header cannot answer them.

use super::types::{Kind, Spelled};
use crate::model::interface::TensorStruct;
use crate::spec::interface::conventions::Group;

/// A parameter or a result, among the others of its function.
pub(super) struct Value<'a> {
    pub(super) ty: &'a Spelled,
    pub(super) is_result: bool,
}

impl Value<'_> {
    pub(super) fn questions(&self, others: &[&Self]) -> Vec<&'static str> {
        let (kind, depth) = (self.ty.kind, self.ty.depth());
        let is_out = !self.is_result && self.ty.is_mutable() && (depth > 0 || kind == Kind::Char);
        let is_returned = self.is_result || self.may_be_returned();
        let is_tensor_argument = matches!(kind, Kind::Tensor(_)) && !is_returned;
        let lacks_flags = kind == Kind::Tensor(TensorStruct::Legacy);
        let keys = [
            ("out", is_out),
            ("array", self.may_be_array(others)),
            ("ownership", self.has_owner()),
            ("access", is_tensor_argument || lacks_flags),
            ("dtype", is_tensor_argument),
            ("shape", is_tensor_argument),
            ("device", is_tensor_argument),
            ("contiguous", is_tensor_argument),
            (
                "kept_by",
                kind == Kind::Callback || others.iter().any(|it| it.may_keep(self)),
            ),
        ];
        keys.iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    /// The table of the conventions that will reach it.
    pub(super) fn group(&self, others: &[&Self]) -> Option<Group> {
        match (self.ty.kind, self.ty.depth()) {
            _ if self.is_result => None,
            (Kind::Tensor(form), 0) => Some(Group::Tensors {
                has_deleter: form != TensorStruct::Borrowed,
            }),
            (Kind::Handle { .. }, 0) => Some(Group::Handles),
            (Kind::Char, 0) => Some(Group::Strings),
            (Kind::Struct, _) => None,
            (_, 1) if self.ty.is_mutable() && !has_integer(others) => Some(Group::OutPointers {
                has_owner: self.has_owner(),
            }),
            _ => None,
        }
    }

    fn may_be_returned(&self) -> bool {
        self.ty.is_mutable() && self.ty.depth() > 0
    }

    /// A pointer to a number may have a length that the library fixes. One to anything else is taken for
    /// one value, unless an integer could be its length or the function stores there.
    fn may_be_array(&self, others: &[&Self]) -> bool {
        match (self.ty.kind, self.ty.depth()) {
            (Kind::Void, 0) if !self.is_result => true,
            (Kind::Char, 0) if !self.is_result && self.ty.is_mutable() => true,
            (Kind::Char | Kind::Void | Kind::Tensor(_), 0) | (Kind::Struct, 1) => {
                has_integer(others)
            }
            (_, depth) => depth > 0,
        }
    }

    fn has_owner(&self) -> bool {
        let stored_depth = match (self.is_result, self.may_be_returned()) {
            (true, _) => Some(self.ty.depth()),
            (false, true) => Some(self.ty.depth() - 1),
            (false, false) => None,
        };
        match (self.ty.kind, stored_depth) {
            (Kind::Handle { .. }, _) | (_, Some(1..)) | (Kind::Char, Some(0)) => true,
            (Kind::Tensor(form), _) => {
                form != TensorStruct::Borrowed && (stored_depth.is_some() || self.ty.depth() == 0)
            }
            _ => false,
        }
    }

    /// Whether this may point to `argument` after the call, without holding it by default.
    fn may_keep(&self, argument: &Self) -> bool {
        let is_handle = matches!(argument.ty.kind, Kind::Handle { .. });
        if argument.is_result
            || argument.may_be_returned()
            || (argument.ty.pointers.is_empty() && !is_handle)
        {
            return false;
        }
        let is_returned = self.is_result || self.may_be_returned();
        match (self.ty.kind, argument.ty.kind) {
            (Kind::Handle { .. }, _) if is_returned => !is_handle,
            // What a function takes as `const`, it does not store pointers in.
            (Kind::Handle { is_integer }, _) => {
                self.ty.depth() == 0 && (is_integer || self.ty.is_mutable())
            }
            (Kind::Tensor(form), Kind::Tensor(_)) => is_returned && form != TensorStruct::Borrowed,
            _ => false,
        }
    }
}

fn has_integer(values: &[&Value<'_>]) -> bool {
    values
        .iter()
        .any(|it| it.ty.kind == Kind::Integer && it.ty.depth() < 2 && !it.is_result)
}
