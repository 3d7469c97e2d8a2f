//! From Python's arguments to a C function's.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr;

use super::connection::Connection;
use super::converter::{Access, Converter, Kind};
use super::number::{Integer, Number};
use super::object::{Object, PyResult, Raised};
use super::plan::Plan;
use super::torch::Description;
use crate::abi::DLManagedTensorVersioned;
use crate::ffi::cell::Span;
use crate::ffi::entries::Slot;
use crate::frameworks::Library;
use crate::{Tensor, TensorRef};

/// What one C argument points into. It stays in place until the call has returned.
pub(super) struct Loan<'a> {
    pub(super) keeper: Option<Object>,
    /// An optional number, or the span of a text.
    cell: MaybeUninit<[Slot; 2]>,
    description: &'a mut MaybeUninit<Description>,
}

impl<'a> Loan<'a> {
    /// The description is a variable of its own, or the compiler would fill it with zeros.
    #[inline(always)]
    pub(super) fn new(description: &'a mut MaybeUninit<Description>) -> Self {
        Self {
            keeper: None,
            cell: MaybeUninit::uninit(),
            description,
        }
    }

    /// Keeps `cell`, and gives its address.
    #[inline(always)]
    fn store<C>(&mut self, cell: C) -> Slot {
        const { assert!(size_of::<C>() <= size_of::<[Slot; 2]>()) };
        let address = self.cell.as_mut_ptr().cast::<C>();
        // SAFETY: there is room, and no cell is aligned to more than a slot.
        unsafe { address.write(cell) };
        pointer_slot(address)
    }
}

/// Converts the arguments of one call, and remembers what the rest of it needs to know of them.
pub(super) struct Inputs<'a> {
    pub(super) plan: &'a Plan,
    pub(super) connection: &'static Connection,
    /// That of the first tensor argument.
    pub(super) library: Option<Library>,
    /// The helpers' `CurrentStream`, if the function takes a stream.
    pub(super) stream: Option<Object>,
    /// Boxed, so that a call without any has little to set up and to drop.
    pub(super) given: Option<Box<Given>>,
    /// Likewise.
    pub(super) arena: Option<Box<Arena>>,
}

/// What lists, records and callbacks point into. None of it moves until the call has returned.
#[derive(Default)]
pub(super) struct Arena {
    pub(super) memory: Vec<Vec<Slot>>,
    pub(super) keepers: Vec<Object>,
    pub(super) callbacks: Option<Rc<Callbacks>>,
    pub(super) contexts: Vec<Rc<dyn Any>>,
    /// After a failure, where in the argument it was, such as `[1].ids`.
    pub(super) path: String,
}

/// What the callbacks of one call share.
#[derive(Default)]
pub(super) struct Callbacks {
    /// That of the arrays that they get. It is known once all arguments have been converted.
    pub(super) library: Cell<Option<Library>>,
    /// The last that one has raised.
    pub(super) exception: Cell<Option<Object>>,
}

#[derive(Default)]
pub(super) struct Given {
    /// Each tensor, after the place for its pointer. They stay ours until all arguments have passed.
    tensors: Vec<(*mut u8, Tensor)>,
    /// The helpers' loans behind those that an object may keep. Autograd hears of those.
    pub(super) watched: Vec<Object>,
}

#[inline(always)]
pub(super) fn pointer_slot<T>(pointer: *const T) -> Slot {
    let mut slot = Slot::uninit();
    // SAFETY: a slot has room for a pointer, and is aligned for one.
    unsafe { slot.as_mut_ptr().cast::<*const T>().write(pointer) };
    slot
}

pub(super) fn span_of(bytes: &[u8]) -> Span<u8> {
    let (first, count) = (bytes.as_ptr(), bytes.len());
    Span { first, count }
}

const NULL: Slot = Slot::new(0);

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub(super) fn new(plan: &'a Plan, stream: Option<Object>) -> Self {
        Self {
            plan,
            connection: plan.connection,
            library: None,
            stream,
            given: None,
            arena: None,
        }
    }

    /// The C parameter for a value, or `None` if that is a list, a record or the like. A given tensor is
    /// null, until [`hand_over`](Self::hand_over) writes its pointer to `place`.
    #[inline(always)]
    pub(super) fn parameter(
        &mut self,
        converter: &Converter,
        value: &Object,
        loan: &mut Loan<'_>,
        place: *mut u8,
    ) -> PyResult<Option<Slot>> {
        if converter.is_optional && value.is(&self.connection.none) {
            return Ok(Some(NULL));
        }
        Ok(Some(match &converter.kind {
            Kind::Number(_) | Kind::Enum { .. } if converter.is_optional => {
                loan.store(self.scalar(converter, value)?)
            }
            Kind::Number(_) | Kind::Enum { .. } => self.scalar(converter, value)?,
            Kind::Text => loan.store(self.text(converter, value)?),
            Kind::Tensor(Access::Own) => self.give(converter, value, loan, place).map(|()| NULL)?,
            Kind::Tensor(access) => pointer_slot(self.lend(converter, *access, value, loan)?),
            Kind::Object { class, is_mutable } => {
                self.object(converter, class, *is_mutable, value)?
            }
            Kind::Stream => self.stream_handle()?,
            Kind::Path | Kind::Blob | Kind::List(_) | Kind::Tuple(_) | Kind::Record { .. } => {
                return Ok(None);
            }
            Kind::Callback(_) | Kind::View(_) => return Ok(None),
        }))
    }

    /// From here on, the library owns the given tensors.
    ///
    /// # Safety
    ///
    /// The place of each can still be written, and the library receives them next.
    pub(super) unsafe fn hand_over(&mut self) {
        for (place, tensor) in (self.given.iter_mut()).flat_map(|it| it.tensors.drain(..)) {
            // SAFETY: this is the function's own condition.
            unsafe {
                place
                    .cast::<*mut DLManagedTensorVersioned>()
                    .write(tensor.into_raw())
            };
        }
    }

    /// Puts the place of the value that was refused in its exception's message.
    #[cold]
    pub(super) fn name_failure(&self, raised: Raised, name: &str) -> Raised {
        let py = self.connection.none.py();
        let error = py.take_exception(raised);
        let path = self.arena.as_ref().map_or("", |it| &it.path);
        let named = (self.connection.helpers.get(c"name_argument"))
            .and_then(|it| it.call([&error, &py.text([name, path].concat().as_bytes())?]));
        named.map_or_else(|raised| raised, |_| error.raise())
    }

    /// A number or an enum that is present.
    #[inline(always)]
    pub(super) fn scalar(&self, converter: &Converter, value: &Object) -> PyResult<Slot> {
        match &converter.kind {
            Kind::Number(number) => self.number(converter, *number, value),
            Kind::Enum { class } if value.class().is(class) => {
                self.number(converter, Number::Integer(Integer::ENUM), value)
            }
            _ => Ok(Integer::ENUM.slot(self.ask_helpers(converter, value)?.to_bits()?)),
        }
    }

    #[inline(always)]
    fn number(&self, converter: &Converter, number: Number, value: &Object) -> PyResult<Slot> {
        let bits = match self.connection.attempt(self.usual_number(number, value))? {
            Some(bits) => bits,
            None => number.bits_of(&self.ask_helpers(converter, value)?)?,
        };
        Ok(number.storage().slot(bits))
    }

    /// Python's own conversions go by `__index__` and `__float__`, as the helpers do.
    #[inline(always)]
    fn usual_number(&self, number: Number, value: &Object) -> PyResult<Option<u64>> {
        let Connection { yes, no, .. } = self.connection;
        Ok(match number {
            Number::Bool => (value.is(yes) || value.is(no)).then(|| value.is(yes).into()),
            Number::Integer(kind) => {
                (value.to_i64()?.filter(|&it| kind.holds(it))).map(|it| it as u64)
            }
            Number::F32 => {
                let single = value.to_f64()? as f32;
                single.is_finite().then(|| single.to_bits().into())
            }
            Number::F64 => Some(value.to_f64()?.to_bits()),
        })
    }

    /// The `value` of the ctypes object that the helpers' converter gives.
    #[cold]
    fn ask_helpers(&self, converter: &Converter, value: &Object) -> PyResult<Object> {
        let converted = converter.to_c.call([value])?;
        converted.attribute(&self.connection.names.value)
    }

    /// It is valid for as long as `value` is.
    #[inline(always)]
    pub(super) fn text(&self, converter: &Converter, value: &Object) -> PyResult<Span<u8>> {
        match self.connection.attempt(value.to_str().map(Some))? {
            Some(text) => Ok(span_of(text.as_bytes())),
            // The helpers say what is wrong with it.
            None => {
                (converter.to_c.call([value])).and_then(|_| Ok(span_of(value.to_str()?.as_bytes())))
            }
        }
    }

    #[inline(always)]
    fn object(
        &self,
        converter: &Converter,
        class: &Object,
        is_mutable: bool,
        value: &Object,
    ) -> PyResult<Slot> {
        let Connection { names, none, .. } = self.connection;
        // SAFETY: the converter of an object has its class.
        let is_instance = unsafe { value.is_instance_of(class) };
        // Autograd has to hear of a call that may write to the tensors that the object keeps.
        let is_usual = is_instance && (!is_mutable || value.attribute(&names.kept)?.is(none));
        let key = match is_usual {
            true => value.attribute(&names.key)?,
            false => self.ask_helpers(converter, value)?,
        };
        Ok(Integer::ADDRESS.slot(key.to_bits()?))
    }

    #[cold]
    fn stream_handle(&self) -> PyResult<Slot> {
        let stream = self.stream.as_ref().expect("the plan has a stream");
        Ok(Integer::ADDRESS.slot(stream.get(c"handle")?.to_bits()?))
    }

    /// A struct that is valid while `loan` stays.
    #[inline(always)]
    fn lend(
        &mut self,
        converter: &Converter,
        access: Access,
        value: &Object,
        loan: &mut Loan<'_>,
    ) -> PyResult<*const DLManagedTensorVersioned> {
        let library = self.exact_library_of(value)?;
        match self
            .connection
            .attempt(self.lend_usual(library, access, value, loan))?
        {
            Some(managed) => Ok(managed),
            None => self.lend_through_helpers(converter, value, loan),
        }
    }

    /// The library whose own class `value` has, and otherwise `Other`.
    #[inline(always)]
    fn exact_library_of(&mut self, value: &Object) -> PyResult<Library> {
        let (connection, class) = (self.connection, value.class());
        let exact = || {
            if connection.numpy().is_some_and(|it| it.is_ndarray(&class)) {
                Library::Numpy
            } else if connection.torch().is_some_and(|it| it.is_tensor(&class)) {
                Library::Torch
            } else {
                Library::Other
            }
        };
        let (library, exact) = match exact() {
            Library::Other => (connection.meet(value)?, exact()),
            library => (library, library),
        };
        self.library.get_or_insert(library);
        Ok(exact)
    }

    /// `library` is what `exact_library_of` gave.
    #[inline(always)]
    fn lend_usual(
        &self,
        library: Library,
        access: Access,
        value: &Object,
        loan: &mut Loan<'_>,
    ) -> PyResult<Option<*const DLManagedTensorVersioned>> {
        let (managed, keeper) = match (library, self.connection.numpy(), self.connection.torch()) {
            (Library::Numpy, Some(numpy), _) => {
                if access == Access::Own && !self.keeps_its_memory(value)? {
                    return Ok(None);
                }
                // SAFETY: `exact_library_of` found it to be an ndarray.
                let (managed, capsule) = unsafe { numpy.lend(value) }?;
                (managed.as_ptr().cast_const(), capsule)
            }
            (Library::Torch, _, Some(torch)) => {
                if access == Access::Own && self.plan.has_objects {
                    return Ok(None);
                }
                // SAFETY: `exact_library_of` found it to be a tensor of one of PyTorch's own classes.
                let Some((managed, storage)) = unsafe { torch.lend(value, loan.description) }?
                else {
                    return Ok(None);
                };
                if access != Access::Read {
                    torch.mark_written(value)?;
                }
                (ptr::from_ref(managed), storage)
            }
            _ => return Ok(None),
        };
        loan.keeper = Some(keeper);
        Ok(Some(managed))
    }

    /// An array over a `bytearray`, say, does not stop that from being resized. The helpers do.
    fn keeps_its_memory(&self, array: &Object) -> PyResult<bool> {
        let Connection { names, none, .. } = self.connection;
        let base = array.attribute(&names.base)?;
        let is_view = (self.connection.numpy()).is_some_and(|it| it.is_ndarray(&base.class()));
        Ok(base.is(none) || (is_view && base.attribute(&names.base)?.is(none)))
    }

    #[cold]
    fn lend_through_helpers(
        &self,
        converter: &Converter,
        value: &Object,
        loan: &mut Loan<'_>,
    ) -> PyResult<*const DLManagedTensorVersioned> {
        let stream = self.stream.as_ref().unwrap_or(&self.connection.none);
        let pointer = loan.keeper.insert(converter.to_c.call([value, stream])?);
        let address = pointer.attribute(&self.connection.names.value)?.to_bits()?;
        Ok(ptr::with_exposed_provenance(address as usize))
    }

    /// Makes a tensor that keeps the loan's keeper, and so can outlive the call.
    #[inline(never)]
    fn give(
        &mut self,
        converter: &Converter,
        value: &Object,
        loan: &mut Loan<'_>,
        place: *mut u8,
    ) -> PyResult<()> {
        let connection = self.connection;
        let library = self.exact_library_of(value)?;
        let managed =
            match connection.attempt(self.lend_usual(library, Access::Own, value, loan))? {
                Some(managed) => managed,
                None => {
                    let managed = self.lend_through_helpers(converter, value, loan)?;
                    let watched = loan.keeper.clone().filter(|_| self.plan.has_objects);
                    self.given.get_or_insert_default().watched.extend(watched);
                    managed
                }
            };
        let keeper = loan.keeper.take().expect("a lent tensor has a keeper");
        // SAFETY: the struct is of our major version, which we asked NumPy for, and which the helpers
        // and `Torch` make. `keeper` keeps it and its elements valid.
        let lent = unsafe { TensorRef::from_raw(&(*managed).dl_tensor, (*managed).flags) };
        let lent = lent.map_err(|error| connection.refuse(error))?;
        // SAFETY: `keeper` keeps the elements valid, and the library checks the tensor against its
        // other arguments before it makes a view.
        let tensor = unsafe { Tensor::from_borrowed(&lent, connection.releases.keeper_of(keeper)) };
        self.given
            .get_or_insert_default()
            .tensors
            .push((place, tensor));
        Ok(())
    }
}
