//! Results that are another library's own arrays.

use core::ops::{Deref, DerefMut};

use pyo3::prelude::*;

use super::object::PyTensor;
use crate::frameworks::Library;
use crate::python::kind::Argument;
use crate::python::raw::outgoing::{Exporter, Outgoing};
use crate::{IntoDLTensor, Tensor};

/// A result that becomes a `numpy.ndarray`, with no copy. It holds a [`Tensor`], or any value that is
/// [`IntoDLTensor`](trait@IntoDLTensor).
///
/// ```no_run
/// use dlpack_core::python::Numpy;
///
/// #[pyo3::pyfunction]
/// fn corners() -> Numpy<Vec<[f32; 2]>> {
///     Numpy(vec![[0.0, 0.0], [1.0, 1.0]])
/// }
/// ```
///
/// Read-only data gives a read-only array. The conversion raises `BufferError` if the CPU cannot read
/// the elements, or NumPy lacks their dtype.
///
/// A `Numpy<Arc<Vec<T>>>` can be a `#[pyo3(get)]` field. Write to it through `Arc::make_mut`, which
/// copies only while Python holds an array of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Numpy<T = Tensor>(pub T);

impl<T> Deref for Numpy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Numpy<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<'py, T: IntoTensor> IntoPyObject<'py> for Numpy<T> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    #[cfg(feature = "python-stubs")]
    const OUTPUT_TYPE: crate::python::hints::Hint = crate::python::hints::ndarray(T::DTYPE);

    #[inline]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Outgoing::new(self.0.into_tensor()?).into_ndarray(py)
    }
}

/// Makes `result` an array of the library that `argument` came from: NumPy, PyTorch or JAX. For any
/// other it gives a [`PyTensor`].
///
/// `argument` is a typed argument, or any `Bound` object. `result` is what a [`Numpy`] can hold.
///
/// ```no_run
/// use dlpack_core::python::{PyView, like};
/// use pyo3::prelude::*;
///
/// #[pyfunction]
/// fn signs(values: PyView<f32>) -> PyResult<Py<PyAny>> {
///     like(&values, Vec::from_iter(values.iter().map(|value| value.signum())))
/// }
/// ```
///
/// PyTorch and JAX get a copy of a layout that they may not take. PyTorch also gets one of read-only
/// data, which it would let Python write to.
///
/// # Errors
///
/// If `result` cannot be exported, or the library lacks its dtype or device.
pub fn like(argument: &impl Argument, result: impl IntoTensor) -> PyResult<Py<PyAny>> {
    let (library, tensor) = (argument.library(), result.into_tensor()?);
    // A view can be shared with a detached thread, so it holds no proof of attachment.
    Python::attach(|py| into_array(py, library, tensor))
}

fn into_array(py: Python<'_>, library: Library, tensor: Tensor) -> PyResult<Py<PyAny>> {
    let module = match library {
        Library::Numpy => return Ok(Numpy(tensor).into_pyobject(py)?.unbind()),
        Library::Other => return Ok(tensor.into_pyobject(py)?.into_any().unbind()),
        Library::Torch => "torch",
        Library::Jax => "jax.dlpack",
    };
    let needs_copy = library.needs_copy_of(&tensor);
    let mut tensor = Outgoing::new(tensor);
    tensor.leave_registry();
    if needs_copy {
        tensor = tensor.copy_to(py, tensor.device())?;
    }
    // Only JAX still has read-only data here, and it never writes.
    tensor.allows_legacy = true;
    let tensor = PyTensor::adopt(py, tensor)?;
    let array = py.import(module)?.call_method1("from_dlpack", (tensor,))?;
    Ok(array.unbind())
}

/// A [`Tensor`], or a value that exports as one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be returned as a tensor",
    note = "use a `Tensor`, a `Vec` of elements, or a struct that derives `IntoDLTensor`"
)]
pub trait IntoTensor {
    /// The dtype, if it is known at compile time.
    #[cfg(feature = "python-stubs")]
    const DTYPE: Option<crate::abi::DLDataType>;

    /// Exports the value.
    fn into_tensor(self) -> PyResult<Tensor>;
}

impl IntoTensor for Tensor {
    #[cfg(feature = "python-stubs")]
    const DTYPE: Option<crate::abi::DLDataType> = None;

    #[inline(always)]
    fn into_tensor(self) -> PyResult<Tensor> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: IntoDLTensor + Send + 'static> IntoTensor for T {
    #[cfg(feature = "python-stubs")]
    const DTYPE: Option<crate::abi::DLDataType> = T::__DTYPE;

    #[inline(always)]
    fn into_tensor(self) -> PyResult<Tensor> {
        Ok(self.into_dltensor()?)
    }
}

/// The conversion that `#[derive(IntoPyTensor)]` calls.
pub fn into_py_tensor(py: Python<'_>, value: impl IntoTensor) -> PyResult<Bound<'_, PyTensor>> {
    value.into_tensor()?.into_pyobject(py)
}
