//! The static type of a function's tensor results, which follows its first tensor argument.

use crate::model::interface::{Callable, Dtype, Interface, Value};

/// The arrays that one signature is about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrays {
    Numpy,
    /// PyTorch's or JAX's, whichever the argument is.
    Same,
    /// Any other argument, which gives the helpers' `Tensor`.
    Other,
    /// The argument is `None`, so the results follow the next tensor, if there is one.
    Absent,
    /// The argument's type does not tell.
    Any,
}

const NUMPY_DTYPES: &str = "bool complex64 complex128 float16 float32 float64 int8 int16 int32 \
    int64 uint8 uint16 uint32 uint64";

impl Arrays {
    /// What a result of this dtype is, where these arrays may lack it.
    pub(super) fn holding(self, dtype: Option<&Dtype>) -> Self {
        let is_in_numpy = |dtype: &Dtype| NUMPY_DTYPES.split(' ').any(|it| it == dtype.name);
        match (self, dtype) {
            (Self::Numpy, Some(dtype)) if !is_in_numpy(dtype) => Self::Other,
            // Their other dtypes differ between the two, and between releases.
            (Self::Same, Some(dtype)) if !is_in_numpy(dtype) && dtype.name != "bfloat16" => {
                Self::Any
            }
            _ => self,
        }
    }
}

pub(super) fn numpy_name(dtype: &Dtype) -> &str {
    match dtype.name.as_str() {
        "bool" => "bool_",
        name => name,
    }
}

/// The index of the parameter that the function's tensor results follow, if it has both.
pub(super) fn leader_of(interface: &Interface, function: &Callable) -> Option<usize> {
    let is_tensor = |ty: &Value| matches!(ty.required(), Value::Tensor(_));
    let first = function.parameters.iter().position(|it| is_tensor(&it.ty));
    first.filter(|_| !interface.is_plain() && !result_dtypes(function).is_empty())
}

/// The dtype of each tensor in the result, if it is known, in the order of the outputs.
pub(super) fn result_dtypes(function: &Callable) -> Vec<Option<&Dtype>> {
    fn dtypes_in(value: &Value) -> Vec<Option<&Dtype>> {
        match value {
            Value::Tensor(tensor) => vec![tensor.dtype.as_ref()],
            Value::Optional { of } => dtypes_in(of),
            Value::Tuple { items } => items.iter().flat_map(dtypes_in).collect(),
            Value::Scalar { .. }
            | Value::Text
            | Value::Enum { .. }
            | Value::Handle { .. }
            | Value::Stream => vec![],
        }
    }

    function.returns.iter().flat_map(dtypes_in).collect()
}
