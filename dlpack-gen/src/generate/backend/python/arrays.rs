//! The static type of a function's tensor results, which follows its first tensor argument.

use crate::base::error::{Error, Result};
use crate::base::text::quoted;
use crate::generate::backend::Options;
use crate::model::interface::{Callable, Dtype, Interface, TensorType, Value};

/// The arrays that one signature is about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrays {
    Numpy,
    /// PyTorch's or JAX's, whichever the argument is.
    Same,
    /// Any other argument, which gives the helpers' `Tensor`, or the package's own kind of array.
    Other,
    /// The argument is `None`, so the results follow the next tensor, if there is one.
    Absent,
    /// The argument's type does not tell.
    Any,
    /// The type parameter of a record.
    Generic,
}

/// The library that the `arrays` setting names.
pub(super) fn setting(options: &Options) -> Result<Option<&str>> {
    match options.settings.get("arrays").map(String::as_str) {
        library @ (None | Some("numpy" | "torch" | "jax")) => Ok(library),
        Some(other) => Err(Error::new(format!(
            "expected `numpy`, `torch` or `jax` as `arrays`, found {}",
            quoted(other)
        ))),
    }
}

const NUMPY_DTYPES: &str = "bool complex64 complex128 float16 float32 float64 int8 int16 int32 \
    int64 uint8 uint16 uint32 uint64";

impl Arrays {
    /// What such a result is, since these arrays may lack its dtype.
    pub(super) fn holding(self, tensor: &TensorType) -> Self {
        let is_in_numpy = |dtype: &Dtype| NUMPY_DTYPES.split(' ').any(|it| it == dtype.name);
        match (self, &tensor.dtype) {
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

/// What a function's tensor results follow.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leader {
    /// It has no such result, or no such argument.
    None,
    /// The parameter at this index, which is a tensor or a list of those.
    Parameter(usize),
    /// A tensor in a record or a tuple, which overloads do not tell apart.
    Nested,
}

pub(super) fn leader_of(interface: &Interface, function: &Callable) -> Leader {
    let returns_tensor = function.returns.iter().any(|it| has_tensors(interface, it));
    let first = function
        .parameters
        .iter()
        .position(|it| has_tensors(interface, &it.ty));
    match first.filter(|_| returns_tensor && !interface.is_plain()) {
        None => Leader::None,
        Some(index) => match function.parameters[index].ty.required() {
            Value::Tensor(_) => Leader::Parameter(index),
            Value::List { of } if matches!(**of, Value::Tensor(_)) => Leader::Parameter(index),
            _ => Leader::Nested,
        },
    }
}

/// A callback's tensors do not count.
pub(super) fn has_tensors(interface: &Interface, ty: &Value) -> bool {
    match ty {
        Value::Tensor(_) | Value::View { .. } => true,
        Value::Optional { of } | Value::List { of } => has_tensors(interface, of),
        Value::Tuple { items } => items.iter().any(|it| has_tensors(interface, it)),
        Value::Record { name } => interface.cells[interface.record(name).cell].has_tensors,
        Value::Scalar { .. } | Value::Enum { .. } | Value::Array { .. } | Value::Handle { .. } => {
            false
        }
        Value::Address | Value::Device | Value::DataType => false,
        Value::Text | Value::Path | Value::Blob | Value::Stream | Value::Callback { .. } => false,
    }
}
