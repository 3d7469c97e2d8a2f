//! Tensors to and from NumPy, PyTorch, JAX and PyArrow, through PyO3.
//!
//! ```no_run
//! use dlpack_core::python::PyView;
//! use dlpack_core::{IntoDLTensor, Tensor, shape::AnyRank};
//! use pyo3::prelude::*;
//!
//! #[pyfunction]
//! fn squares(values: PyView<f32, AnyRank>) -> PyResult<Tensor> {
//!     let squares: Vec<f32> = values.iter().map(|value| value * value).collect();
//!     Ok(squares.into_dltensor()?)
//! }
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | return a tensor | [`Tensor`](crate::Tensor), which becomes a [`PyTensor`] |
//! | return a struct as one | [`IntoPyTensor`] |
//! | return an ndarray, or the caller's kind of array | [`Numpy`], [`like`] |
//! | make a `#[pyclass]` a tensor | [`dlpack_methods`] |
//! | read or write an argument during the call | [`PyView`], [`PyViewMut`] |
//! | also take lists, buffers and other dtypes | [`PyArrayLike`] |
//! | keep an argument, or take any dtype or device | [`Tensor`](crate::Tensor), [`WritableTensor`] |
//!
//! # What is checked
//!
//! Every argument is entered in a registry that all extension modules in the process share. It
//! refuses memory that Rust could otherwise reach twice, once of them mutably. It cannot stop Python
//! from writing to that memory from another thread or a callback, or from freeing it with PyTorch's
//! `resize_`.
//!
//! rust-numpy's views of an ndarray count too. If it has not yet set up its table of borrows when our
//! first ndarray arrives, it gets one that is backed by the registry. Otherwise each ndarray argument is
//! entered in its table as well.
//!
//! A kept tensor counts until it is dropped or returned to Python. Parts that take turns in memory, such
//! as columns, channels, or even and odd rows, are told apart. A more intricate pair may be refused
//! though it shares no element.
//!
//! # How an argument arrives
//!
//! An ndarray is read through NumPy's C API, and any other object through its type's C exchange API if
//! it has one. Otherwise `__dlpack__` is called with `max_version` and `dl_device=None`, and again with
//! fewer after a `TypeError`. A producer that refuses `stream`, as TensorFlow and older MLX do, is asked again without
//! it. A subclass's own `__dlpack__` is always called, which takes some microseconds for PyTorch.
//!
//! A raw capsule is an argument too, but no longer shows that a tensor is conjugate, masked or the
//! like. A legacy capsule, which is all that JAX 0.10 and PyTorch before 2.9 give, is read-only. A `Tensor`
//! argument that you return stays read-only; to keep it writable, take a [`WritableTensor`].
//!
//! A mutable argument raises a PyTorch tensor's version when it is granted and again when it ends, so
//! autograd raises if it has saved that tensor.
//!
//! # Our `__dlpack__`
//!
//! | keyword | value | result |
//! | --- | --- | --- |
//! | `max_version` | `None`, or major 0 | a legacy capsule; `BufferError` if the data is padded |
//! | | major 1 or more | a versioned capsule |
//! | `copy` | `None` | a copy only to reach another device, or to protect read-only data |
//! | | `True` | a writable copy with the copied flag |
//! | | `False` | no copy; `BufferError` if one is needed |
//! | `dl_device` | `None`, or the tensor's own | the tensor where it is |
//! | | `(1, 0)` | host memory. Pinned and managed memory need no copy |
//! | | another | a copy through that device's [back end](crate::device), or `BufferError` |
//!
//! Read-only data is shared only with `copy=False`, or with a consumer that is known to honour the flag.
//! Any other gets a copy, which is flagged as read-only and copied. The keywords tell them apart:
//!
//! | consumer | `stream` | `dl_device` | `copy` |
//! | --- | --- | --- | --- |
//! | NumPy, PyArrow | left out | any | `None` |
//! | JAX on the CPU | `None` | left out | left out |
//! | our imports, or yours | any | `None` | left out |
//!
//! A legacy capsule has no flag, so it shares read-only data only after
//! [`allow_legacy`](PyTensor::allow_legacy). JAX is refused padded data, which it would read as packed.
//!
//! The consumer's stream is made to wait for ours. On a device without streams, the host waits.
//!
//! | `stream` | CUDA | ROCm | CPU |
//! | --- | --- | --- | --- |
//! | `None` | the legacy default stream | the default stream | nothing to order |
//! | -1 | no ordering | no ordering | nothing to order |
//! | 0 | `ValueError` | the default stream | `ValueError` |
//! | 1 | the legacy default stream | `ValueError` | `ValueError` |
//! | 2 | the per-thread default stream | `ValueError` | `ValueError` |
//! | more | that stream | that stream | `ValueError` |
//!
//! Results and classes also have `__dlpack_c_exchange_api__`. Its table has every function but the
//! optional non-owning export, which cannot carry the read-only flag. The table cannot tell who calls it,
//! so it gives a copy of read-only data.
//!
//! # Threads and shutdown
//!
//! An imported `Tensor` can be dropped anywhere. A thread that Python does not know never waits for the
//! GIL: it queues the release, which Python's main thread or the next owned argument carries out. After
//! Python has shut down, the tensor is leaked. `os.fork` is safe while other threads take or drop tensors.
//!
//! Python's garbage collector does not see through a tensor, so a cycle that runs through one is never
//! freed.

mod borrows;
mod export;
#[cfg(feature = "python-stubs")]
mod hints;
mod import;
mod kind;
mod raw;
mod script;
mod signature;
#[cfg(feature = "python-stubs")]
mod stubs;

use alloc::string::ToString;

use pyo3::PyErr;
use pyo3::exceptions::{PyBufferError, PyMemoryError, PyTypeError, PyValueError};

use crate::{Error, ErrorKind, ExportError};
/// Lets a function return a struct that derives `IntoDLTensor`, as a [`PyTensor`].
///
/// ```no_run
/// use dlpack_core::{IntoDLTensor, python::IntoPyTensor};
///
/// #[derive(IntoDLTensor, IntoPyTensor)]
/// struct Samples(Vec<i16>);
///
/// #[pyo3::pyfunction]
/// fn silence(count: usize) -> Samples {
///     Samples(vec![0; count])
/// }
/// ```
pub use dlpack_derive::IntoPyTensor;
/// Makes a `#[pyclass]` that derives `IntoDLTensor` a tensor for Python. It goes above
/// `#[pymethods]`.
///
/// ```no_run
/// use dlpack_core::{IntoDLTensor, python::dlpack_methods};
/// use pyo3::prelude::*;
///
/// #[pyclass]
/// #[derive(IntoDLTensor)]
/// struct Cloud {
///     #[dlpack(data)]
///     points: Vec<[f32; 3]>,
/// }
///
/// #[dlpack_methods]
/// #[pymethods]
/// impl Cloud {
///     fn push(&mut self, point: [f32; 3]) {
///         self.points.push(point);
///     }
/// }
/// ```
///
/// The class gains the protocols, `shape`, `dtype`, `device`, `allow_legacy` and `__repr__` of a
/// [`PyTensor`], except those that it defines itself. An export borrows
/// the object as a `&self` method does, so `push` raises `RuntimeError` until the last one is gone.
///
/// - Comparing it with numbers or arrays raises `TypeError`, unless it defines comparisons itself. Two
///   objects of such classes compare by identity.
/// - Exports are writable, unless the class is `frozen` or its storage is shared.
/// - For a `Storage` type of your own, or another crate's array, only a brief mutable borrow can tell
///   that it is writable. So an export that starts inside a `&self` method is read-only. Without the
///   GIL, another thread's `&self` method can also fail at that moment.
/// - The object itself can be a mutable argument, which borrows it as `&mut self` does. An array that
///   was exported from it cannot, because the object's methods can read the same memory.
///
/// If this crate has another name, write `#[dlpack_methods(crate = path)]`.
pub use dlpack_derive::dlpack_methods;
pub use export::object::PyTensor;
pub use export::result::{Numpy, like};
pub use import::array_like::PyArrayLike;
pub use import::view::{PyView, PyViewMut};
pub use import::writable::WritableTensor;

/// The `stream` of a consumer that orders its work for itself.
const NO_ORDERING: i128 = -1;

/// What the output of [`dlpack_methods`] names. It is sound to use, but not part of the stable API.
#[doc(hidden)]
pub mod __private {
    pub use pyo3::{Bound, IntoPyObject, PyAny, PyErr, PyResult, Python};

    pub use super::export::class::add_to_class;
    pub use super::export::result::{IntoTensor, into_py_tensor};
    pub use crate::{__stub_of_tensor as stub_of_tensor, __stubs_of_class as stubs_of_class};
    #[cfg(feature = "python-stubs")]
    pub mod stubs {
        pub use crate::python::stubs::{Record, members, record};
    }
    #[cfg(feature = "python-stubs")]
    pub use pyo3::inspect::PyStaticExpr;
}

/// The item of `IntoPyObject` that exists only with stubs.
#[cfg(feature = "python-stubs")]
#[doc(hidden)]
#[macro_export]
macro_rules! __stub_of_tensor {
    () => {
        const OUTPUT_TYPE: $crate::python::__private::PyStaticExpr =
            <$crate::Tensor as $crate::python::__private::IntoPyObject>::OUTPUT_TYPE;
    };
}

#[cfg(not(feature = "python-stubs"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __stub_of_tensor {
    () => {};
}

/// Describes these members of a class. `key` sets its symbols apart from those of other classes.
#[cfg(feature = "python-stubs")]
#[doc(hidden)]
#[macro_export]
macro_rules! __stubs_of_class {
    ($class:ty, $key:literal: $($member:ident)*) => {$(
        const _: () = {
            use $crate::python::__private::stubs as __stubs;

            const __ID: &::core::primitive::str = <$class>::_PYO3_INTROSPECTION_ID;
            const __LEN: ::core::primitive::usize =
                __stubs::record::<0>(__ID, __stubs::members::$member).1;
            #[used]
            #[unsafe(export_name = ::core::concat!(
                "PYO3_INTROSPECTION_1_", $key, "_", ::core::stringify!($member)
            ))]
            static __RECORD: __stubs::Record<__LEN> =
                __stubs::record(__ID, __stubs::members::$member).0;
        };
    )*};
}

#[cfg(not(feature = "python-stubs"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __stubs_of_class {
    ($($any:tt)*) => {};
}

/// A wrong dtype or shape is a `TypeError`, and bad metadata or values a `ValueError`. Memory that
/// cannot be used as asked is a `BufferError`.
impl From<Error> for PyErr {
    #[cold]
    fn from(error: Error) -> Self {
        use ErrorKind::{
            InvalidValue, Malformed, Mismatch, OutOfBounds, OutOfMemory, Parse, TooLarge,
        };

        let message = crate::advice::for_python(error.to_string());
        match error.kind() {
            Mismatch => PyTypeError::new_err(message),
            InvalidValue | Malformed | OutOfBounds | Parse | TooLarge => {
                PyValueError::new_err(message)
            }
            OutOfMemory => PyMemoryError::new_err(message),
            _ => PyBufferError::new_err(message),
        }
    }
}

impl<T> From<ExportError<T>> for PyErr {
    fn from(refused: ExportError<T>) -> Self {
        Error::from(refused).into()
    }
}
