//! An exact `torch.Tensor` on the CPU as an argument, and a result as one.

use core::ffi::{CStr, c_void};
use core::mem::{MaybeUninit, transmute};
use core::{ptr, slice};

use super::api::{self, METH_NOARGS, PY_TP_DESCR_GET, Raw, stopping_at_shutdown};
use super::object::{Object, PyResult, Raised, c_function_of};
use crate::TensorRef;
use crate::abi::{
    DLDataType, DLDevice, DLManagedTensorVersioned, DLPackDLTensorFromPyObjectNoSync,
    DLPackManagedTensorToPyObjectNoSync, DLTensor,
};
use crate::frameworks::numpy::TypeNumber;
use crate::frameworks::torch::{StorageBounds, may_be_conjugate};
use crate::frameworks::{Library, exchange};
use crate::memory::block::VERSION;

/// A tensor with more goes to the helpers. Room for all 64 would add a kilobyte for each argument.
const MOST_AXES: usize = 16;

/// A tensor's struct with a copy of its axes, which another thread could change once the GIL is free.
pub(super) struct Description {
    managed: MaybeUninit<DLManagedTensorVersioned>,
    shape: [MaybeUninit<i64>; MOST_AXES],
    strides: [MaybeUninit<i64>; MOST_AXES],
}

/// The struct is valid until `room` moves.
#[inline(always)]
fn describe_in<'a>(
    room: &'a mut MaybeUninit<Description>,
    tensor: DLTensor,
    shape: &[i64],
    strides: &[i64],
) -> &'a DLManagedTensorVersioned {
    // SAFETY: every field of a description may be uninitialised.
    let description = unsafe { room.assume_init_mut() };
    for (axis, (&extent, &stride)) in shape.iter().zip(strides).enumerate() {
        description.shape[axis].write(extent);
        description.strides[axis].write(stride);
    }
    description.managed.write(DLManagedTensorVersioned {
        version: VERSION,
        manager_ctx: ptr::null_mut(),
        deleter: None,
        // PyTorch has no read-only tensors.
        flags: 0,
        dl_tensor: DLTensor {
            shape: description.shape.as_mut_ptr().cast(),
            strides: description.strides.as_mut_ptr().cast(),
            ..tensor
        },
    })
}

/// The C function of a public method without parameters, which saves looking it up for each call.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Method(unsafe extern "C-unwind" fn(Raw, Raw) -> Raw);

impl Method {
    fn find(parts: &Object, name: &CStr) -> PyResult<Option<Self>> {
        let function = c_function_of(&parts.get(name)?, METH_NOARGS)?;
        // SAFETY: a method with that flag has this signature.
        Ok(function.map(|it| unsafe { transmute::<*const c_void, Self>(it) }))
    }

    /// # Safety
    ///
    /// `tensor` is a PyTorch tensor.
    #[inline(always)]
    unsafe fn call(self, tensor: &Object) -> PyResult<Object> {
        // SAFETY: it is a method of tensors, and its result is a new reference or null.
        unsafe {
            Object::from_new(stopping_at_shutdown(|| {
                self.0(tensor.as_raw(), ptr::null_mut())
            }))
        }
    }
}

/// A public property, which is read without looking it up.
struct Property {
    descriptor: Object,
    get: DescriptorGet,
}

type DescriptorGet = unsafe extern "C-unwind" fn(descriptor: Raw, object: Raw, class: Raw) -> Raw;

impl Property {
    fn find(parts: &Object, name: &CStr) -> PyResult<Option<Self>> {
        let descriptor = parts.get(name)?;
        // SAFETY: the class is live, and that slot is null or has this signature.
        let get = unsafe {
            let slot = api::PyType_GetSlot(descriptor.class().as_raw(), PY_TP_DESCR_GET);
            transmute::<*const c_void, Option<DescriptorGet>>(slot)
        };
        Ok(get.map(|get| Self { descriptor, get }))
    }

    #[inline(always)]
    fn read(&self, object: &Object) -> PyResult<Object> {
        let (descriptor, class) = (self.descriptor.as_raw(), ptr::null_mut());
        // SAFETY: it is the descriptor's own `__get__`, which takes any object and needs no class. The
        // result is a new reference or null.
        unsafe {
            Object::from_new(stopping_at_shutdown(|| {
                (self.get)(descriptor, object.as_raw(), class)
            }))
        }
    }
}

pub(super) struct Torch {
    /// `Tensor` and `Parameter`. Any other subclass may mean more than its memory.
    classes: [Object; 2],
    describe: DLPackDLTensorFromPyObjectNoSync,
    adopt: DLPackManagedTensorToPyObjectNoSync,
    untyped_storage: Method,
    storage_offset: Method,
    is_neg: Method,
    is_conj: Method,
    requires_grad: Property,
    increment_version: Object,
    no: Object,
}

impl Torch {
    /// `parts` is the helpers' `TorchParts`. Gives `None` for a release that works otherwise.
    pub(super) fn new(parts: &Object, no: &Object) -> PyResult<Option<Self>> {
        let table = parts.get(c"exchange_api")?;
        let table = table.capsule_pointer(Some(exchange::CAPSULE_NAME))?;
        // SAFETY: a capsule of this name holds a table that lasts as long as the process.
        let Some(table) = (unsafe { exchange::our_version(table.cast()) }) else {
            return Ok(None);
        };
        let (
            Some(describe),
            Some(untyped_storage),
            Some(storage_offset),
            Some(is_neg),
            Some(is_conj),
            Some(requires_grad),
        ) = (
            table.dltensor_from_py_object_no_sync,
            Method::find(parts, c"untyped_storage")?,
            Method::find(parts, c"storage_offset")?,
            Method::find(parts, c"is_neg")?,
            Method::find(parts, c"is_conj")?,
            Property::find(parts, c"requires_grad")?,
        )
        else {
            return Ok(None);
        };
        Ok(Some(Self {
            classes: [parts.get(c"tensor_class")?, parts.get(c"parameter_class")?],
            describe,
            adopt: table.managed_tensor_to_py_object_no_sync,
            untyped_storage,
            storage_offset,
            is_neg,
            is_conj,
            requires_grad,
            increment_version: parts.get(c"increment_version")?,
            no: no.clone(),
        }))
    }

    #[inline(always)]
    pub(super) fn is_tensor(&self, class: &Object) -> bool {
        self.classes.iter().any(|it| it.is(class))
    }

    /// The tensor's struct, and the storage that keeps its elements alive. Gives `None` for a tensor
    /// that is not on the CPU, or that means more than its memory.
    ///
    /// # Safety
    ///
    /// [`is_tensor`](Self::is_tensor) holds for its class.
    #[inline(always)]
    pub(super) unsafe fn lend<'a>(
        &self,
        tensor: &Object,
        room: &'a mut MaybeUninit<Description>,
    ) -> PyResult<Option<(&'a DLManagedTensorVersioned, Object)>> {
        // SAFETY: this function requires a tensor.
        let call = |method: Method| unsafe { method.call(tensor) };
        // `is_neg` releases the GIL, so it comes before the address and the bounds are read.
        if !self.requires_grad.read(tensor)?.is(&self.no) || !call(self.is_neg)?.is(&self.no) {
            return Ok(None);
        }
        let storage = call(self.untyped_storage)?;
        let bounds = StorageBounds {
            offset: call(self.storage_offset)?.to_bits()?,
            size: storage.len()? as u64,
        };
        let mut raw = MaybeUninit::uninit();
        // SAFETY: the table is that of the tensor's type. On success the function has written a
        // description with `ndim` extents and strides, which last until Python code runs.
        let (raw, shape, strides) = unsafe {
            if (self.describe)(tensor.as_raw(), raw.as_mut_ptr()) != 0 {
                return Err(Raised);
            }
            let raw: DLTensor = raw.assume_init();
            let axes = |first: *mut i64| match raw.ndim {
                0 => &[][..],
                ndim => slice::from_raw_parts(first, ndim as usize),
            };
            (raw, axes(raw.shape), axes(raw.strides))
        };
        let is_usual =
            raw.device.device_type == DLDevice::CPU.device_type && shape.len() <= MOST_AXES;
        if !is_usual || !bounds.contain(&raw, shape, strides) {
            return Ok(None);
        }
        let managed = describe_in(room, raw, shape, strides);
        let is_conjugate = may_be_conjugate(raw.dtype) && !call(self.is_conj)?.is(&self.no);
        Ok((!is_conjugate).then_some((managed, storage)))
    }

    /// Makes autograd raise if it has saved the tensor.
    #[inline(always)]
    pub(super) fn mark_written(&self, tensor: &Object) -> PyResult<()> {
        self.increment_version.call([tensor]).map(drop)
    }

    /// Whether [`adopt`](Self::adopt) takes a tensor like this one on the CPU.
    ///
    /// The API does not say who deletes a struct that it refuses, so it gets none of those.
    #[inline(always)]
    pub(super) fn can_adopt(tensor: &TensorRef<'_>) -> bool {
        let dtype = tensor.dtype();
        let has_dtype = TypeNumber::of(dtype).is_some() || dtype == DLDataType::BFLOAT16;
        has_dtype && tensor.byte_offset() == 0 && !Library::Torch.needs_copy_of(tensor)
    }

    /// # Safety
    ///
    /// `tensor` is live and is given up, and [`can_adopt`](Self::can_adopt) holds for it.
    #[inline(always)]
    pub(super) unsafe fn adopt(&self, tensor: *mut DLManagedTensorVersioned) -> PyResult<Object> {
        let mut object = ptr::null_mut();
        // SAFETY: the thread is attached, since it has our objects. The function takes the struct, and
        // writes a new reference or raises.
        unsafe {
            match (self.adopt)(tensor, &mut object) {
                0 => Object::from_new(object),
                _ => Err(Raised),
            }
        }
    }
}
