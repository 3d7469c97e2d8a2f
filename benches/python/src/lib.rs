//! The functions that `measure.py` times. Each argument ends as checked `float32` elements.

#[cfg(feature = "peers")]
mod twins;

#[pyo3::pymodule]
mod timed {
    use std::hint::black_box;

    use dlpack_core::python::{Numpy, PyView, PyViewMut, dlpack_methods};
    use dlpack_core::shape::{Any, Fixed};
    use dlpack_core::{IntoDLTensor, Tensor};
    use pyo3::prelude::*;

    #[cfg(feature = "peers")]
    #[pymodule_export]
    use super::twins::{
        Tally, count_accepted, count_bytes, hits, lengths, lengths_with_gil, nudge,
    };

    #[pyfunction]
    fn view(points: PyView<f32, (Any, Fixed<3>)>) {
        black_box(points.as_slice());
    }

    #[pyfunction]
    fn view_mut(mut points: PyViewMut<f32, (Any, Fixed<3>)>) {
        black_box(points.as_mut_slice());
    }

    #[pyfunction]
    fn owned(points: Tensor) -> PyResult<()> {
        black_box(points.as_slice::<f32>()?);
        Ok(())
    }

    #[cfg(feature = "peers")]
    #[pyfunction]
    fn dlpark_view(points: &Bound<'_, PyAny>) -> PyResult<()> {
        let imported = dlpark::python::from_dlpack(points.as_borrowed(), None, None)?;
        // SAFETY: nothing writes to the benchmark's arrays.
        black_box(unsafe { imported.validate().unwrap().cpu_slice::<f32>() }.unwrap());
        Ok(())
    }

    #[cfg(feature = "peers")]
    #[pyfunction]
    fn rust_numpy_view(points: numpy::PyReadonlyArray2<f32>) {
        black_box(points.as_slice().ok());
    }

    #[cfg(feature = "peers")]
    #[pyfunction]
    fn rust_numpy_view_mut(mut points: numpy::PyReadwriteArray2<f32>) {
        black_box(points.as_slice_mut().ok());
    }

    #[pyfunction]
    fn ndarray(count: usize) -> Numpy<Vec<f32>> {
        Numpy(vec![1.0; count])
    }

    #[cfg(feature = "peers")]
    #[pyfunction]
    fn rust_numpy_ndarray(py: Python<'_>, count: usize) -> Bound<'_, numpy::PyArray1<f32>> {
        numpy::PyArray1::from_vec(py, vec![1.0; count])
    }

    #[pyclass]
    #[derive(IntoDLTensor)]
    struct Cloud(#[dlpack(data)] Vec<[f32; 3]>);

    #[dlpack_methods]
    #[pymethods]
    impl Cloud {
        #[new]
        fn new(count: usize) -> Self {
            Self(vec![[0.0; 3]; count])
        }
    }

    #[pyfunction]
    fn points(count: usize) -> PyResult<Tensor> {
        Ok(Cloud::new(count).into_dltensor()?)
    }
}
