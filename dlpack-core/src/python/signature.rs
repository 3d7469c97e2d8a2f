//! Sorting the arguments of a method that every tensor class has.
//!
//! PyO3's parser compares keywords as text, which would make `__dlpack__` a third slower than NumPy's.

use alloc::format;
use alloc::vec::Vec;
use core::ffi::CStr;

use pyo3::Borrowed;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyTuple};

/// The value of each parameter in order, if it was passed. That value may be Python's `None`.
pub(super) type Arguments<'a, 'py> = [Option<Borrowed<'a, 'py, PyAny>>; 4];

/// Takes an explicit `None` as a missing argument.
#[inline(always)]
pub(super) fn without_nones<'a, 'py>(arguments: Arguments<'a, 'py>) -> Arguments<'a, 'py> {
    arguments.map(|argument| argument.filter(|value| !value.is_none()))
}

/// A method whose parameters are all optional.
pub(super) struct Signature {
    pub(super) name: &'static CStr,
    pub(super) doc: &'static CStr,
    parameters: &'static [&'static str],
    is_keyword_only: bool,
    interned: PyOnceLock<Vec<Py<PyString>>>,
}

impl Signature {
    pub(super) const fn new(
        name: &'static CStr,
        doc: &'static CStr,
        parameters: &'static [&'static str],
        is_keyword_only: bool,
    ) -> Self {
        Self {
            name,
            doc,
            parameters,
            is_keyword_only,
            interned: PyOnceLock::new(),
        }
    }

    /// `values` has the positional arguments, and then one for each of `names`.
    #[inline(always)]
    pub(super) fn sort<'a, 'py>(
        &self,
        mut values: impl Iterator<Item = Borrowed<'a, 'py, PyAny>>,
        positional_count: usize,
        names: Option<Borrowed<'_, 'py, PyTuple>>,
    ) -> PyResult<Arguments<'a, 'py>> {
        let mut sorted = [None; 4];
        if positional_count != 0 {
            if self.is_keyword_only || positional_count > self.parameters.len() {
                return Err(self.too_many(positional_count));
            }
            sorted[..positional_count].fill_with(|| values.next());
        }
        let Some(names) = names else {
            return Ok(sorted);
        };
        let py = names.py();
        let intern = |name: &&str| PyString::intern(py, name).unbind();
        let interned =
            (self.interned).get_or_init(py, || self.parameters.iter().map(intern).collect());
        for (index, value) in values.enumerate() {
            let name = names.get_borrowed_item(index)?;
            let position = match interned.iter().position(|known| known.is(name)) {
                Some(position) if position >= positional_count => position,
                _ => self.position_by_text(name, positional_count)?,
            };
            sorted[position] = Some(value);
        }
        Ok(sorted)
    }

    #[cold]
    fn position_by_text(&self, name: Borrowed<'_, '_, PyAny>, first: usize) -> PyResult<usize> {
        let is_named = |&position: &usize| name.eq(self.parameters[position]).unwrap_or(false);
        (first..self.parameters.len())
            .find(is_named)
            .ok_or_else(|| {
                let method = self.name.to_string_lossy();
                PyTypeError::new_err(format!(
                    "{method}() got an unexpected keyword argument {name:?}"
                ))
            })
    }

    #[cold]
    fn too_many(&self, count: usize) -> PyErr {
        let (method, most) = (self.name.to_string_lossy(), self.parameters.len());
        PyTypeError::new_err(match self.is_keyword_only {
            true => format!("{method}() takes only keyword arguments, got {count} by position"),
            false => format!("{method}() takes at most {most} arguments, got {count}"),
        })
    }
}
