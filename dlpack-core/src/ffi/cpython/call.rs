//! The interpreter of call plans.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::iter::zip;
use core::mem::{self, MaybeUninit};

use dlpack_convention::{ERROR_BYTES, Status};

use super::capsule::Builtin;
use super::inputs::{Inputs, Loan, pointer_slot};
use super::object::{Object, PyResult, Python, Raised};
use super::outputs::Outputs;
use super::plan::{MOST_PARAMETERS, Plan};
use super::results::Destination;
use crate::ffi::entries::Slot;
use crate::ffi::message::whole_message;
use crate::frameworks::Library;

/// Outputs up to this many slots need no allocation.
const USUAL_OUTPUTS: usize = 16;

impl Builtin for Plan {
    const NAME: &CStr = c"call";

    #[inline(always)]
    fn call(&self, py: Python, arguments: &[Object]) -> PyResult<Object> {
        if arguments.len() != self.inputs.len() {
            let (expected, got) = (self.inputs.len(), arguments.len());
            let message = format!("expected {expected} arguments, got {got}");
            return Err((self.connection).fail(Status::Mismatch as i32, message.as_bytes()));
        }
        let mut slots = [const { Slot::uninit() }; MOST_PARAMETERS];
        let result = Call {
            py,
            plan: self,
            arguments,
            inputs: Inputs::new(self, arguments)?,
            slots: &mut slots,
        }
        .run_from(0);
        // The function may have released its given tensors, or those that they replace.
        self.connection.releases.flush(py);
        result
    }
}

struct Call<'a> {
    py: Python,
    plan: &'a Plan,
    arguments: &'a [Object],
    inputs: Inputs<'a>,
    slots: &'a mut [Slot; MOST_PARAMETERS],
}

/// The pointers that a function gets, on their way past the release of the GIL.
struct Pointers(*const Slot, *mut c_void, *mut c_void);

// SAFETY: they stay on this thread, and none of them points to a Python object's header.
unsafe impl Send for Pointers {}

impl Call<'_> {
    /// Converts the arguments from `index` on, and then makes the call.
    ///
    /// Each loan has a stack frame of its own. So none is allocated or moved, and they end in reverse
    /// order on every path.
    fn run_from(&mut self, mut index: usize) -> PyResult<Object> {
        let mut description = MaybeUninit::uninit();
        let mut loan = Loan::new(&mut description);
        let mut is_loan_used = false;
        for (input, value) in zip(&self.plan.inputs[index..], &self.arguments[index..]) {
            if input.needs_loan && mem::replace(&mut is_loan_used, true) {
                return self.run_from(index);
            }
            self.slots[index] = self.inputs.convert(index, input, value, &mut loan)?;
            index += 1;
        }
        self.run()
    }

    #[inline(always)]
    fn run(&mut self) -> PyResult<Object> {
        let (py, plan) = (self.py, self.plan);
        if self.inputs.given.is_some() {
            self.hand_over()?;
        }

        let mut usual = [const { Slot::uninit() }; USUAL_OUTPUTS];
        let mut large;
        let fields = match plan.outputs_size.div_ceil(size_of::<Slot>()) {
            ..=USUAL_OUTPUTS => usual.as_mut_ptr(),
            count => {
                large = vec![Slot::uninit(); count];
                large.as_mut_ptr()
            }
        };
        let mut error = MaybeUninit::<[u8; ERROR_BYTES]>::uninit();
        let pointers = Pointers(
            self.slots.as_ptr(),
            fields.cast(),
            error.as_mut_ptr().cast(),
        );
        let function = plan.function;
        let status = py.detached(move || {
            let Pointers(slots, out, error) = { pointers };
            // SAFETY: the function has the checksum of the signature that the plan was made from. So
            // each slot has its argument, which a loan keeps valid, and `out` has room for the outputs.
            unsafe { function(slots, out, error) }
        });
        if status != 0 {
            // SAFETY: a failed call has written its message, and the whole text lasts until this
            // thread's next failure.
            let message = unsafe { CStr::from_ptr(whole_message(error.as_ptr().cast())) };
            return Err(self.fail(status, message.to_bytes().to_vec()));
        }

        let destination = Destination {
            connection: plan.connection,
            library: self.inputs.library.unwrap_or(Library::Other),
            stream: self.inputs.stream.as_ref(),
        };
        // SAFETY: the call has succeeded, so it has filled the fields, which outlive `outputs`.
        let outputs = unsafe { Outputs::new(py, plan, fields.cast(), &destination) };
        self.leave_stream()?;
        let result = outputs.into_result()?;
        if self.inputs.given.is_some() {
            self.note_given(&result)?;
        }
        Ok(result)
    }

    /// It takes a copy of the message, since the helpers can run other calls.
    #[cold]
    fn fail(&self, status: i32, message: Vec<u8>) -> Raised {
        match self.leave_stream() {
            Ok(()) => self.plan.connection.fail(status, &message),
            Err(raised) => raised,
        }
    }

    /// Lets the helpers wait for the function's work, if an argument is used on another stream.
    #[inline(always)]
    fn leave_stream(&self) -> PyResult<()> {
        match &self.inputs.stream {
            Some(stream) => stream.get(c"leave")?.call([]).map(drop),
            None => Ok(()),
        }
    }

    /// From here on, the function owns the given tensors. Nothing may fail until it is called.
    #[cold]
    fn hand_over(&mut self) -> PyResult<()> {
        for argument in self.arguments {
            self.note_given(argument)?;
        }
        for (index, tensor) in (self.inputs.given.iter_mut()).flat_map(|it| it.tensors.drain(..)) {
            self.slots[index] = pointer_slot(tensor.into_raw());
        }
        Ok(())
    }

    /// Tells the helpers that each object in `value` may have kept the given tensors.
    #[cold]
    fn note_given(&self, value: &Object) -> PyResult<()> {
        for loan in self.inputs.given.iter().flat_map(|it| &it.watched) {
            self.plan.connection.note_given.call([loan, value])?;
        }
        Ok(())
    }
}
