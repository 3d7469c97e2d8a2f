//! From the struct that a function has filled to its result in Python.

use core::{mem, ptr};

use super::cells::{Reader, take_pointer};
use super::converter::Kind;
use super::object::{Object, PyResult};
use super::plan::{Field, Output, Plan, Reading};
use crate::Tensor;
use crate::ffi::block::{Block, free_block};
use crate::ffi::objects::free_object;
use crate::ffi::text::{NewText, free_text};

/// The outputs of a call that has succeeded. Dropping them releases those that were not taken.
pub(super) struct Outputs<'a> {
    plan: &'a Plan,
    fields: *mut u8,
    reader: Reader<'a>,
}

impl<'a> Outputs<'a> {
    /// # Safety
    ///
    /// The plan's function has filled `fields`, which stays in place and is used by nothing else.
    #[inline(always)]
    pub(super) unsafe fn new(plan: &'a Plan, fields: *mut u8, reader: Reader<'a>) -> Self {
        Self {
            plan,
            fields,
            reader,
        }
    }

    #[inline(always)]
    pub(super) fn into_result(mut self) -> PyResult<Object> {
        let result = match &self.plan.reading {
            None => self.plan.connection.none.clone(),
            // Not through the recursive function, so that the usual result is inlined.
            Some(Reading::Field(index)) => self.take(*index)?,
            Some(reading) => self.read(reading)?,
        };
        // All have been taken, or are absent and so null.
        mem::forget(self);
        Ok(result)
    }

    fn read(&mut self, reading: &Reading) -> PyResult<Object> {
        match reading {
            Reading::Field(index) => self.take(*index),
            Reading::Optional(index, _) if self.is_zero(&self.plan.outputs[*index]) => {
                Ok(self.plan.connection.none.clone())
            }
            Reading::Optional(_, present) => self.read(present),
            Reading::Tuple(items) => {
                (self.reader.py).tuple_with(items.len(), |at| self.read(&items[at]))
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, index: usize) -> PyResult<Object> {
        let (reader, output) = (self.reader, &self.plan.outputs[index]);
        let field = self.field(output);
        // SAFETY: the field holds what the plan says, which the library has made, and is taken once.
        unsafe {
            match output.field {
                Field::Cell => reader.read_present(&output.converter, field),
                Field::Text => {
                    (reader.py).text(NewText::from_raw(take_pointer(field).cast()).as_bytes())
                }
                Field::Block => {
                    // After a failure it stays in its field, since it may still have objects.
                    let value = reader.read(&output.converter, field.cast::<*mut u8>().read())?;
                    drop(Block::from_raw(take_pointer(field)));
                    Ok(value)
                }
            }
        }
    }

    #[inline(always)]
    fn field(&self, output: &Output) -> *mut u8 {
        self.fields.wrapping_add(output.offset)
    }

    /// Of a flag or a pointer.
    fn is_zero(&self, output: &Output) -> bool {
        let field = self.field(output);
        // SAFETY: the struct has that field.
        unsafe {
            match output.converter.kind {
                Kind::Number(number) => number.storage().bits_at(field) == 0,
                _ => field.cast::<*const u8>().read().is_null(),
            }
        }
    }
}

impl Drop for Outputs<'_> {
    #[cold]
    fn drop(&mut self) {
        for output in &self.plan.outputs {
            if matches!(output.converter.kind, Kind::Number(_) | Kind::Enum { .. }) {
                continue;
            }
            // SAFETY: any other field is a pointer.
            let address = unsafe { take_pointer(self.field(output)) }.expose_provenance();
            let is_object = matches!(output.converter.kind, Kind::Object { .. });
            let (field, pointer) = (output.field, move || {
                ptr::with_exposed_provenance_mut::<u8>(address)
            });
            // SAFETY: it is null, or what the field holds, which was given up and not taken.
            self.reader.py.detached(move || unsafe {
                match field {
                    Field::Text => free_text(pointer().cast()),
                    Field::Block => free_block(pointer().cast()),
                    Field::Cell if is_object => free_object(pointer().cast()),
                    Field::Cell => drop(Tensor::from_raw(pointer().cast())),
                }
            });
        }
    }
}
