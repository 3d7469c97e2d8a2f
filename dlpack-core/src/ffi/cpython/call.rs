//! The interpreter of call plans.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::iter::zip;
use core::mem::{self, MaybeUninit};

use dlpack_convention::{ERROR_BYTES, Status};

use super::capsule::{Builtin, CallWithCallbacks};
use super::cells::Reader;
use super::converter::{Converter, Kind};
use super::inputs::{Callbacks, Inputs, Loan, pointer_slot};
use super::object::{Object, PyResult, Python, Raised};
use super::outputs::Outputs;
use super::plan::{Input, MOST_PARAMETERS, Plan};
use super::results::Destination;
use crate::ffi::block::Block;
use crate::ffi::entries::Slot;
use crate::ffi::message::whole_message;
use crate::ffi::typed_error::Thrown;

/// Outputs up to this many slots need no allocation.
const USUAL_OUTPUTS: usize = 16;

impl Builtin for Plan {
    const NAME: &CStr = c"call";

    #[inline(always)]
    fn call(&self, py: Python, arguments: &[Object]) -> PyResult<Object> {
        if arguments.len() != self.inputs.len() {
            let (expected, got) = (self.inputs.len(), arguments.len());
            let message = format!("expected {expected} arguments, got {got}");
            return Err((self.connection).fail(Status::Mismatch as i32, &message));
        }
        let stream = self.has_stream.then(|| current_stream(self, arguments));
        let mut slots = [const { Slot::uninit() }; MOST_PARAMETERS];
        let result = Call {
            py,
            plan: self,
            arguments,
            inputs: Inputs::new(self, stream.transpose()?),
            slots: slots.as_mut_ptr(),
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
    /// One for each input.
    slots: *mut Slot,
}

/// A `dlpack_error`, and the pointer that follows it if the function has an exported error.
#[repr(C)]
struct Report {
    message: [u8; ERROR_BYTES],
    thrown: *mut c_void,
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
            let slot = self.slots.wrapping_add(index);
            let parameter = (self.convert(input, value, &mut loan, slot))
                .map_err(|raised| self.inputs.name_failure(raised, &input.name))?;
            // SAFETY: each input has a slot.
            unsafe { slot.write(parameter) };
            index += 1;
        }
        match self
            .inputs
            .arena
            .as_ref()
            .and_then(|it| it.callbacks.clone())
        {
            None => self.run(),
            Some(callbacks) => self.run_with(&callbacks),
        }
    }

    #[inline(always)]
    fn convert(
        &mut self,
        input: &Input,
        value: &Object,
        loan: &mut Loan<'_>,
        slot: *mut Slot,
    ) -> PyResult<Slot> {
        let Input { converter, .. } = input;
        if let Some(parameter) = self.inputs.parameter(converter, value, loan, slot.cast())? {
            return Ok(parameter);
        }
        let cell = match &converter.kind {
            Kind::Callback(signature) => self.inputs.new_callback(input, signature, value),
            _ => self.inputs.new_cell(converter, value),
        };
        Ok(pointer_slot(cell?))
    }

    /// If the call fails after a callback has raised, the caller gets that exception. An interrupt is
    /// raised again even if the function has ignored it.
    #[inline(never)]
    fn run_with(&mut self, callbacks: &Callbacks) -> PyResult<Object> {
        callbacks.library.set(self.inputs.library);
        let result = {
            let _running = CallWithCallbacks::start();
            self.run()
        };
        match (callbacks.exception.take(), result) {
            (None, result) => result,
            (Some(exception), Ok(value)) => {
                let ignored = self.plan.connection.attempt::<()>(Err(exception.raise()));
                ignored.map(|_| value)
            }
            (Some(exception), Err(raised)) => {
                drop(self.py.take_exception(raised));
                Err(exception.raise())
            }
        }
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
        let mut error = MaybeUninit::<Report>::uninit();
        let pointers = Pointers(self.slots, fields.cast(), error.as_mut_ptr().cast());
        let function = plan.function;
        let status = py.detached(move || {
            let Pointers(slots, out, error) = { pointers };
            // SAFETY: the function has the checksum of the signature that the plan was made from. So
            // each slot has its argument, which a loan keeps valid, and `out` has room for the outputs.
            unsafe { function(slots, out, error) }
        });
        let destination = Destination::new(
            plan.connection,
            self.inputs.library,
            self.inputs.stream.as_ref(),
        );
        let reader = Reader {
            py,
            destination: &destination,
        };
        if status != 0 {
            // SAFETY: the call has failed.
            let error = unsafe { self.failure(reader, status, error.as_ptr()) };
            return Err(self.fail(error));
        }

        // SAFETY: the call has succeeded, so it has filled the fields, which outlive `outputs`.
        let outputs = unsafe { Outputs::new(plan, fields.cast(), reader) };
        self.leave_stream()?;
        let result = outputs.into_result()?;
        if self.inputs.given.is_some() {
            self.note_given(&result)?;
        }
        Ok(result)
    }

    /// The exception for a status, with the fields of an exported error.
    ///
    /// # Safety
    ///
    /// The function has just failed on this thread, and has written `report`.
    #[cold]
    unsafe fn failure(
        &self,
        reader: Reader<'_>,
        status: i32,
        report: *const Report,
    ) -> PyResult<Object> {
        let Plan {
            connection,
            variants,
            ..
        } = self.plan;
        // SAFETY: it has written the message, whose whole text is copied before any other call. A
        // function with variants has also written null, or a block with one of them and its fields.
        unsafe {
            let message = CStr::from_ptr(whole_message(report.cast()))
                .to_string_lossy()
                .into_owned();
            let block = if variants.is_empty() {
                Block::NULL
            } else {
                Block::from_raw((*report).thrown)
            };
            let Some(thrown) = block.as_raw().cast::<Thrown>().as_ref() else {
                return connection.failure(status, &message, &connection.none);
            };
            let variant = &variants[thrown.variant as usize];
            let error = connection.failure(status, &message, &variant.class)?;
            reader.set_fields(&error, &variant.fields, thrown.fields.as_raw().cast())?;
            Ok(error)
        }
    }

    #[cold]
    fn fail(&self, error: PyResult<Object>) -> Raised {
        let error = error.unwrap_or_else(|raised| self.py.take_exception(raised));
        self.leave_stream()
            .map_or_else(|raised| raised, |()| error.raise())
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
        // SAFETY: each place is a slot or is in the arena, and the call comes next.
        unsafe { self.inputs.hand_over() };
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

/// The helpers' `CurrentStream` for the tensors in these arguments.
#[cold]
fn current_stream(plan: &Plan, arguments: &[Object]) -> PyResult<Object> {
    let mut tensors = Vec::new();
    for (input, value) in zip(&plan.inputs, arguments) {
        // A value of the wrong form is refused when it is converted.
        let found = find_tensors(&input.converter, value, &plan.connection.none, &mut tensors);
        plan.connection.attempt(found.map(Some))?;
    }
    let function = &plan.connection.current_stream;
    function.call([&function.py().tuple(tensors)?])
}

fn find_tensors(
    converter: &Converter,
    value: &Object,
    none: &Object,
    found: &mut Vec<Object>,
) -> PyResult<()> {
    if value.is(none) || !converter.has(|kind| matches!(kind, Kind::Tensor(_))) {
        return Ok(());
    }
    let items = || converter.to_c.call([value])?.items();
    match &converter.kind {
        Kind::Tensor(_) => found.push(value.clone()),
        Kind::List(item) => {
            for value in items()?.iter() {
                find_tensors(item, &value, none, found)?;
            }
        }
        Kind::Tuple(members) => {
            for (member, value) in zip(&members.all, items()?.iter()) {
                find_tensors(&member.converter, &value, none, found)?;
            }
        }
        Kind::Record { fields, .. } => {
            for field in &fields.all {
                find_tensors(
                    &field.converter,
                    &value.attribute(&field.attribute)?,
                    none,
                    found,
                )?;
            }
        }
        // A callback's tensors are not the caller's, and no other kind has any.
        _ => {}
    }
    Ok(())
}
