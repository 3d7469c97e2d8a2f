//! The argument that converts what a view would refuse.

use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::obstacles::attempt;
use super::receive::fetch;
use super::view::PyView;
use crate::abi::DLDataType;
use crate::frameworks::Library;
use crate::frameworks::numpy::TypeNumber;
use crate::layout::shape::{AnyRank, Shape};
use crate::python::borrows::{Access, Term};
use crate::python::kind::Argument;
use crate::python::raw::argument::Incoming;
use crate::python::raw::outgoing::Outgoing;
use crate::python::script::Script;
use crate::{Item, Layout, Tensor};

/// A [`PyView`] that also takes numbers, lists, buffers, other layouts, and dtypes that cast to `T`
/// safely. It copies only what it cannot read in place, and needs NumPy to convert.
///
/// An array's dtype must be one that NumPy casts safely, so `float64` is refused for `f32`. Python's own
/// numbers have no dtype: floats are rounded, and an integer that would change is a `ValueError`.
///
/// ```no_run
/// use dlpack_core::python::PyArrayLike;
///
/// #[pyo3::pyfunction]
/// fn total(values: PyArrayLike<f64>) -> f64 {
///     values.iter().sum()
/// }
/// ```
pub struct PyArrayLike<'py, T, S: Shape = AnyRank>(PyView<'py, T, S>);

impl<'py, T: Item, S: Shape> FromPyObject<'_, 'py> for PyArrayLike<'py, T, S> {
    type Error = PyErr;

    #[cfg(feature = "python-stubs")]
    const INPUT_TYPE: crate::python::hints::Hint = crate::python::hints::ARRAY_LIKE;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (py, dtype) = (object.py(), DLDataType::of::<T::Element>());
        let mut incoming = Incoming::new(py, Access::Read);
        if let Err(refusal) = fetch(object, &mut incoming, Term::Call) {
            // NumPy can still convert its own arrays. Any other producer had a reason.
            let is_producer = object.hasattr("__dlpack__")? || object.is_instance_of::<PyCapsule>();
            if (is_producer && incoming.library != Library::Numpy)
                || TypeNumber::of(dtype).is_none()
            {
                return Err(refusal);
            }
            attempt::<()>(py, Err(refusal))?;
            let array = convert("as_array", &object, dtype)?;
            incoming.clear();
            fetch(array.as_borrowed(), &mut incoming, Term::Call)?;
        }
        let refusal = match incoming.view() {
            Ok(view) => return Ok(Self(PyView(view))),
            Err(refusal) => refusal,
        };
        let copy = compact_copy(py, incoming.tensor(None)?, dtype)?.ok_or(refusal)?;
        let mut view = PyView::extract(copy.as_borrowed())?;
        view.0.library = incoming.library;
        Ok(Self(view))
    }
}

/// A compact copy with this dtype, or `None` if neither NumPy nor we know a way to one.
fn compact_copy(
    py: Python<'_>,
    mut tensor: Tensor,
    dtype: DLDataType,
) -> PyResult<Option<Bound<'_, PyAny>>> {
    if !tensor.device().device_type.is_cpu_readable() {
        return Ok(None);
    }
    let is_wide_float = [DLDataType::FLOAT32, DLDataType::FLOAT64].contains(&dtype);
    if tensor.dtype() == DLDataType::BFLOAT16 && is_wide_float {
        tensor = widen_bfloat16(&tensor)?;
    } else if tensor.dtype() == dtype {
        tensor = tensor.to_contiguous()?;
    }
    if tensor.dtype() == dtype {
        return Ok(Some(tensor.into_pyobject(py)?.into_any()));
    }
    if TypeNumber::of(dtype).is_none() || TypeNumber::of(tensor.dtype()).is_none() {
        return Ok(None);
    }
    // The original keeps its borrow while NumPy reads.
    let tensor = Arc::new(tensor);
    convert(
        "cast",
        &Outgoing::new(tensor.share()).into_ndarray(py)?,
        dtype,
    )
    .map(Some)
}

/// NumPy lacks the dtype, whose bits are the upper half of a `float32`.
fn widen_bfloat16(tensor: &Tensor) -> PyResult<Tensor> {
    let compact = tensor.to_contiguous()?;
    let (halves, _) = compact.as_bytes()?.as_chunks();
    let widen = |&half| f32::from_bits(u32::from(u16::from_ne_bytes(half)) << 16);
    let values: Vec<f32> = halves.iter().map(widen).collect();
    Ok(Tensor::from_buffer(values, Layout::new(tensor.shape()))?)
}

/// Calls a function of `convert.py`.
fn convert<'py>(
    function: &str,
    source: &Bound<'py, PyAny>,
    dtype: DLDataType,
) -> PyResult<Bound<'py, PyAny>> {
    static SCRIPT: Script = Script::new(include_str!("convert.py"));
    SCRIPT.call(source.py(), function, (source, dtype.to_string()))
}

impl<'py, T, S: Shape> Deref for PyArrayLike<'py, T, S> {
    type Target = PyView<'py, T, S>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Item, S: Shape> Argument for PyArrayLike<'_, T, S> {
    fn library(&self) -> Library {
        self.0.library()
    }
}

impl<T: Item, S: Shape> fmt::Debug for PyArrayLike<'_, T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

crate::view::zip::operands! {
    impl<'a, T, {S: Shape}> &'a PyArrayLike<'_, T, S> as crate::View<'a, T, S>:
        |argument| argument.as_view();
}

impl<'v, T: Item, S: Shape> IntoIterator for &'v PyArrayLike<'_, T, S> {
    type Item = &'v T;
    type IntoIter = crate::Iter<'v, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
