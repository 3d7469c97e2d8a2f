//! What only tensors have: shapes, and overloads that take arrays, buffers and segments.

use askama::Template;

use crate::base::text::joined;
use crate::model::interface::{Access, Dtype, PlainTensor, TensorStruct, TensorType, Value};

/// The declaration of the constant that checks a tensor.
#[derive(Template)]
#[template(path = "java/wrapper/Contract.java.j2", escape = "none")]
pub(super) struct Contract<'a> {
    pub(super) constant: &'a str,
    pub(super) contract: &'a PlainTensor,
    /// None for a result or a cell.
    pub(super) argument: Option<CheckedArgument<'a>>,
}

pub(super) struct CheckedArgument<'a> {
    /// As messages spell it.
    pub(super) name: &'a str,
    pub(super) is_optional: bool,
}

/// How an overload takes the tensors whose dtype is known and whose shape follows from their size,
/// and buffers of bytes. It takes them all alike, so a function has four forms at most.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overload {
    Array,
    Buffer,
    Segment,
}

/// Flat memory that an overload takes in place of a tensor.
pub(super) struct FlatMemory<'a> {
    pub(super) java_type: &'static str,
    /// The words before the tensor's description, in the parameter's doc.
    pub(super) doc_start: &'static str,
    /// None for a buffer of bytes, which may hold anything.
    pub(super) dtype: Option<&'a Dtype>,
    pub(super) shape: &'a [Option<u64>],
}

impl Overload {
    pub(super) const ALL: [Self; 3] = [Self::Array, Self::Buffer, Self::Segment];

    /// None for a parameter that stays as it is. An optional tensor does, because overloads would
    /// make a null argument ambiguous.
    pub(super) fn memory_for(
        self,
        ty: &Value,
        is_measured_in_bytes: bool,
    ) -> Option<FlatMemory<'_>> {
        let Value::Tensor(TensorType { dtype, shape, .. }) = ty else {
            return None;
        };
        let dtype = match is_measured_in_bytes {
            true => None,
            false => Some(dtype.as_ref()?),
        };
        let shape = shape.as_deref().unwrap_or(&[None]);
        let unknown_extents = shape.iter().filter(|extent| extent.is_none()).count();
        let (java_type, doc_start) = match self {
            Self::Array => (
                dtype.map_or(Some("byte[]"), array_type)?,
                "its elements are ",
            ),
            Self::Buffer => ("Buffer", "what remains in it is "),
            Self::Segment => ("MemorySegment", "its elements are "),
        };
        (unknown_extents <= 1 && !shape.is_empty()).then_some(FlatMemory {
            java_type,
            doc_start,
            dtype,
            shape,
        })
    }
}

fn array_type(dtype: &Dtype) -> Option<&'static str> {
    Some(match &*dtype.name {
        "bool" => "boolean[]",
        "int8" | "uint8" => "byte[]",
        "int16" | "uint16" | "float16" | "bfloat16" => "short[]",
        "int32" | "uint32" => "int[]",
        "int64" | "uint64" => "long[]",
        "float32" | "complex64" => "float[]",
        "float64" | "complex128" => "double[]",
        _ => return None,
    })
}

/// Literals with commas between them, and -1 for any extent.
pub(super) fn extents(shape: &[Option<u64>]) -> String {
    let literal = |extent: &Option<u64>| match *extent {
        None => "-1".into(),
        Some(extent) if extent > i32::MAX as u64 => format!("{extent}L"),
        Some(extent) => extent.to_string(),
    };
    joined(shape.iter().map(literal), ", ")
}

/// A phrase for a parameter's doc, which leaves out a change of owner.
pub(super) fn describe_tensor(ty: &Value) -> String {
    let Value::Tensor(tensor) = ty.required() else {
        unreachable!("only a tensor has a tensor's converter");
    };
    let mut shown = tensor.clone();
    if shown.access == Access::Own {
        shown.access = Access::Read;
    }
    let sentence = shown.to_string().replacen('A', "a", 1);
    sentence.trim_end_matches('.').into()
}
