//! The Python class of a returned tensor.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use pyo3::Borrowed;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyType};

use super::{attributes, comparisons, home};
use crate::abi::{DLDataType, DLDataTypeCode, DLDevice};
use crate::python::raw::outgoing::{Exporter, Outgoing};
use crate::{AlignedBuffer, Layout, Metadata, Tensor};

/// A tensor from Rust. Any library's `from_dlpack` takes it, any number of times.
///
/// It has `shape`, `ndim`, `dtype`, `device`, a length, `allow_legacy()`, `__array__`, `__dlpack__`,
/// `__dlpack_device__` and the C exchange API. It can be pickled. It does not compute, so
/// `bool`, `in` and comparing it with numbers raise `TypeError`.
#[pyclass(frozen, name = "Tensor", module = "dlpack_core")]
#[derive(Debug)]
pub struct PyTensor {
    tensor: Arc<Outgoing>,
    allows_legacy: bool,
}

impl PyTensor {
    /// Lets JAX share a read-only tensor where it would get a copy: if it takes only legacy capsules,
    /// as 0.10 does, and on a GPU. There JAX cannot be told from PyTorch, so every consumer shares the
    /// memory and is trusted to only read it.
    ///
    /// ```no_run
    /// use dlpack_core::{IntoDLTensor, python::PyTensor};
    /// use pyo3::prelude::*;
    ///
    /// #[pyfunction]
    /// fn weights() -> PyResult<PyTensor> {
    ///     static WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];
    ///     Ok(PyTensor::from((&WEIGHTS).into_dltensor()?).allow_legacy())
    /// }
    /// ```
    #[must_use]
    pub fn allow_legacy(self) -> Self {
        Self {
            allows_legacy: true,
            ..self
        }
    }

    fn new(tensor: Outgoing) -> Self {
        let tensor = tensor.into_shared();
        let allows_legacy = tensor.allows_legacy;
        Self {
            tensor,
            allows_legacy,
        }
    }
}

/// The arguments of `_unpickle`.
type Pickled<'py> = (Bound<'py, PyBytes>, (u8, u8, u16), Vec<i64>, bool);

#[pymethods]
impl PyTensor {
    #[classattr]
    fn __dlpack_c_exchange_api__(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let class = py.get_type::<Self>();
        home::make_provisional(&class)?;
        attributes::add::<Self>(&class)
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.tensor.metadata().ndim()
    }

    fn __len__(&self) -> PyResult<usize> {
        match self.tensor.metadata().shape() {
            [] => Err(PyTypeError::new_err(format!(
                "expected a tensor with an axis for len(), got {}",
                self.tensor
            ))),
            &[first, ..] => Ok(first as usize),
        }
    }

    /// Raises `TypeError`, as the answer would depend on the elements.
    fn __bool__(&self, py: Python<'_>) -> PyResult<bool> {
        Err(comparisons::no_truth_value(py))
    }

    /// Raises `TypeError`, as the answer would depend on the elements.
    fn __contains__(&self, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        Err(comparisons::no_operator(value.py(), "in"))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Pickled<'py>)> {
        let mut tensor = self.tensor.alias();
        if !tensor.device().device_type.is_cpu_readable() {
            return Err(PyTypeError::new_err(format!(
                "cannot pickle {tensor}, which the CPU cannot read; copy it with \
                 `numpy.from_dlpack(tensor, device='cpu')`"
            )));
        } else if tensor.device() != DLDevice::CPU {
            tensor = tensor.on_the_cpu(py)?;
        }
        let copy = tensor.read(py, |tensor| tensor.to_contiguous())??;
        let DLDataType { code, bits, lanes } = copy.dtype();
        let (bytes, shape) = (PyBytes::new(py, copy.as_bytes()?), copy.shape().to_vec());
        let class = py.get_type::<Self>();
        home::settle(&class)?;
        let state = (bytes, (code.0, bits, lanes), shape, copy.is_padded());
        Ok((class.getattr("_unpickle")?, state))
    }

    /// Stored pickles call this, so its name and parameters must stay.
    #[classmethod]
    fn _unpickle(
        _class: &Bound<'_, PyType>,
        data: &[u8],
        dtype: (u8, u8, u16),
        shape: Vec<i64>,
        is_padded: bool,
    ) -> PyResult<Tensor> {
        let (code, bits, lanes) = (DLDataTypeCode(dtype.0), dtype.1, dtype.2);
        let layout = Layout::new(&shape).with_dtype(DLDataType { code, bits, lanes });
        let layout = if is_padded { layout.padded() } else { layout };
        Ok(Tensor::from_buffer(
            AlignedBuffer::from_slice(data)?,
            layout,
        )?)
    }
}

impl From<Tensor> for PyTensor {
    fn from(tensor: Tensor) -> Self {
        Self::new(Outgoing::new(tensor))
    }
}

impl<'py> IntoPyObject<'py> for Tensor {
    type Target = PyTensor;
    type Output = Bound<'py, PyTensor>;
    type Error = PyErr;

    #[cfg(feature = "python-stubs")]
    const OUTPUT_TYPE: pyo3::inspect::PyStaticExpr = <PyTensor as pyo3::PyTypeInfo>::TYPE_HINT;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        // When the class is made, its module has not yet exported it.
        static SETTLED: PyOnceLock<()> = PyOnceLock::new();
        SETTLED.get_or_try_init(py, || home::settle(&py.get_type::<PyTensor>()))?;
        Bound::new(py, PyTensor::from(self))
    }
}

impl Exporter for PyTensor {
    #[inline(always)]
    fn export(object: Borrowed<'_, '_, PyAny>) -> PyResult<Outgoing> {
        let this = object.cast::<Self>()?;
        let mut alias = this.get().tensor.alias();
        alias.allows_legacy = this.get().allows_legacy;
        Ok(alias)
    }

    fn metadata(object: Borrowed<'_, '_, PyAny>) -> PyResult<Metadata> {
        Ok(object.cast::<Self>()?.get().tensor.metadata())
    }

    fn adopt(py: Python<'_>, tensor: Outgoing) -> PyResult<Bound<'_, PyAny>> {
        Ok(Bound::new(py, Self::new(tensor))?.into_any())
    }
}
