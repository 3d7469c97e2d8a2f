//! The types of arrays: a tensor or a list going in, and a copy coming out.

use super::answers::{Count, Out, Use};
use super::keys::ownership;
use super::passing::{Entry, Passing, refuse};
use super::spelling::Kind;
use super::tensor;
use super::value::{Typed, Types, optional_if_set};
use crate::model::interface::{
    Access, CType, Direction, Dtype, Elements, Length, Memory, OutArray, Scalar, TensorType, Value,
};

impl<'a> Types<'a> {
    pub(super) fn array_argument(&mut self, entry: &Entry<'a>) -> Option<Typed> {
        let Entry { table, ty, .. } = entry;
        let owner = ownership(entry, self.problems);
        let dtype = self.dtype_of(entry)?;
        if dtype.is_none() && !matches!(table.lengths(), [Count::Named(_)]) {
            let what = "no array of fixed-size numbers, so its length is one parameter";
            return self.fail(refuse(table, what));
        }
        let out = table.out.as_ref().map(|it| it.value);
        let (value, c) = if dtype.is_some() || entry.is_buffer() && matches!(ty.kind, Kind::Void) {
            let is_only_read = (table.access.iter()).any(|it| it.value == Use::Read);
            let writable = ty.is_mutable() && !is_only_read;
            let tensor = self.report(tensor::of_array(table, dtype, writable, self.model))?;
            (
                Value::Tensor(tensor.shown(false)),
                CType::PlainTensor(tensor.into()),
            )
        } else if ty.is_mutable() && out != Some(Out::No) {
            let help =
                "add `out = true` if the function fills it, or `out = false` if it only reads it";
            return self.fail(refuse(table, "an array that cannot be changed in place").help(help));
        } else if entry.is_buffer() {
            (
                Value::Text,
                CType::Text {
                    owned: false,
                    release: None,
                },
            )
        } else {
            let cell = self.list_cell(entry, owner)?;
            self.mark(table, cell, Direction::In)?;
            let (ownership, release) = (owner, None);
            (
                self.cells.get(cell).ty.clone(),
                CType::PlainCell {
                    cell,
                    ownership,
                    release,
                },
            )
        };
        let value = optional_if_set(table, value);
        Some(Typed { value, c })
    }

    pub(super) fn array_result(
        &mut self,
        entry: &Entry<'a>,
        extents: Vec<Length>,
        capacity: Vec<Length>,
    ) -> Option<Typed> {
        let owner = ownership(entry, self.problems);
        let is_reserved = entry.passing == Passing::Reserved;
        let release = match is_reserved {
            true => None,
            false => self.release_of_memory(entry, owner)?,
        };
        let (value, of) = match (entry.ty.kind, self.dtype_of(entry)?) {
            (Kind::Scalar(Scalar::U8), _) if extents.len() == 1 => (Value::Blob, Elements::Bytes),
            (_, Some(dtype)) => (tensor_of(&dtype, &extents), Elements::Numbers { dtype }),
            _ if extents.len() > 1 => {
                let what = "no array of fixed-size numbers, so it has one axis";
                return self.fail(refuse(entry.table, what));
            }
            (Kind::Void, _) if entry.is_buffer() => (Value::Blob, Elements::Bytes),
            (Kind::Char, _) if entry.is_buffer() => (
                Value::Text,
                Elements::Text {
                    stops_at_zero: is_reserved,
                },
            ),
            _ => {
                let cell = self.list_cell(entry, owner)?;
                self.mark(entry.table, cell, Direction::Out)?;
                (self.cells.get(cell).ty.clone(), Elements::List { cell })
            }
        };
        let c = CType::Array(
            OutArray {
                of,
                extents,
                capacity,
                release,
            }
            .into(),
        );
        Some(Typed { value, c })
    }

    /// That of the elements, if they are numbers of one size on every target.
    fn dtype_of(&mut self, entry: &Entry<'a>) -> Option<Option<Dtype>> {
        match entry.ty.kind {
            Kind::Scalar(name) if name.fixed_size().is_some() => {
                let dtype = tensor::dtype_of(name, &entry.table.ty.place, self.model);
                self.report(dtype).map(Some)
            }
            _ => Some(None),
        }
    }
}

fn tensor_of(dtype: &Dtype, extents: &[Length]) -> Value {
    let extent = |length: &Length| match length {
        Length::Fixed { count } => Some(*count),
        Length::Input { .. } | Length::Output { .. } => None,
    };
    Value::Tensor(TensorType {
        access: Access::Own,
        dtype: Some(dtype.clone()),
        dtypes: Vec::new(),
        shape: Some(extents.iter().map(extent).collect()),
        memory: Memory::Contiguous,
    })
}
