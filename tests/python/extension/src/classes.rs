//! Classes that are tensors.

use std::sync::Arc;

use dlpack_core::python::{PyViewMut, dlpack_methods};
use dlpack_core::{IntoDLTensor, Storage};
use pyo3::prelude::*;

use crate::results::Counted;

#[pyclass(subclass)]
#[derive(IntoDLTensor)]
#[dlpack(shape = [height, width, 3])]
pub(crate) struct Image {
    #[dlpack(data)]
    pixels: Counted,
    #[pyo3(get, set)]
    height: usize,
    width: usize,
}

#[dlpack_methods]
#[pymethods]
impl Image {
    #[new]
    fn new(height: usize, width: usize) -> PyResult<Self> {
        let values: Vec<u8> = (0..height * width * 3).map(|value| value as u8).collect();
        let pixels = Counted::new(&values)?;
        Ok(Self {
            pixels,
            height,
            width,
        })
    }

    fn address(&self) -> usize {
        self.pixels.items().as_ptr().addr()
    }

    fn pixels(&self) -> &[u8] {
        self.pixels.items()
    }

    fn resize(&mut self, height: usize, width: usize) -> PyResult<()> {
        *self = Self::new(height, width)?;
        Ok(())
    }

    fn copy_to(&self, mut out: PyViewMut<u8>) {
        out.iter_mut()
            .zip(self.pixels.items())
            .for_each(|(to, from)| *to = *from);
    }

    fn while_borrowed<'py>(&self, then: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        then.call0()
    }

    fn while_changing<'py>(&mut self, then: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        then.call0()
    }
}

#[pyclass(frozen)]
#[derive(IntoDLTensor)]
pub(crate) struct Constant(#[dlpack(data)] [[f32; 2]; 2]);

#[dlpack_methods(crate = dlpack_core)]
#[pymethods]
impl Constant {
    #[new]
    fn new() -> Self {
        Self([[1.0, 2.0], [3.0, 4.0]])
    }
}

#[pyclass]
#[derive(IntoDLTensor)]
pub(crate) struct Shared(#[dlpack(data)] Arc<[f32]>);

#[dlpack_methods]
#[pymethods]
impl Shared {
    #[new]
    fn new(values: Vec<f32>) -> Self {
        Self(values.into())
    }
}

/// It has its own ideas of some attributes.
#[pyclass]
#[derive(IntoDLTensor)]
pub(crate) struct Opinionated {
    #[dlpack(data)]
    values: Vec<i32>,
    #[dlpack(shape)]
    #[pyo3(get)]
    shape: Vec<usize>,
}

#[dlpack_methods]
#[pymethods]
impl Opinionated {
    #[new]
    fn new() -> Self {
        let (values, shape) = (vec![1, 2], vec![2, 1]);
        Self { values, shape }
    }

    #[classattr]
    fn device() -> &'static str {
        "here"
    }

    fn __repr__(&self) -> &'static str {
        "mine"
    }

    fn __eq__(&self, count: usize) -> bool {
        count == self.values.len()
    }
}

/// Its layout runs Python code.
#[pyclass]
#[derive(IntoDLTensor)]
#[dlpack(shape = [after_calling(&hook, values.len())])]
pub(crate) struct Ramp {
    #[dlpack(data)]
    values: Vec<f32>,
    hook: Option<Py<PyAny>>,
}

fn after_calling(hook: &Option<Py<PyAny>>, extent: usize) -> usize {
    if let Some(hook) = hook {
        Python::attach(|py| drop(hook.call0(py).unwrap()));
    }
    extent
}

#[dlpack_methods]
#[pymethods]
impl Ramp {
    #[new]
    #[pyo3(signature = (hook=None))]
    fn new(hook: Option<Py<PyAny>>) -> Self {
        let values = vec![0.0, 1.0, 2.0];
        Self { values, hook }
    }

    fn total(&self) -> f32 {
        self.values.iter().sum()
    }
}
