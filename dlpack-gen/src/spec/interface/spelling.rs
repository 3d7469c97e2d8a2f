//! What the `type` of a parameter, a result or a field names.

use std::collections::{BTreeSet, HashMap};

use super::format::{
    CallbackTable, EnumTable, HandleTable, InterfaceFile, StructTable, ValueTable,
};
use crate::base::error::Problem;
use crate::base::text::{closest, quoted};
use crate::model::interface::{Scalar, TensorStruct};
use crate::spec::type_syntax::TypeSyntax;

const SCALARS: [(&str, Scalar); 14] = [
    ("bool", Scalar::Bool),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("isize", Scalar::Isize),
    ("u8", Scalar::U8),
    ("u16", Scalar::U16),
    ("u32", Scalar::U32),
    ("u64", Scalar::U64),
    ("usize", Scalar::Usize),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
    ("c_int", Scalar::I32),
];
const SUPPORTED: &str = "expected `bool`, a number such as `i32`, `usize` or `f64`, `c_char`, `void`, \
    one of DLPack's structs, or the name of an [[enum]], a [[handle]], a [[struct]] or a [[callback]]";

pub(crate) fn scalar_named(name: &str) -> Option<Scalar> {
    SCALARS.iter().find(|it| it.0 == name).map(|it| it.1)
}

/// What stands behind a type's pointers.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Scalar(Scalar),
    Char,
    Void,
    Tensor(TensorStruct),
    Device,
    DataType,
    Enum(&'a EnumTable),
    Handle(&'a HandleTable),
    Struct(&'a StructTable),
    Callback(&'a CallbackTable),
}

/// A type with its name looked up.
#[derive(Clone)]
pub(crate) struct Spelled<'a> {
    pub(crate) kind: Kind<'a>,
    pub(crate) name: &'a str,
    /// For each pointer, outermost first, whether it is `*mut`.
    pub(crate) pointers: Vec<bool>,
    /// That of `[T; N]`.
    pub(crate) length: Option<u64>,
}

/// The types that a file can name.
pub(crate) struct Names<'a>(HashMap<&'a str, Kind<'a>>);

/// The types that need no entry.
pub(crate) fn built_in() -> impl Iterator<Item = (&'static str, Kind<'static>)> {
    let others = [
        ("c_char", Kind::Char),
        ("void", Kind::Void),
        ("DLDevice", Kind::Device),
        ("DLDataType", Kind::DataType),
    ];
    let tensors = TensorStruct::NAMED.map(|(name, it)| (name, Kind::Tensor(it)));
    let scalars = SCALARS.map(|(name, it)| (name, Kind::Scalar(it)));
    scalars.into_iter().chain(tensors).chain(others)
}

impl<'a> Names<'a> {
    pub(crate) fn new(file: &'a InterfaceFile) -> Self {
        let declared = (file.enums.iter().map(|it| (&it.name, Kind::Enum(it))))
            .chain(file.handles.iter().map(|it| (&it.name, Kind::Handle(it))))
            .chain(file.structs.iter().map(|it| (&it.name, Kind::Struct(it))))
            .chain((file.callbacks.iter()).map(|it| (&it.name, Kind::Callback(it))));
        let mut kinds = HashMap::from_iter(declared.map(|(name, kind)| (&*name.value.0, kind)));
        for (name, kind) in built_in() {
            kinds.insert(name, kind);
        }
        Self(kinds)
    }

    pub(super) fn kind(&self, name: &str) -> Option<Kind<'a>> {
        self.0.get(name).copied()
    }

    pub(crate) fn spelled(&self, table: &ValueTable) -> Result<Spelled<'a>, Problem> {
        let (text, place) = (&table.ty.value, &table.ty.place);
        if text.contains('(') {
            let message = format!("{} is a callback without a name", quoted(text));
            return Err(Problem::at(place, message).help("describe it in a [[callback]]"));
        }
        let syntax = TypeSyntax::parse(text).map_err(|why| Problem::at(place, why))?;
        let Some((name, kind)) = self.0.get_key_value(syntax.name) else {
            let help = closest(syntax.name, BTreeSet::from_iter(self.0.keys().copied()))
                .map_or(SUPPORTED.into(), |near| format!("did you mean `{near}`?"));
            return Err(Problem::at(place, format!("unknown type `{}`", syntax.name)).help(help));
        };
        Ok(Spelled {
            kind: *kind,
            name,
            pointers: syntax.pointers,
            length: syntax.array_length,
        })
    }
}

impl Kind<'_> {
    /// Whether one value of it is a pointer, as a string or a tensor is.
    pub(super) fn is_pointer(self) -> bool {
        match self {
            Self::Char | Self::Void | Self::Tensor(_) => true,
            Self::Handle(handle) => handle.integer.is_none(),
            Self::Scalar(_) | Self::Enum(_) | Self::Callback(_) => false,
            Self::Device | Self::DataType | Self::Struct(_) => false,
        }
    }

    pub(super) fn is_struct(self) -> bool {
        matches!(self, Self::Device | Self::DataType | Self::Struct(_))
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Enum(_))
    }
}

impl Spelled<'_> {
    /// How many of its pointers lead to a value, and are not part of it. A tensor by value has -1.
    pub(super) fn depth(&self) -> isize {
        self.pointers.len() as isize - isize::from(self.kind.is_pointer())
    }

    /// Its type, if it is an integer or points straight to one.
    pub(super) fn integer(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Scalar(name) if name.is_integer() && self.pointers.len() < 2 => Some(name),
            _ => None,
        }
    }

    pub(super) fn is_mutable(&self) -> bool {
        self.pointers.first() == Some(&true)
    }
}
