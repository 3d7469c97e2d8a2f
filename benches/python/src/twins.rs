//! The functions of `benches/calls`, written with PyO3 and rust-numpy. They release the GIL, as those do.

use numpy::ndarray::ArrayView2;
use numpy::{PyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

fn check_columns(columns: usize) -> PyResult<()> {
    match columns {
        3 => Ok(()),
        _ => Err(PyTypeError::new_err("expected 3 columns")),
    }
}

fn lengths_of(points: ArrayView2<f32>) -> Vec<f32> {
    let rows = points.rows().into_iter();
    rows.map(|point| point.iter().map(|x| x * x).sum::<f32>().sqrt())
        .collect()
}

#[pyfunction]
pub fn nudge(py: Python<'_>, mut points: PyReadwriteArray2<f32>, step: f32) -> PyResult<()> {
    let mut points = points.as_array_mut();
    check_columns(points.ncols())?;
    py.detach(|| points[[0, 0]] += step);
    Ok(())
}

#[pyfunction]
pub fn lengths<'py>(
    py: Python<'py>,
    points: PyReadonlyArray2<f32>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let points = points.as_array();
    check_columns(points.ncols())?;
    Ok(PyArray1::from_vec(py, py.detach(|| lengths_of(points))))
}

/// What a PyO3 function does unless its author releases the GIL.
#[pyfunction]
pub fn lengths_with_gil<'py>(
    py: Python<'py>,
    points: PyReadonlyArray2<f32>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let points = points.as_array();
    check_columns(points.ncols())?;
    Ok(PyArray1::from_vec(py, lengths_of(points)))
}

#[pyclass]
pub struct Tally(f32);

#[pymethods]
impl Tally {
    #[new]
    fn new() -> Self {
        Self(0.0)
    }

    fn add(&mut self, py: Python<'_>, points: PyReadonlyArray2<f32>) -> PyResult<f32> {
        let points = points.as_array();
        check_columns(points.ncols())?;
        py.detach(|| self.0 += points[[0, 0]]);
        Ok(self.0)
    }

    fn total(&self, py: Python<'_>) -> f32 {
        py.detach(|| self.0)
    }
}

#[pyfunction]
pub fn count_bytes(py: Python<'_>, texts: Vec<String>) -> u64 {
    py.detach(|| texts.iter().map(|it| it.len() as u64).sum())
}

/// `class` is the dataclass, so that the result has the same types as ours.
#[pyfunction]
pub fn hits<'py>(class: &Bound<'py, PyAny>, count: u32) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let hit = |id| (id, f64::from(id) / 2.0, String::from("label"));
    let hits: Vec<_> = class.py().detach(|| (0..count).map(hit).collect());
    hits.into_iter().map(|hit| class.call1(hit)).collect()
}

#[pyfunction]
pub fn count_accepted(py: Python<'_>, count: u32, accepts: Py<PyAny>) -> PyResult<u32> {
    let ask = |number| Python::attach(|py| accepts.call1(py, (number,))?.extract::<bool>(py));
    py.detach(|| (0..count).map(|it| ask(it).map(u32::from)).sum())
}
