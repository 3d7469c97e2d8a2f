//! From the struct that a function has filled to its result in Python.

use alloc::ffi::CString;
use core::ffi::c_void;
use core::{mem, ptr};

use super::number::Number;
use super::object::{Object, PyResult, Python};
use super::plan::{Output, OutputKind, Plan, Reading};
use super::results::Destination;
use crate::Tensor;
use crate::ffi::objects::free_object;
use crate::ffi::result::free_text;

/// The outputs of a call that has succeeded. Dropping them releases those that were not taken.
pub(super) struct Outputs<'a> {
    py: Python,
    plan: &'a Plan,
    fields: *mut u8,
    destination: &'a Destination<'a>,
}

impl<'a> Outputs<'a> {
    /// # Safety
    ///
    /// The plan's function has filled `fields`, which stays in place and is used by nothing else.
    #[inline(always)]
    pub(super) unsafe fn new(
        py: Python,
        plan: &'a Plan,
        fields: *mut u8,
        destination: &'a Destination<'a>,
    ) -> Self {
        Self {
            py,
            plan,
            fields,
            destination,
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
            Reading::Optional(index, _) if self.bits(&self.plan.outputs[*index]) == 0 => {
                Ok(self.plan.connection.none.clone())
            }
            Reading::Optional(_, present) => self.read(present),
            Reading::Tuple(items) => (self.py).tuple_with(items.len(), |at| self.read(&items[at])),
        }
    }

    #[inline(always)]
    fn take(&mut self, index: usize) -> PyResult<Object> {
        let (py, connection, output) = (self.py, self.plan.connection, &self.plan.outputs[index]);
        let bits = self.bits(output);
        match &output.kind {
            OutputKind::Number(Number::Bool) => Ok(connection.truth(bits != 0)),
            OutputKind::Number(Number::Integer(integer)) => integer.to_python(py, bits),
            OutputKind::Number(Number::F32) => py.float(f32::from_bits(bits as u32).into()),
            OutputKind::Number(Number::F64) => py.float(f64::from_bits(bits)),
            OutputKind::Enum { from_c } => {
                from_c.call([&output.kind.storage().to_python(py, bits)?])
            }
            OutputKind::Text => {
                // SAFETY: the library made this text with `CString::into_raw`, and it is taken once.
                let text = unsafe { CString::from_raw(self.take_pointer(output).cast()) };
                py.text(text.as_bytes())
            }
            OutputKind::Tensor => {
                // SAFETY: the library has given this tensor up, and it is taken once.
                unsafe {
                    self.destination
                        .receive(py, self.take_pointer(output).cast())
                }
            }
            OutputKind::Object { from_c } => {
                // It stays in its field until an instance has it. Closing it twice does no harm.
                let instance = from_c.call([&py.unsigned(bits)?])?;
                self.take_pointer(output);
                Ok(instance)
            }
        }
    }

    #[inline(always)]
    fn bits(&self, output: &Output) -> u64 {
        // SAFETY: the struct has a field of this size at this offset.
        unsafe {
            output
                .kind
                .storage()
                .bits_at(self.fields.add(output.offset))
        }
    }

    /// Leaves null in the field, which is a pointer.
    #[inline(always)]
    fn take_pointer(&mut self, output: &Output) -> *mut c_void {
        // SAFETY: the struct has a pointer at this offset, and is aligned as C would align it.
        unsafe { (self.fields.add(output.offset).cast::<*mut c_void>()).replace(ptr::null_mut()) }
    }
}

impl Drop for Outputs<'_> {
    #[cold]
    fn drop(&mut self) {
        for output in &self.plan.outputs {
            match output.kind {
                OutputKind::Number(_) | OutputKind::Enum { .. } => {}
                // SAFETY: it is null, or text of this library that was not taken.
                OutputKind::Text => unsafe { free_text(self.take_pointer(output).cast()) },
                OutputKind::Tensor => {
                    // SAFETY: it is null, or a tensor that was given up and not taken.
                    drop(unsafe { Tensor::from_raw(self.take_pointer(output).cast()) });
                }
                OutputKind::Object { .. } => {
                    let key = self.take_pointer(output).addr();
                    (self.py).detached(|| free_object(ptr::without_provenance(key)));
                }
            }
        }
    }
}
