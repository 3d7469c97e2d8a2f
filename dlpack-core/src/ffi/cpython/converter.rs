//! How each type crosses, read from the objects that a wrapper makes with `_converters.py`.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::alloc::Layout;

use dlpack_convention::Status;

use super::connection::Connection;
use super::number::{Integer, Number};
use super::object::{Object, PyResult, Raised};
use crate::ffi::callback::RawCallback;
use crate::ffi::cell::Span;

pub(super) struct Converter {
    pub(super) kind: Kind,
    pub(super) is_optional: bool,
    /// That of the cell of a value that is present.
    pub(super) layout: Layout,
    /// The helpers' function for an unusual argument. It gives a usual one, or raises.
    pub(super) to_c: Object,
    /// For an enum, a path or an object, the helpers' function that makes the result.
    pub(super) from_c: Object,
}

pub(super) enum Kind {
    Number(Number),
    Enum {
        class: Object,
    },
    Text,
    Path,
    Blob,
    Tensor(Access),
    /// What the library lends to a callback.
    View(Access),
    Object {
        class: Object,
        is_mutable: bool,
    },
    Stream,
    List(Box<Converter>),
    /// An array is one too.
    Tuple(Members),
    Record {
        class: Object,
        fields: Members,
    },
    Callback(Box<Signature>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    Own,
}

/// A C struct of cells.
pub(super) struct Members {
    pub(super) all: Vec<Member>,
    layout: Layout,
}

pub(super) struct Member {
    /// The attribute that holds it, or `None` in a tuple.
    pub(super) attribute: Object,
    /// What messages call it, such as `.ids` or `[1]`.
    pub(super) place: String,
    pub(super) offset: usize,
    pub(super) converter: Converter,
}

pub(super) struct Signature {
    pub(super) parameters: Members,
    pub(super) result: Option<Converter>,
}

impl Converter {
    pub(super) fn read(connection: &Connection, source: &Object) -> PyResult<Self> {
        let kind = Kind::read(connection, source)?;
        Ok(Self {
            is_optional: source.get(c"is_optional")?.is(&connection.yes),
            layout: kind.layout(),
            kind,
            to_c: source.get(c"to_c")?,
            from_c: source.get(c"from_c")?,
        })
    }

    /// As [`read`](Self::read), for a converter that may be `None`.
    pub(super) fn read_optional(
        connection: &Connection,
        source: &Object,
    ) -> PyResult<Option<Self>> {
        let is_present = !source.is(&connection.none);
        is_present
            .then(|| Self::read(connection, source))
            .transpose()
    }

    /// That of its cell, which is a pointer if it is optional.
    pub(super) fn cell_layout(&self) -> Layout {
        if self.is_optional {
            POINTER
        } else {
            self.layout
        }
    }

    /// Whether it, or anything inside it, is of a kind that is wanted.
    pub(super) fn has(&self, is_wanted: fn(&Kind) -> bool) -> bool {
        let any = |members: &Members| members.all.iter().any(|it| it.converter.has(is_wanted));
        is_wanted(&self.kind)
            || match &self.kind {
                Kind::List(item) => item.has(is_wanted),
                Kind::Tuple(members)
                | Kind::Record {
                    fields: members, ..
                } => any(members),
                Kind::Callback(signature) => any(&signature.parameters),
                Kind::Number(_) | Kind::Enum { .. } | Kind::Text | Kind::Path | Kind::Blob => false,
                Kind::Tensor(_) | Kind::View(_) | Kind::Object { .. } | Kind::Stream => false,
            }
    }
}

pub(super) const POINTER: Layout = Layout::new::<*const u8>();

impl Kind {
    fn read(connection: &Connection, source: &Object) -> PyResult<Self> {
        let class = source.get(c"cls")?;
        let members = || Members::read(connection, source);
        let inner = || Converter::read_optional(connection, &source.get(c"inner")?);
        let kind = source.get(c"kind")?;
        let name = kind.to_str()?;
        Ok(match name {
            "enum" => Self::Enum { class },
            "text" => Self::Text,
            "path" => Self::Path,
            "blob" => Self::Blob,
            "read_tensor" => Self::Tensor(Access::Read),
            "written_tensor" => Self::Tensor(Access::Write),
            "given_tensor" => Self::Tensor(Access::Own),
            "read_view" => Self::View(Access::Read),
            "written_view" => Self::View(Access::Write),
            "object" | "mutable_object" => Self::Object {
                class,
                is_mutable: name != "object",
            },
            "stream" => Self::Stream,
            "list" => Self::List(inner()?.ok_or_else(|| unknown(connection, name))?.into()),
            "tuple" => Self::Tuple(members()?),
            "record" => Self::Record {
                class,
                fields: members()?,
            },
            "callback" => Self::Callback(Box::new(Signature {
                parameters: members()?,
                result: inner()?,
            })),
            _ => Self::Number(Number::named(name).ok_or_else(|| unknown(connection, name))?),
        })
    }

    fn layout(&self) -> Layout {
        match self {
            Self::Number(number) => number.storage().layout(),
            Self::Enum { .. } => Integer::ENUM.layout(),
            Self::Text | Self::Path | Self::Blob | Self::List(_) => Layout::new::<Span<u8>>(),
            Self::Tensor(_) | Self::View(_) | Self::Object { .. } | Self::Stream => POINTER,
            Self::Tuple(members)
            | Self::Record {
                fields: members, ..
            } => members.layout,
            Self::Callback(_) => Layout::new::<RawCallback>(),
        }
    }

    /// Whether its cell is a pointer, so that an optional one needs no other.
    pub(super) fn is_pointer(&self) -> bool {
        matches!(self, Self::Tensor(_) | Self::View(_) | Self::Object { .. })
    }
}

impl Members {
    /// From the `members` of `source`: pairs of an attribute's name, or `None`, and a converter.
    pub(super) fn read(connection: &Connection, source: &Object) -> PyResult<Self> {
        let (mut all, mut layout) = (Vec::new(), Layout::new::<()>());
        for (index, pair) in source.get(c"members")?.items()?.iter().enumerate() {
            let (attribute, converter) = read_pair(connection, &pair)?;
            let place = match attribute.is(&connection.none) {
                true => format!("[{index}]"),
                false => format!(".{}", attribute.to_str()?),
            };
            let offset;
            (layout, offset) = (layout.extend(converter.cell_layout()))
                .map_err(|_| unknown(connection, "members"))?;
            all.push(Member {
                attribute,
                place,
                offset,
                converter,
            });
        }
        let layout = layout.pad_to_align();
        Ok(Self { all, layout })
    }
}

/// A name, and a converter.
pub(super) fn read_pair(connection: &Connection, pair: &Object) -> PyResult<(Object, Converter)> {
    match &pair.map_items(|it| Ok(it.clone()))?[..] {
        [name, converter] => Ok((name.clone(), Converter::read(connection, converter)?)),
        _ => Err(unknown(connection, "pair")),
    }
}

pub(super) fn unknown(connection: &Connection, what: &str) -> Raised {
    let message = format!(
        "the library does not know this wrapper's `{what}`; build it with the dlpack-core that goes \
         with your dlpack-gen"
    );
    connection.fail(Status::Stale as i32, &message)
}
