//! Calling a producer's C functions: its exchange table, and its methods without a lookup.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::mem::{MaybeUninit, transmute};
use core::ptr;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString, PyTuple, PyType};
use pyo3::{Borrowed, ffi, intern};

use super::argument::Incoming;
use super::capsule::{CapsuleAttribute, EXCHANGE_API, LEND_MUTABLY, SHARE, table_in};
use super::direct::{DirectMethod, c_method};
use super::interpreter::{Attached, FAST_WITH_KEYWORDS, FastFunction};
use super::numpy::Numpy;
use super::rust_numpy::{self, TheirTable};
use crate::abi::{DLDevice, DLPackExchangeAPI, DLPackManagedTensorFromPyObjectNoSync};
use crate::device::backend::Stream;
use crate::frameworks::Library;
use crate::frameworks::exchange::our_version;
use crate::frameworks::torch::{StorageBounds, may_be_conjugate};
use crate::python::borrows::Access;
use crate::python::kind::{Kind, overrides_dlpack};
use crate::tensor::imported::Imported;

/// How many types each thread caches. The cache keeps them alive, so that no address is reused.
const MAX_CACHED_TYPES: usize = 16;

std::thread_local! {
    /// The newest is first. Each thread has its own, so that an argument takes no lock for it.
    static CACHED_TYPES: RefCell<Vec<Rc<TypeInfo>>> = const { RefCell::new(Vec::new()) };
}

/// A library's table for our major version of the C exchange API.
#[derive(Clone, Copy)]
pub(in crate::python) struct Api(&'static DLPackExchangeAPI);

impl Api {
    /// The stream that the library is working on now.
    pub(in crate::python) fn current_stream(
        self,
        py: Python<'_>,
        device: DLDevice,
    ) -> PyResult<Stream> {
        let (kind, id, mut stream) = (device.device_type, device.device_id, ptr::null_mut());
        // SAFETY: the thread is attached, and the function takes any device. On success it has
        // written a live stream of that device, or null for the default one.
        unsafe {
            match (self.0.current_work_stream)(kind, id, &mut stream) {
                0 if stream.is_null() => Ok(Stream::default_of(device)),
                0 => Ok(Stream::new(device, stream.expose_provenance())),
                _ => Err(PyErr::fetch(py)),
            }
        }
    }
}

/// The ways to get a tensor from objects of one Python type.
///
/// Its C methods are called directly. With a lookup for each call, a NumPy argument that needs
/// `__dlpack__` would take more than twice as long.
struct TypeInfo {
    address: *mut ffi::PyTypeObject,
    _class: Attached<Py<PyType>>,
    kind: Kind,
    library: Library,
    /// For an ndarray.
    numpy: Option<&'static Numpy>,
    rust_numpy_table: Option<TheirTable>,
    api: Option<Api>,
    /// Exports a class of ours under its mutable borrow.
    lend_mutably: Option<DLPackManagedTensorFromPyObjectNoSync>,
    /// Exports a tensor of ours in place, even if it is read-only.
    share: Option<DLPackManagedTensorFromPyObjectNoSync>,
    /// `__dlpack__`, if nothing can replace it.
    dlpack: Option<FastFunction>,
    /// For `torch.Tensor` and `Parameter` themselves.
    torch: Option<TorchMethods>,
}

/// The public methods of a PyTorch tensor that say what its description leaves out.
struct TorchMethods {
    untyped_storage: DirectMethod,
    storage_offset: DirectMethod,
    is_neg: DirectMethod,
    is_conj: DirectMethod,
}

impl TorchMethods {
    fn find(tensor: Borrowed<'_, '_, PyAny>) -> Self {
        Self {
            untyped_storage: DirectMethod::find(tensor, "untyped_storage"),
            storage_offset: DirectMethod::find(tensor, "storage_offset"),
            is_neg: DirectMethod::find(tensor, "is_neg"),
            is_conj: DirectMethod::find(tensor, "is_conj"),
        }
    }
}

/// An argument, with what is known about its type.
pub(in crate::python) struct Producer<'a, 'py> {
    object: Borrowed<'a, 'py, PyAny>,
    type_info: Rc<TypeInfo>,
}

impl<'a, 'py> Producer<'a, 'py> {
    #[inline(always)]
    pub(in crate::python) fn new(object: Borrowed<'a, 'py, PyAny>) -> Self {
        let known = CACHED_TYPES.try_with(|known| {
            let is_same = |type_info: &&Rc<TypeInfo>| type_info.address == object.get_type_ptr();
            known.borrow().iter().find(is_same).cloned()
        });
        let type_info = (known.ok().flatten()).unwrap_or_else(|| TypeInfo::remember(object));
        Self { object, type_info }
    }

    #[inline]
    pub(in crate::python) fn object(&self) -> Borrowed<'a, 'py, PyAny> {
        self.object
    }

    #[inline]
    pub(in crate::python) fn kind(&self) -> Kind {
        self.type_info.kind
    }

    #[inline]
    pub(in crate::python) fn library(&self) -> Library {
        self.type_info.library
    }

    /// Reads an ndarray's own fields, and gives `false` if it needs `__dlpack__` instead.
    #[inline(always)]
    pub(in crate::python) fn through_numpy(&self, incoming: &mut Incoming<'py>) -> bool {
        (self.type_info.numpy).is_some_and(|numpy| numpy.describe(self.object, incoming).is_some())
    }

    /// For an ndarray, rust-numpy's own table of borrows, if that is in use.
    #[inline(always)]
    pub(in crate::python) fn rust_numpy_table(&self) -> Option<TheirTable> {
        self.type_info.rust_numpy_table
    }

    #[inline]
    pub(in crate::python) fn api(&self) -> Option<Api> {
        self.type_info.api
    }

    /// Asks through the C exchange API, and gives `false` if there is none.
    #[inline(always)]
    pub(in crate::python) fn through_table(&self, incoming: &mut Incoming<'py>) -> PyResult<bool> {
        let Some(Api(api)) = self.type_info.api else {
            return Ok(false);
        };
        let lend = (self.type_info.lend_mutably).filter(|_| incoming.access == Access::Write);
        let export = lend
            .or(self.type_info.share)
            .unwrap_or(api.managed_tensor_from_py_object_no_sync);
        let mut raw = ptr::null_mut();
        // SAFETY: the function is that of the object's type. On success it has written a live struct,
        // which it gives up.
        unsafe {
            if export(self.object.as_ptr().cast(), &mut raw) != 0 {
                return Err(PyErr::fetch(self.object.py()));
            }
            incoming.put(Imported::versioned(raw)?);
        }
        Ok(true)
    }

    /// Has PyTorch describe its tensor, and gives `None` if it cannot, or if the tensor requires
    /// gradients or is a negative or conjugate view.
    ///
    /// Holding the storage is cheaper than an owning export, and outlasts `tensor.data = other`.
    #[inline(always)]
    pub(in crate::python) fn describe(
        &self,
        incoming: &mut Incoming<'py>,
    ) -> PyResult<Option<StorageBounds>> {
        let TypeInfo { api, torch, .. } = &*self.type_info;
        let describe = api.and_then(|Api(api)| api.dltensor_from_py_object_no_sync);
        let (Some(describe), Some(torch)) = (describe, torch) else {
            return Ok(None);
        };
        // SAFETY: the methods were found on the object's type.
        let call = |method: &DirectMethod| unsafe { method.call(self.object) };
        // `is_neg` releases the GIL, so it comes before the address and the bounds are read.
        let requires_grad = intern!(self.object.py(), "requires_grad");
        if is_true(self.object.getattr(requires_grad)?) || is_true(call(&torch.is_neg)?) {
            return Ok(None);
        }
        let storage = call(&torch.untyped_storage)?;
        let bounds = StorageBounds {
            offset: call(&torch.storage_offset)?.extract::<i64>()? as u64,
            size: storage.len()? as u64,
        };
        let mut raw = MaybeUninit::uninit();
        // SAFETY: the table is that of the object's type. On success the function has written a
        // description, whose axes last until Python code runs and whose elements are the storage's.
        // PyTorch's own classes have no read-only tensors.
        unsafe {
            if describe(self.object.as_ptr().cast(), raw.as_mut_ptr()) != 0 {
                return Err(PyErr::fetch(self.object.py()));
            }
            let raw = raw.assume_init_ref();
            let (extent, stride) = (|axis| *raw.shape.add(axis), |axis| *raw.strides.add(axis));
            incoming.put_lent(raw, 0, extent, stride, storage);
        }
        let is_conjugate =
            may_be_conjugate(incoming.contents().dtype) && is_true(call(&torch.is_conj)?);
        Ok((!is_conjugate).then_some(bounds))
    }

    /// `__dlpack__` with these keywords, if it can be called without a lookup.
    #[inline(always)]
    pub(in crate::python) fn call_dlpack(
        &self,
        keywords: &Keywords,
    ) -> Option<PyResult<Bound<'py, PyAny>>> {
        let (dlpack, object) = (self.type_info.dlpack?, self.object);
        // SAFETY: the function is a method of the object's type, and gets a string for each
        // value. It gives a new reference, or raises.
        Some(unsafe {
            let values = keywords.values.each_ref().map(Py::as_ptr);
            let result = dlpack(object.as_ptr(), values.as_ptr(), 0, keywords.names.as_ptr());
            Bound::from_owned_ptr_or_err(object.py(), result)
        })
    }
}

/// Any answer but `False` counts, and sends the tensor to the checks in Python.
#[inline(always)]
fn is_true(answer: Bound<'_, PyAny>) -> bool {
    !answer.is(&*PyBool::new(answer.py(), false))
}

/// Two keyword arguments, in the form that a fast call takes.
pub(in crate::python) struct Keywords {
    names: Py<PyTuple>,
    values: [Py<PyAny>; 2],
}

impl Keywords {
    pub(in crate::python) fn new(
        py: Python<'_>,
        names: [&str; 2],
        values: [Py<PyAny>; 2],
    ) -> PyResult<Self> {
        let names = PyTuple::new(py, names.map(|name| PyString::intern(py, name)))?.unbind();
        Ok(Self { names, values })
    }
}

impl TypeInfo {
    #[cold]
    fn remember(object: Borrowed<'_, '_, PyAny>) -> Rc<Self> {
        let type_info = Rc::new(Self::of(object, &object.get_type()));
        // Dropping a type can run Python code, so the oldest outlasts the borrow of the list.
        let _oldest = CACHED_TYPES.try_with(|known| {
            let mut known = known.borrow_mut();
            known.insert(0, type_info.clone());
            (known.len() > MAX_CACHED_TYPES).then(|| known.pop())
        });
        type_info
    }

    fn of(object: Borrowed<'_, '_, PyAny>, class: &Bound<'_, PyType>) -> Self {
        let table = |CapsuleAttribute { attribute, capsule }: CapsuleAttribute| {
            let table = table_in(class.getattr(attribute).ok()?.as_borrowed(), capsule)?;
            (!overrides_dlpack(class, attribute)).then_some(table)
        };
        let library = Library::of(&object);
        let numpy = (library == Library::Numpy).then(|| Numpy::get(class.py()).ok()?);
        let numpy = numpy.flatten();
        let dlpack = c_method(object, "__dlpack__", FAST_WITH_KEYWORDS).filter(|_| is_fixed(class));
        let kind = Kind::of(class);
        Self {
            address: class.as_type_ptr(),
            _class: Attached::new(class.clone().unbind()),
            kind,
            library,
            numpy,
            rust_numpy_table: numpy.and_then(|numpy| rust_numpy::connect(class.py(), numpy)),
            // SAFETY: a capsule of this name holds a table that lasts as long as the process.
            api: table(EXCHANGE_API)
                .and_then(|header| unsafe { our_version(header.cast()) }.map(Api)),
            // SAFETY: a capsule of this name points to such a function, in a static.
            lend_mutably: table(LEND_MUTABLY).map(|function| unsafe { function.cast().read() }),
            // SAFETY: a capsule of this name points to such a function, in a static.
            share: table(SHARE).map(|function| unsafe { function.cast().read() }),
            // SAFETY: `c_method` checked the flags, which say that this is the function's real type.
            dlpack: dlpack
                .map(|function| unsafe { transmute::<ffi::PyCFunction, FastFunction>(function) }),
            torch: (kind == Kind::Torch).then(|| TorchMethods::find(object)),
        }
    }
}

/// Whether Python code can neither change the type's attributes nor hide them on an instance.
fn is_fixed(class: &Bound<'_, PyType>) -> bool {
    // `Py_TPFLAGS_IMMUTABLETYPE`, which no type has before 3.10.
    const IMMUTABLE: i64 = 1 << 8;
    let number = |name| class.getattr(name).and_then(|it| it.extract::<i64>()).ok();
    number("__flags__").is_some_and(|flags| flags & IMMUTABLE != 0)
        && number("__dictoffset__") == Some(0)
}
