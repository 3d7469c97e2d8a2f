//! A function's call plan, read from the objects that its wrapper makes with `_exported.py`.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use dlpack_convention::field_offset;

use super::connection::Connection;
use super::converter::{Converter, Kind, Members, POINTER, read_pair, unknown};
use super::object::{Object, PyResult};
use crate::ffi::entries::SlotsFunction;

/// As many as `#[export]` allows.
pub(super) const MOST_PARAMETERS: usize = 64;

pub(super) struct Plan {
    pub(super) connection: &'static Connection,
    pub(super) function: SlotsFunction,
    pub(super) inputs: Vec<Input>,
    pub(super) outputs: Vec<Output>,
    /// The size of the outputs' struct, in bytes.
    pub(super) outputs_size: usize,
    pub(super) reading: Option<Reading>,
    /// Those of its exported error, if it has one.
    pub(super) variants: Vec<Variant>,
    pub(super) has_stream: bool,
    /// Whether it takes or returns an object, which may keep a given tensor.
    pub(super) has_objects: bool,
}

pub(super) struct Input {
    pub(super) name: String,
    pub(super) converter: Converter,
    /// Whether its C argument points into the call's stack.
    pub(super) needs_loan: bool,
}

pub(super) struct Output {
    pub(super) converter: Converter,
    pub(super) field: Field,
    pub(super) offset: usize,
}

/// What an output's field holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    /// The value's own cell.
    Cell,
    /// A `char *` with its length before it.
    Text,
    /// A pointer to the cell, which the library has allocated.
    Block,
}

/// How the outputs make up the result. The numbers are indices of outputs.
pub(super) enum Reading {
    Field(usize),
    /// `None` if that output is false or null.
    Optional(usize, Box<Reading>),
    Tuple(Vec<Reading>),
}

pub(super) struct Variant {
    pub(super) class: Object,
    pub(super) fields: Members,
}

impl Plan {
    pub(super) fn read(
        connection: &'static Connection,
        function: SlotsFunction,
        plan: &Object,
    ) -> PyResult<Self> {
        let inputs = (plan.get(c"inputs")?).map_items(|it| Input::read(connection, it))?;
        if inputs.len() > MOST_PARAMETERS {
            return Err(unknown(connection, "number of parameters"));
        }
        let mut outputs_size = 0;
        let outputs = (plan.get(c"outputs")?)
            .map_items(|it| Output::read(connection, it, &mut outputs_size))?;
        let reading = Some(plan.get(c"reading")?).filter(|it| !it.is(&connection.none));
        let variants = plan.get(c"variants")?.map_items(|it| {
            let (class, fields) = (it.get(c"cls")?, Members::read(connection, it)?);
            Ok(Variant { class, fields })
        })?;
        let mut converters =
            (inputs.iter().map(|it| &it.converter)).chain(outputs.iter().map(|it| &it.converter));
        Ok(Self {
            connection,
            function,
            has_stream: (inputs.iter()).any(|it| matches!(it.converter.kind, Kind::Stream)),
            has_objects: converters.any(|it| it.has(|kind| matches!(kind, Kind::Object { .. }))),
            reading: (reading.map(|it| Reading::read(connection, &it))).transpose()?,
            inputs,
            outputs,
            outputs_size,
            variants,
        })
    }
}

impl Input {
    fn read(connection: &Connection, pair: &Object) -> PyResult<Self> {
        let (name, converter) = read_pair(connection, pair)?;
        let needs_loan = match converter.kind {
            Kind::Number(_) | Kind::Enum { .. } => converter.is_optional,
            Kind::Text | Kind::Tensor(_) => true,
            Kind::Object { .. } | Kind::Stream | Kind::View(_) => false,
            // These go in the call's arena.
            Kind::Path | Kind::Blob | Kind::List(_) | Kind::Tuple(_) | Kind::Record { .. } => false,
            Kind::Callback(_) => false,
        };
        Ok(Self {
            name: name.to_str()?.into(),
            converter,
            needs_loan,
        })
    }
}

impl Output {
    /// `end` is the size of the earlier fields, and then of this one too.
    fn read(connection: &Connection, source: &Object, end: &mut usize) -> PyResult<Self> {
        let converter = Converter::read(connection, source)?;
        let field = match converter.kind {
            Kind::Number(_) | Kind::Enum { .. } | Kind::Tensor(_) | Kind::Object { .. } => {
                Field::Cell
            }
            Kind::Text => Field::Text,
            Kind::Path | Kind::Blob | Kind::List(_) | Kind::Tuple(_) | Kind::Record { .. } => {
                Field::Block
            }
            Kind::View(_) | Kind::Stream | Kind::Callback(_) => {
                return Err(unknown(connection, "output"));
            }
        };
        let layout = if field == Field::Cell {
            converter.layout
        } else {
            POINTER
        };
        let offset = field_offset(*end, layout.align());
        *end = offset + layout.size();
        Ok(Self {
            converter,
            field,
            offset,
        })
    }
}

impl Reading {
    fn read(connection: &Connection, reading: &Object) -> PyResult<Self> {
        let index = reading.get(c"output")?.to_bits()? as usize;
        let mut parts = (reading.get(c"parts")?).map_items(|it| Self::read(connection, it))?;
        match (reading.get(c"kind")?.to_str()?, parts.len()) {
            ("field", 0) => Ok(Self::Field(index)),
            ("optional", 1) => Ok(Self::Optional(index, parts.remove(0).into())),
            ("tuple", _) => Ok(Self::Tuple(parts)),
            (name, _) => Err(unknown(connection, name)),
        }
    }
}
