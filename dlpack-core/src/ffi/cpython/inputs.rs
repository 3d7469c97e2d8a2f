//! From Python's arguments to a C function's.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ptr;

use super::connection::Connection;
use super::number::{Integer, Number};
use super::object::{Object, PyResult};
use super::plan::{Access, Input, InputKind, Plan};
use super::torch::Description;
use crate::abi::DLManagedTensorVersioned;
use crate::ffi::entries::Slot;
use crate::frameworks::Library;
use crate::{Tensor, TensorRef};

/// What one C argument points into. It stays in place until the call has returned.
pub(super) struct Loan<'a> {
    keeper: Option<Object>,
    number: Slot,
    description: &'a mut MaybeUninit<Description>,
}

impl<'a> Loan<'a> {
    /// The description is a variable of its own, or the compiler would fill it with zeros.
    #[inline(always)]
    pub(super) fn new(description: &'a mut MaybeUninit<Description>) -> Self {
        Self {
            keeper: None,
            number: Slot::uninit(),
            description,
        }
    }
}

/// Converts the arguments of one call, and remembers what the rest of it needs to know of them.
pub(super) struct Inputs<'a> {
    plan: &'a Plan,
    connection: &'static Connection,
    /// That of the first tensor argument.
    pub(super) library: Option<Library>,
    /// The helpers' `CurrentStream`, if the function takes a stream.
    pub(super) stream: Option<Object>,
    /// Boxed, so that a call without any has little to set up and to drop.
    pub(super) given: Option<Box<Given>>,
}

#[derive(Default)]
pub(super) struct Given {
    /// Each input's index and tensor. They stay ours until all arguments have passed.
    pub(super) tensors: Vec<(usize, Tensor)>,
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

const NULL: Slot = Slot::new(0);

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub(super) fn new(plan: &'a Plan, arguments: &[Object]) -> PyResult<Self> {
        let stream = plan.has_stream.then(|| current_stream(plan, arguments));
        Ok(Self {
            plan,
            connection: plan.connection,
            library: None,
            stream: stream.transpose()?,
            given: None,
        })
    }

    /// The C argument of the input at `index`. That of a given tensor is null until it is handed over.
    #[inline(always)]
    pub(super) fn convert(
        &mut self,
        index: usize,
        input: &Input,
        value: &Object,
        loan: &mut Loan<'_>,
    ) -> PyResult<Slot> {
        if input.is_optional && value.is(&self.connection.none) {
            return Ok(NULL);
        }
        let number = match &input.kind {
            InputKind::Number(number) => self.number(input, *number, value)?,
            InputKind::Enum { class } if value.class().is(class) => {
                self.number(input, Number::Integer(Integer::ENUM), value)?
            }
            InputKind::Enum { .. } => {
                Integer::ENUM.slot(self.ask_helpers(input, value)?.to_bits()?)
            }
            InputKind::Text => return self.text(input, value, loan),
            InputKind::Tensor(Access::Own) => return self.give(index, value, loan).map(|()| NULL),
            InputKind::Tensor(access) => {
                return self.lend(input, *access, value, loan).map(pointer_slot);
            }
            InputKind::Object { class, is_mutable } => {
                return self.object(input, class, *is_mutable, value);
            }
            InputKind::Stream => return self.stream_handle(),
        };
        if !input.is_optional {
            return Ok(number);
        }
        loan.number = number;
        Ok(pointer_slot(&raw const loan.number))
    }

    #[inline(always)]
    fn number(&self, input: &Input, number: Number, value: &Object) -> PyResult<Slot> {
        let bits = match self.connection.attempt(self.usual_number(number, value))? {
            Some(bits) => bits,
            None => number.bits_of(&self.ask_helpers(input, value)?)?,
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
    fn ask_helpers(&self, input: &Input, value: &Object) -> PyResult<Object> {
        let converted = input.to_c.call([value])?;
        converted.attribute(&self.connection.names.value)
    }

    #[inline(never)]
    fn text(&self, input: &Input, value: &Object, loan: &mut Loan<'_>) -> PyResult<Slot> {
        if value.class().is(&self.connection.str)
            && let Some(text) = self.connection.attempt(value.to_str().map(Some))?
            && !text.contains('\0')
        {
            return Ok(pointer_slot(text.as_ptr()));
        }
        let encoded = loan.keeper.insert(input.to_c.call([value])?);
        Ok(pointer_slot(encoded.to_c_str()?.as_ptr()))
    }

    #[inline(always)]
    fn object(
        &self,
        input: &Input,
        class: &Object,
        is_mutable: bool,
        value: &Object,
    ) -> PyResult<Slot> {
        let Connection { names, none, .. } = self.connection;
        // Autograd has to hear of a call that may write to the tensors that the object keeps.
        let is_usual =
            value.class().is(class) && (!is_mutable || value.attribute(&names.kept)?.is(none));
        let key = match is_usual {
            true => value.attribute(&names.key)?,
            false => self.ask_helpers(input, value)?,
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
        input: &Input,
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
            None => self.lend_through_helpers(input, value, loan),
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
        input: &Input,
        value: &Object,
        loan: &mut Loan<'_>,
    ) -> PyResult<*const DLManagedTensorVersioned> {
        let stream = self.stream.as_ref().unwrap_or(&self.connection.none);
        let pointer = loan.keeper.insert(input.to_c.call([value, stream])?);
        let address = pointer.attribute(&self.connection.names.value)?.to_bits()?;
        Ok(ptr::with_exposed_provenance(address as usize))
    }

    /// Makes a tensor that keeps the loan's keeper, and so can outlive the call.
    #[inline(never)]
    fn give(&mut self, index: usize, value: &Object, loan: &mut Loan<'_>) -> PyResult<()> {
        let (connection, input) = (self.connection, &self.plan.inputs[index]);
        let library = self.exact_library_of(value)?;
        let managed =
            match connection.attempt(self.lend_usual(library, Access::Own, value, loan))? {
                Some(managed) => managed,
                None => {
                    let managed = self.lend_through_helpers(input, value, loan)?;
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
            .push((index, tensor));
        Ok(())
    }
}

#[cold]
fn current_stream(plan: &Plan, arguments: &[Object]) -> PyResult<Object> {
    let inputs = plan.inputs.iter().zip(arguments);
    let tensors = inputs.filter(|(input, _)| matches!(input.kind, InputKind::Tensor(_)));
    let tensors = Vec::from_iter(tensors.map(|(_, value)| value.clone()));
    let function = &plan.connection.current_stream;
    function.call([&function.py().tuple(tensors)?])
}
