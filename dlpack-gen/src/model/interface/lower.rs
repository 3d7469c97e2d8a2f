//! Decides each function's C signature. Back ends only spell it.
//!
//! `dlpack-core`'s `ffi` module is the other side of this convention.

use dlpack_convention::field_offset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::plain::{PlainCall, PlainTensor};
use super::{Access, Argument, Cells, Direction, Scalar, Value};

/// A C function. Unless it is `plain`, it returns a `dlpack_status`: an `int` that is 0 on success.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CFunction {
    pub(crate) symbol: String,
    pub(crate) parameters: Vec<CParameter>,
    /// The struct that the result's parameter points to. Empty if there is no result.
    pub(crate) fields: Vec<CField>,
    /// How the fields make up the result.
    pub(crate) reading: Option<Reading>,
    /// Set exactly in the `plain` convention. There the fields are the wrapper's own storage for
    /// the C result and for what out-pointers point to, and a parameter is an `argument` or `out`.
    pub(crate) plain: Option<PlainCall>,
}

/// A parameter of a C function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CParameter {
    pub(crate) role: Role,
    #[serde(rename = "type")]
    pub(crate) ty: CType,
}

/// What a C parameter is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Role {
    /// It carries the function's parameter at `index`.
    Argument { index: usize },
    /// It points to the fields, which are all 0 after a failure. Null discards the result. A
    /// function with no result has this parameter too, and ignores it.
    Result,
    /// It points to the request's `error_bytes` for a failure's message, or is null.
    Error,
    /// It points to the one field at `field`. Its type is `fields`.
    Out { field: usize },
}

/// The type of a C parameter or field. All but `scalar` and `enum` are pointers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum CType {
    Scalar {
        name: Scalar,
    },
    /// An `int32_t`.
    Enum {
        name: String,
    },
    /// A `char *` to text that ends in a zero byte. In a result, it is copied, and then goes to
    /// `release_text` if it is owned. A plain function's may be invalid UTF-8, which is replaced.
    /// An exported function's is only a result, and has its length in the `size_t` before it.
    Text {
        owned: bool,
    },
    /// A pointer to the cell of text, which is how an exported function takes it.
    TextCell,
    /// A pointer to the interface's cell at this index. One in a result goes to `release_result`.
    Cell {
        cell: usize,
    },
    /// A pointer to the cell of a callback.
    Callback {
        cell: usize,
    },
    /// A `DLManagedTensorVersioned *`. Unless it is owned, its deleter is never called.
    Tensor {
        owned: bool,
    },
    /// A plain function's tensor. It never has a `tensor`, nor a `nullable`.
    PlainTensor(Box<PlainTensor>),
    /// A pointer to an opaque struct.
    Handle {
        name: String,
        mutable: bool,
    },
    /// A `void *` with a GPU stream's handle, or null for the default stream.
    Stream,
    /// A constant pointer to a scalar or an enum, or null for none.
    Nullable {
        to: Box<CType>,
    },
    /// A pointer to the function's fields.
    Fields,
    /// A `dlpack_error *`.
    Error,
}

/// A field of a result's struct, which has C's usual layout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CField {
    /// `value`, `item0`, `item1_0`, `has_item2` and so on.
    pub(crate) name: String,
    #[serde(rename = "type")]
    pub(crate) ty: CType,
    /// In bytes, on a 64-bit system.
    pub(crate) offset: u64,
}

/// How to build a result, or a part of one, from fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Reading {
    /// The field at `index` is the value.
    Field {
        index: usize,
    },
    /// None if the field at `index` is false or null.
    Optional {
        index: usize,
        of: Box<Reading>,
    },
    Tuple {
        items: Vec<Reading>,
    },
}

impl CFunction {
    /// With no parameters yet.
    pub(crate) fn named(symbol: String) -> Self {
        Self {
            symbol,
            parameters: Vec::new(),
            fields: Vec::new(),
            reading: None,
            plain: None,
        }
    }

    /// Fails with the kind of type that has no place where it stands.
    pub(crate) fn new(
        symbol: String,
        arguments: &[Argument],
        returns: Option<&Value>,
        cells: &mut Cells<'_>,
    ) -> Result<Self, &'static str> {
        let mut function = Self::named(symbol);
        if arguments.iter().filter(|it| it.ty == Value::Stream).count() > 1 {
            return Err("more than one stream as an argument; keep one");
        }
        for (index, argument) in arguments.iter().enumerate() {
            function.add_parameter(
                Role::Argument { index },
                argument_type(&argument.ty, cells)?,
            );
        }
        function.reading = match returns {
            Some(ty) if ty.is_compound() => Some(function.add_compound_result(ty, cells)?),
            Some(ty) => Some(function.add_result(ty, "value")?),
            None => None,
        };
        function.add_parameter(Role::Result, CType::Fields);
        function.add_parameter(Role::Error, CType::Error);
        Ok(function)
    }

    /// With the result that callers see: none, the one of `results`, or a tuple of them.
    pub(crate) fn plain(
        symbol: String,
        parameters: Vec<CParameter>,
        results: Vec<(Value, CType)>,
        call: PlainCall,
    ) -> (Self, Option<Value>) {
        let mut function = Self {
            symbol,
            parameters,
            fields: Vec::new(),
            reading: None,
            plain: Some(call),
        };
        let is_tuple = results.len() > 1;
        let (mut values, mut readings) = (Vec::new(), Vec::new());
        for (at, (value, ty)) in results.into_iter().enumerate() {
            let name = if is_tuple {
                format!("item{at}")
            } else {
                "value".into()
            };
            let index = function.add_field(name, ty);
            let field = Reading::Field { index };
            readings.push(match value {
                Value::Optional { .. } => Reading::Optional {
                    index,
                    of: field.into(),
                },
                _ => field,
            });
            values.push(value);
        }
        if !is_tuple {
            function.reading = readings.pop();
            return (function, values.pop());
        }
        function.reading = Some(Reading::Tuple { items: readings });
        (function, Some(Value::Tuple { items: values }))
    }

    /// Enough bytes for the fields, on any system.
    pub(crate) fn fields_size(&self) -> u64 {
        self.fields_end().next_multiple_of(8)
    }

    fn fields_end(&self) -> u64 {
        (self.fields.last()).map_or(0, |last| last.offset + last.ty.size())
    }

    fn add_parameter(&mut self, role: Role, ty: CType) {
        self.parameters.push(CParameter { role, ty });
    }

    /// One pointer, which is null for none.
    fn add_compound_result(
        &mut self,
        ty: &Value,
        cells: &mut Cells<'_>,
    ) -> Result<Reading, &'static str> {
        if matches!(ty.required(), Value::Optional { .. }) {
            return Err("an option of an option");
        }
        let cell = cells.add(ty.required(), Direction::Out)?;
        let index = self.add_field("value".into(), CType::Cell { cell });
        let of = Reading::Field { index };
        Ok(match ty {
            Value::Optional { .. } => Reading::Optional {
                index,
                of: of.into(),
            },
            _ => of,
        })
    }

    fn add_result(&mut self, ty: &Value, name: &str) -> Result<Reading, &'static str> {
        Ok(match ty {
            Value::Tuple { items } if items.len() < 2 => return Err("a tuple of fewer than two"),
            Value::Tuple { items } => {
                let stem = if name == "value" {
                    "item".into()
                } else {
                    format!("{name}_")
                };
                let items = items.iter().enumerate();
                let items = items.map(|(at, item)| self.add_result(item, &format!("{stem}{at}")));
                Reading::Tuple {
                    items: items.collect::<Result<_, _>>()?,
                }
            }
            Value::Optional { of } => {
                let index = self.fields.len();
                if matches!(**of, Value::Tuple { .. }) || !plain(of, true)?.is_pointer() {
                    let flag = CType::Scalar { name: Scalar::Bool };
                    self.add_field(format!("has_{name}"), flag);
                }
                let of = self.add_result(of, name)?.into();
                Reading::Optional { index, of }
            }
            _ => Reading::Field {
                index: self.add_field(name.into(), plain(ty, true)?),
            },
        })
    }

    fn add_field(&mut self, name: String, ty: CType) -> usize {
        let offset = field_offset(self.fields_end() as usize, ty.size() as usize) as u64;
        self.fields.push(CField { name, ty, offset });
        self.fields.len() - 1
    }
}

impl CType {
    pub(crate) fn is_pointer(&self) -> bool {
        match self {
            Self::Scalar { .. } | Self::Enum { .. } => false,
            Self::Text { .. }
            | Self::TextCell
            | Self::Cell { .. }
            | Self::Callback { .. }
            | Self::Tensor { .. }
            | Self::PlainTensor(_)
            | Self::Handle { .. }
            | Self::Stream
            | Self::Nullable { .. }
            | Self::Fields
            | Self::Error => true,
        }
    }

    /// The size and the alignment in bytes, on a 64-bit system.
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Scalar { name } => name.fixed_size().unwrap_or(8),
            Self::Enum { .. } => 4,
            Self::Text { .. }
            | Self::TextCell
            | Self::Cell { .. }
            | Self::Callback { .. }
            | Self::Tensor { .. }
            | Self::PlainTensor(_)
            | Self::Handle { .. }
            | Self::Stream
            | Self::Nullable { .. }
            | Self::Fields
            | Self::Error => 8,
        }
    }
}

fn argument_type(ty: &Value, cells: &mut Cells<'_>) -> Result<CType, &'static str> {
    let mut cell = || cells.add(ty.required(), Direction::In);
    let required = match ty.required() {
        Value::Text => CType::TextCell,
        Value::Callback { .. } => CType::Callback { cell: cell()? },
        Value::Path | Value::Blob | Value::List { .. } | Value::Array { .. } => {
            CType::Cell { cell: cell()? }
        }
        Value::Record { .. } | Value::Tuple { .. } => CType::Cell { cell: cell()? },
        other => plain(other, false)?,
    };
    Ok(match ty {
        Value::Optional { .. } if required == CType::Stream => return Err("an optional stream"),
        Value::Optional { .. } if !required.is_pointer() => CType::Nullable {
            to: required.into(),
        },
        _ => required,
    })
}

/// A type that is one number or pointer.
fn plain(ty: &Value, is_result: bool) -> Result<CType, &'static str> {
    match ty {
        Value::Scalar { name } => Ok(CType::Scalar { name: *name }),
        Value::Enum { name } => Ok(CType::Enum { name: name.clone() }),
        Value::Text => Ok(CType::Text { owned: is_result }),
        Value::Tensor(tensor) => match tensor.access {
            Access::Own => Ok(CType::Tensor { owned: true }),
            _ if is_result => Err("a borrowed tensor as a result"),
            _ => Ok(CType::Tensor { owned: false }),
        },
        Value::Handle { name, access } => match (access, is_result) {
            (Access::Own, false) => Err("an owned object as an argument"),
            (Access::Read | Access::Write, true) => Err("a borrowed object as a result"),
            _ => Ok(CType::Handle {
                name: name.clone(),
                mutable: *access != Access::Read,
            }),
        },
        Value::Stream if is_result => Err("a stream as a result"),
        Value::Stream => Ok(CType::Stream),
        Value::Optional { .. } => Err("an option of an option"),
        Value::View { .. } => Err("a lent view outside a callback's parameters"),
        Value::Path
        | Value::Blob
        | Value::List { .. }
        | Value::Array { .. }
        | Value::Record { .. }
        | Value::Tuple { .. }
        | Value::Callback { .. } => unreachable!("these are lowered to cells"),
    }
}
