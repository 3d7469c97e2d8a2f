//! The keys that a draft leaves open, because a header cannot answer them.

use crate::drift::observed::{Api, Prototype, Slot, Ty};
use crate::model::interface::TensorStruct;

/// What a parameter or a result is, below its pointers.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Integer,
    /// A float, a `bool` or an enum.
    OtherNumber,
    Text,
    Tensor(TensorStruct),
    /// C cannot index a pointer to an opaque type, so that is never an array.
    Handle {
        is_opaque: bool,
    },
    /// The result of a function that has none.
    Void,
}

#[derive(Clone, Copy)]
struct Value {
    kind: Kind,
    is_pointer: bool,
    is_out: bool,
    /// True for the C result and for an out-pointer.
    is_returned: bool,
}

/// The open keys of each parameter, and then those of the result.
pub(super) fn questions(function: &Prototype, api: &Api) -> Vec<Vec<&'static str>> {
    let parameters = (function.parameters.iter()).map(|it| Value::new(it, false, api));
    let values = Vec::from_iter(parameters.chain([Value::new(&function.returns, true, api)]));
    let of_value = |(at, value): (usize, &Value)| {
        let others = values[..at].iter().chain(&values[at + 1..]);
        value.questions(&Vec::from_iter(others.copied()))
    };
    values.iter().enumerate().map(of_value).collect()
}

pub(super) fn tensor_struct(base: &Ty) -> Option<TensorStruct> {
    let Ty::Struct { item, written } = base else {
        return None;
    };
    let name = item.as_ref().unwrap_or(written);
    let mut all = TensorStruct::NAMED.into_iter();
    all.find(|it| it.0 == name).map(|it| it.1)
}

impl Value {
    fn new(slot: &Slot, is_result: bool, api: &Api) -> Self {
        let (pointers, base) = Api::peel(&slot.ty);
        let kind = match (tensor_struct(base), base) {
            (Some(form), _) => Kind::Tensor(form),
            (None, Ty::Int { signed: None, .. }) => Kind::Text,
            (None, Ty::Int { .. }) => Kind::Integer,
            (None, Ty::Void) if pointers.is_empty() => Kind::Void,
            (None, Ty::Void) => Kind::Handle {
                is_opaque: slot.spelling.is_some(),
            },
            (None, Ty::Struct { written, .. }) => Kind::Handle {
                is_opaque: !api.structs.contains_key(written),
            },
            (None, _) => Kind::OtherNumber,
        };
        let is_number = matches!(kind, Kind::Integer | Kind::OtherNumber);
        let is_out = !is_result && pointers.len() + usize::from(is_number) == 2;
        Self {
            kind,
            is_pointer: !is_number && !pointers.is_empty(),
            is_out,
            is_returned: is_result || is_out,
        }
    }

    fn questions(self, others: &[Self]) -> Vec<&'static str> {
        let is_tensor = matches!(self.kind, Kind::Tensor(_));
        let is_tensor_argument = is_tensor && !self.is_returned;
        let is_always_lent = self.kind == Kind::Tensor(TensorStruct::Borrowed)
            || (self.kind == Kind::Text && !self.is_returned);
        let lacks_flags = self.kind == Kind::Tensor(TensorStruct::Legacy);
        let keys = [
            ("out", self.is_out),
            ("array", self.may_be_array(others)),
            ("ownership", self.is_pointer && !is_always_lent),
            ("access", is_tensor_argument || lacks_flags),
            ("dtype", is_tensor_argument),
            ("shape", is_tensor_argument),
            ("device", is_tensor_argument),
            ("contiguous", is_tensor_argument),
            ("kept_by", others.iter().any(|it| it.may_keep(self))),
        ];
        keys.iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    /// An out-pointer may have a length that the library fixes. Any other pointer is taken for one
    /// value, unless an integer parameter could be its length.
    fn may_be_array(self, others: &[Self]) -> bool {
        let is_length = |it: &Self| it.kind == Kind::Integer && (it.is_out || !it.is_returned);
        let can_be_indexed = self.is_pointer && self.kind != Kind::Handle { is_opaque: true };
        self.is_out || (can_be_indexed && others.iter().any(is_length))
    }

    /// Whether this may point to `argument` after the call, without holding it by default.
    fn may_keep(self, argument: Self) -> bool {
        if !argument.is_pointer || argument.is_returned {
            return false;
        }
        match (self.kind, argument.kind) {
            (Kind::Handle { .. }, Kind::Handle { .. }) => !self.is_returned,
            (Kind::Handle { .. }, _) => true,
            (Kind::Tensor(form), Kind::Tensor(_)) => {
                self.is_returned && form != TensorStruct::Borrowed
            }
            _ => false,
        }
    }
}
