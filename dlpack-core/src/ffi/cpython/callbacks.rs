//! Python's callables as the callbacks of an exported function.

use alloc::format;
use alloc::rc::Rc;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::ffi::{c_int, c_void};
use core::ptr;

use dlpack_convention::Status;

use super::api;
use super::cells::Reader;
use super::converter::{Access, Kind, Member, Signature};
use super::inputs::{Callbacks, Inputs};
use super::object::{Object, PyResult, Python, Raised};
use super::plan::{Input, Plan};
use super::results::Destination;
use crate::abi::DLManagedTensorVersioned;
use crate::ffi::callback::RawCallback;
use crate::ffi::message;
use crate::frameworks::Library;
use crate::layout::dtype::is_bool;
use crate::{Tensor, TensorRef};

/// One callback. The plan outlives it, whatever the types say.
struct Context {
    plan: &'static Plan,
    name: &'static str,
    signature: &'static Signature,
    function: Object,
    /// The calling thread's state, with which it attaches again.
    thread: *mut c_void,
    shared: Rc<Callbacks>,
    /// The last result, and what its cell points into.
    reply: RefCell<Option<(Inputs<'static>, Object)>>,
}

impl Inputs<'_> {
    /// The address of the C struct for the callable `function`.
    #[inline(never)]
    pub(super) fn new_callback(
        &mut self,
        input: &Input,
        signature: &Signature,
        function: &Object,
    ) -> PyResult<*mut u8> {
        input.converter.to_c.call([function])?;
        // SAFETY: the thread is attached. All three references are into the plan, which outlives
        // `self`, and only `self` keeps the context.
        let context = Rc::new(unsafe {
            Context {
                plan: &*ptr::from_ref(self.plan),
                name: &*ptr::from_ref(input.name.as_str()),
                signature: &*ptr::from_ref(signature),
                function: function.clone(),
                thread: api::PyThreadState_Get(),
                shared: self.arena().callbacks.get_or_insert_default().clone(),
                reply: RefCell::default(),
            }
        });
        let callback = RawCallback {
            function: Some(enter),
            context: Rc::as_ptr(&context).cast_mut().cast(),
        };
        self.arena().contexts.push(context);
        let cell = self.allocate(input.converter.layout, 1)?;
        // SAFETY: it has that layout.
        unsafe { cell.cast::<RawCallback>().write(callback) };
        Ok(cell)
    }
}

/// # Safety
///
/// The library calls it on the calling thread, which is detached, with the callback's own context and
/// structs.
unsafe extern "C" fn enter(
    context: *mut c_void,
    arguments: *mut c_void,
    result: *mut c_void,
    error: *mut c_void,
) -> c_int {
    // SAFETY: these are the function's own conditions. No object is used once it has detached again.
    unsafe {
        let context = &*context.cast::<Context>();
        api::PyEval_RestoreThread(context.thread);
        let py = Python::assume_attached();
        let status = match context.run(py, arguments.cast(), result.cast()) {
            Ok(()) => 0,
            Err(raised) => context.fail(py, raised, error.cast()),
        };
        api::PyEval_SaveThread();
        status
    }
}

impl Context {
    /// # Safety
    ///
    /// `arguments` has the cells of the signature's parameters, and `result` has room for its result.
    unsafe fn run(&self, py: Python, arguments: *mut u8, result: *mut u8) -> PyResult<()> {
        let connection = self.plan.connection;
        let destination = Destination::new(connection, self.shared.library.get(), None);
        let reader = Reader {
            py,
            destination: &destination,
        };
        let mut written = Vec::new();
        // SAFETY: this is the function's own condition.
        let mut read = |member: &Member| unsafe {
            match member.converter.kind {
                Kind::View(access) => {
                    copy_of_view(reader, arguments.add(member.offset), access, &mut written)
                }
                _ => reader.member(member, arguments),
            }
        };
        let value = match &self.signature.parameters.all[..] {
            [] => self.function.call([]),
            [only] => self.function.call([&read(only)?]),
            [first, second] => self.function.call([&read(first)?, &read(second)?]),
            all => (self.function).call_with(all.iter().map(read).collect::<PyResult<_>>()?),
        };
        for (view, copy) in written {
            // SAFETY: the library has lent the view for writing, until this returns.
            unsafe { copy_back(&view, &copy) };
        }
        let value = value?;
        if let Some(converter) = &self.signature.result {
            let mut inputs = Inputs::new(self.plan, None);
            // SAFETY: there is room for the cell. `reply` keeps what it points into, and the library
            // receives it next.
            unsafe {
                (inputs.write(converter, &value, result))
                    .map_err(|raised| inputs.name_failure(raised, &format!("{}()", self.name)))?;
                inputs.hand_over();
            }
            drop(self.reply.replace(Some((inputs, value))));
        }
        Ok(())
    }

    /// Keeps the exception for the caller, and writes its text for Rust.
    ///
    /// # Safety
    ///
    /// `error` is a `dlpack_error` that can be written.
    #[cold]
    unsafe fn fail(&self, py: Python, raised: Raised, error: *mut u8) -> c_int {
        let exception = py.take_exception(raised);
        let describe = self.plan.connection.helpers.get(c"describe_exception");
        let written = describe
            .and_then(|it| it.call([&exception]))
            .and_then(|text| {
                // SAFETY: this is the function's own condition.
                text.to_str()
                    .map(|text| unsafe { message::write(text, error) })
            });
        if let Err(raised) = written {
            drop(py.take_exception(raised));
        }
        self.shared.exception.set(Some(exception));
        Status::Failed as c_int
    }
}

/// An array over a view could outlive the callback, and nothing could take it back. So Python gets a
/// copy. One that may be written to is added to `written`.
///
/// # Safety
///
/// `cell` points to a tensor that the library lends for `'a`.
unsafe fn copy_of_view<'a>(
    Reader { py, destination }: Reader<'_>,
    cell: *mut u8,
    access: Access,
    written: &mut Vec<(TensorRef<'a>, Arc<Tensor>)>,
) -> PyResult<Object> {
    let connection = destination.connection;
    // SAFETY: this is the function's own condition. The copy is given up, or else is shared with
    // Python, and is then read only as bytes.
    unsafe {
        let managed = &*cell.cast::<*const DLManagedTensorVersioned>().read();
        let view = TensorRef::from_raw(&managed.dl_tensor, managed.flags)
            .map_err(|it| connection.refuse(it))?;
        let copy = view.to_contiguous().map_err(|it| connection.refuse(it))?;
        if access == Access::Read {
            return destination.receive(py, copy.into_raw());
        }
        let copy = Arc::new(copy);
        let shared = Tensor::from_borrowed(&copy, Arc::clone(&copy));
        written.push((view, copy));
        // JAX's arrays cannot be written to.
        let library = if destination.library == Library::Jax {
            Library::Other
        } else {
            destination.library
        };
        Destination {
            library,
            ..*destination
        }
        .receive(py, shared.into_raw())
    }
}

/// # Safety
///
/// `view` is on the CPU and can be written to, and `copy` is its contiguous copy.
unsafe fn copy_back(view: &TensorRef<'_>, copy: &Tensor) {
    let size = view.pitch() as usize / 8;
    let (shape, strides) = (view.shape(), Vec::from_iter(view.strides()));
    for position in 0..view.element_count() {
        let (mut rest, mut offset) = (position as i64, 0);
        for (extent, stride) in shape.iter().zip(&strides).rev() {
            offset += rest % extent * stride;
            rest /= extent;
        }
        // SAFETY: these are the same element of the two, and Rust's `bool` is only 0 or 1.
        unsafe {
            let from = copy.first_byte().add(position * size);
            let to = view.first_byte().offset(offset as isize * size as isize);
            match is_bool(view.dtype()) {
                true => (0..size).for_each(|at| to.add(at).write(from.add(at).read().min(1))),
                false => to.copy_from_nonoverlapping(from, size),
            }
        }
    }
}
