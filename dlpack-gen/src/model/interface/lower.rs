//! Decides each function's C signature. Back ends only spell it.
//!
//! `dlpack-core`'s `ffi` module is the other side of this convention.

use dlpack_convention::field_offset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cell_table::ONLY_PLAIN;
use super::plain::{Ownership, PlainCall, PlainTensor};
use super::{Access, Argument, CallbackSignature, Cells, Direction, OutArray, Scalar, Value};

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
    /// the C result, for lengths, and for what parameters point to.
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
    /// It points to the field at `field`, which starts as the function's parameter at `index`. Its type is
    /// that of the field.
    ByAddress { index: usize, field: usize },
    /// It points to the elements of the tensor or the list at `index`, whose type it has.
    Elements { index: usize },
    /// It is the user data of the callback at `index`.
    Context { index: usize },
    /// It is the value of the field at `field`: a length, or the address of reserved memory.
    Prepared { field: usize },
}

/// The type of a C parameter or field.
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
    /// A `char *` to text that ends in a zero byte. In a result, it is copied, and then
    /// released if it is owned. A plain function's may be invalid UTF-8, which is replaced.
    /// An exported function's is only a result, and has its length in the `size_t` before it.
    Text {
        owned: bool,
        /// The function that releases it, in place of `release_text`.
        #[serde(default)]
        release: Option<String>,
    },
    /// A pointer to the cell of text, which is how an exported function takes it.
    TextCell,
    /// A pointer to the interface's cell at this index. One in a result goes to `release_result`.
    Cell {
        cell: usize,
    },
    /// A pointer to the cell of a callback, or to a function with this signature.
    Callback {
        cell: usize,
        #[serde(default)]
        signature: Option<CallbackSignature>,
    },
    /// A `DLManagedTensorVersioned *`. Unless it is owned, its deleter is never called.
    Tensor {
        owned: bool,
    },
    /// A plain function's tensor. It never has a `tensor`, nor a `cell`.
    PlainTensor(Box<PlainTensor>),
    /// A plain function's pointer to a cell.
    PlainCell {
        cell: usize,
        /// That of the handles in an argument.
        ownership: Ownership,
        /// The function that a result then goes to.
        release: Option<String>,
    },
    /// A plain function's cell by value.
    Inline {
        cell: usize,
        /// The function that the address of a result then goes to.
        release: Option<String>,
    },
    /// A plain function's pointer to an array that comes out.
    Array(Box<OutArray>),
    /// A plain function's raw pointer.
    Address,
    /// A pointer to an opaque struct, or the `integer` of its class.
    Handle {
        name: String,
        mutable: bool,
        #[serde(default)]
        ownership: Ownership,
        /// The function that releases this result, in place of its class's.
        #[serde(default)]
        release: Option<String>,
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
    /// The room that it has. A handle has that of a pointer, even if it is a narrower integer.
    #[serde(default)]
    pub(crate) size: u64,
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

    /// With the result that callers see: none, the one field that has a value, or a tuple of those.
    pub(crate) fn plain(
        symbol: String,
        parameters: Vec<CParameter>,
        fields: Vec<(Option<Value>, CType)>,
        call: PlainCall,
        cells: &Cells<'_>,
    ) -> (Self, Option<Value>) {
        let mut function = Self {
            parameters,
            plain: Some(call),
            ..Self::named(symbol)
        };
        let is_tuple = fields.iter().filter(|it| it.0.is_some()).count() > 1;
        let (mut values, mut readings) = (Vec::new(), Vec::new());
        for (index, (value, ty)) in fields.into_iter().enumerate() {
            let name = match value {
                None => format!("scratch{index}"),
                Some(_) if is_tuple => format!("item{}", values.len()),
                Some(_) => "value".into(),
            };
            let layout = match ty {
                CType::Inline { cell, .. } => (cells.get(cell).size, cells.get(cell).alignment),
                _ => (ty.size(), ty.size()),
            };
            function.add_field_of(name, ty, layout);
            let field = Reading::Field { index };
            readings.extend(value.as_ref().map(|value| match value {
                Value::Optional { .. } => Reading::Optional {
                    index,
                    of: field.into(),
                },
                _ => field,
            }));
            values.extend(value);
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
        (self.fields.last()).map_or(0, |last| last.offset + last.size)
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
        let size = ty.size();
        self.add_field_of(name, ty, (size, size))
    }

    fn add_field_of(&mut self, name: String, ty: CType, (size, alignment): (u64, u64)) -> usize {
        let offset = field_offset(self.fields_end() as usize, alignment as usize) as u64;
        self.fields.push(CField {
            name,
            ty,
            offset,
            size,
        });
        self.fields.len() - 1
    }
}

impl CType {
    pub(crate) fn is_pointer(&self) -> bool {
        !matches!(
            self,
            Self::Scalar { .. } | Self::Enum { .. } | Self::Inline { .. }
        )
    }

    /// The size and the alignment in bytes, on a 64-bit system, of all but a cell by value.
    fn size(&self) -> u64 {
        match self {
            Self::Scalar { name } => name.fixed_size().unwrap_or(8),
            Self::Enum { .. } => 4,
            _ => 8,
        }
    }
}

fn argument_type(ty: &Value, cells: &mut Cells<'_>) -> Result<CType, &'static str> {
    let mut cell = || cells.add(ty.required(), Direction::In);
    let required = match ty.required() {
        Value::Text => CType::TextCell,
        Value::Callback { .. } => CType::Callback {
            cell: cell()?,
            signature: None,
        },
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
        Value::Text => Ok(CType::Text {
            owned: is_result,
            release: None,
        }),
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
                ownership: if is_result {
                    Ownership::Given
                } else {
                    Ownership::Lent
                },
                release: None,
            }),
        },
        Value::Stream if is_result => Err("a stream as a result"),
        Value::Stream => Ok(CType::Stream),
        Value::Optional { .. } => Err("an option of an option"),
        Value::Address | Value::Device | Value::DataType => Err(ONLY_PLAIN),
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
