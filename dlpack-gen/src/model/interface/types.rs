//! The types of a library's arguments and results.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text::joined;

/// The type of an argument or a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Value {
    Scalar {
        name: Scalar,
    },
    /// UTF-8. That of an interface file has no U+0000.
    Text,
    /// A file's path.
    Path,
    /// Bytes.
    Blob,
    Enum {
        name: String,
    },
    /// An object of the class `name`. It is `own` where it changes owner, as an exported
    /// function's result does, and none of its arguments.
    Handle {
        name: String,
        access: Access,
    },
    /// In a result it is always `own`, but for a record's field.
    Tensor(TensorType),
    /// The GPU stream for the function's work. Only an argument, never optional, and at most one
    /// for each function. A wrapper lets its caller leave it out.
    Stream,
    /// Never directly inside another.
    Optional {
        of: Box<Value>,
    },
    /// Two or more.
    Tuple {
        items: Vec<Value>,
    },
    List {
        of: Box<Value>,
    },
    /// 1 to 64 scalars.
    Array {
        of: Box<Value>,
        length: u64,
    },
    Record {
        name: String,
    },
    /// The caller's function. Only a whole argument, which may be optional.
    Callback {
        parameters: Vec<Value>,
        returns: Option<Box<Value>>,
    },
    /// A tensor that the library lends. Only a callback's parameter.
    View {
        of: TensorType,
    },
    /// A raw pointer, which may be null and is passed on unchecked. Only interface files have this
    /// and the next two.
    Address,
    /// A `DLDevice`.
    Device,
    /// A `DLDataType`.
    DataType,
}

/// A number or a truth value. `isize` is C's `ptrdiff_t`, and `usize` is `size_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
    F32,
    F64,
}

/// What the side that receives a tensor or an object may do with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Access {
    /// Read it during the call.
    Read,
    /// Read and write it during the call.
    Write,
    /// Keep it. It must release it, even if the call fails.
    Own,
}

/// What is known of a tensor. The library checks it, unless the C type is a `plain_tensor`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TensorType {
    pub(crate) access: Access,
    /// Null for any.
    pub(crate) dtype: Option<Dtype>,
    /// If the function is exported for several dtypes and this tensor follows them, those. Its `dtype` is
    /// then null.
    #[serde(default)]
    pub(crate) dtypes: Vec<Dtype>,
    /// The extent of each axis, with null for any; or null for any number of axes.
    pub(crate) shape: Option<Vec<Option<u64>>>,
    pub(crate) memory: Memory,
}

/// The fields of a `DLDataType`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Dtype {
    /// The name in strings for people, such as `float32` or `float32x4`.
    #[serde(default)]
    pub(crate) name: String,
    pub(crate) code: u8,
    pub(crate) bits: u8,
    pub(crate) lanes: u16,
}

/// Where a tensor's elements may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Memory {
    /// On any device, at any strides.
    Any,
    /// Where the CPU can read them, at any strides.
    Host,
    /// Where the CPU can read them, side by side in C order.
    Contiguous,
}

impl Value {
    /// An owned tensor of which nothing is known.
    pub(crate) fn any_tensor() -> Self {
        Self::Tensor(TensorType {
            access: Access::Own,
            dtype: None,
            dtypes: Vec::new(),
            shape: None,
            memory: Memory::Any,
        })
    }

    /// The content of an optional type, and otherwise the type itself.
    pub(crate) fn required(&self) -> &Self {
        match self {
            Self::Optional { of } => of,
            _ => self,
        }
    }

    /// Whether a result of this type is one cell that the library allocates, and not fields in the
    /// wrapper's own struct.
    pub(crate) fn is_compound(&self) -> bool {
        match self {
            Self::Scalar { .. } | Self::Enum { .. } | Self::Text | Self::Stream => false,
            Self::Handle { .. } | Self::Tensor(_) | Self::View { .. } => false,
            Self::Address | Self::Device | Self::DataType => false,
            Self::Path | Self::Blob | Self::List { .. } | Self::Array { .. } => true,
            Self::Record { .. } | Self::Callback { .. } => true,
            Self::Optional { of } => of.is_compound(),
            Self::Tuple { items } => items.iter().any(Self::is_compound),
        }
    }

    /// The types that are directly inside it. A record's are with the record.
    pub(crate) fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Scalar { .. } | Self::Enum { .. } | Self::Text | Self::Path | Self::Blob => {
                vec![]
            }
            Self::Handle { .. }
            | Self::Tensor(_)
            | Self::View { .. }
            | Self::Stream
            | Self::Record { .. } => vec![],
            Self::Address | Self::Device | Self::DataType => vec![],
            Self::Optional { of } | Self::List { of } | Self::Array { of, .. } => vec![of],
            Self::Tuple { items } => items.iter_mut().collect(),
            Self::Callback {
                parameters,
                returns,
            } => parameters
                .iter_mut()
                .chain(returns.as_deref_mut())
                .collect(),
        }
    }
}

impl Scalar {
    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Self::Bool | Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed_integer(self) -> bool {
        matches!(
            self,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Isize
        )
    }

    /// The size in bytes, unless it is that of a pointer.
    pub(crate) fn fixed_size(self) -> Option<u64> {
        match self {
            Self::Bool | Self::I8 | Self::U8 => Some(1),
            Self::I16 | Self::U16 => Some(2),
            Self::I32 | Self::U32 | Self::F32 => Some(4),
            Self::I64 | Self::U64 | Self::F64 => Some(8),
            Self::Isize | Self::Usize => None,
        }
    }
}

/// As Rust spells it.
impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// For a parameter's doc: "A tensor of float32[?, 3] on the CPU, which is written to."
impl fmt::Display for TensorType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extent = |extent: &Option<u64>| extent.map_or("?".into(), |it| it.to_string());
        let shape =
            (self.shape.as_ref()).map_or("...".into(), |it| joined(it.iter().map(extent), ", "));
        let dtypes = joined(
            self.dtype.iter().chain(&self.dtypes).map(|it| &it.name),
            " or ",
        );
        let kind = match dtypes.is_empty() {
            false => format!("A tensor of {dtypes}[{shape}]"),
            true if self.shape.is_some() => format!("A tensor of shape [{shape}]"),
            true => "Any tensor".into(),
        };
        let memory = match self.memory {
            Memory::Any => "",
            Memory::Host => " on the CPU",
            Memory::Contiguous => " on the CPU, C-contiguous",
        };
        let access = match self.access {
            Access::Read => "",
            Access::Write => ", which is written to",
            Access::Own => ", which changes owner",
        };
        write!(formatter, "{kind}{memory}{access}.")
    }
}
