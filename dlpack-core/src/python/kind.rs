//! What a Python type says about its objects before any of them is asked for a tensor.

use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::frameworks::Library;

impl Library {
    pub(super) fn of(object: &Bound<'_, PyAny>) -> Self {
        let is = |module, name| {
            loaded(object.py(), module, name)
                .is_ok_and(|it| object.is_instance(&it).unwrap_or(false))
        };
        if is("numpy", "ndarray") {
            Self::Numpy
        } else if is("torch", "Tensor") {
            Self::Torch
        } else if is("jax", "Array") {
            Self::Jax
        } else {
            Self::Other
        }
    }
}

/// An argument that knows which library it came from.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not know which library it came from",
    note = "use a `PyView`, a `PyViewMut`, a `PyArrayLike`, or the argument as a `Bound<PyAny>`"
)]
pub trait Argument {
    fn library(&self) -> Library;
}

impl<T> Argument for Bound<'_, T> {
    fn library(&self) -> Library {
        Library::of(self.as_any())
    }
}

/// A class of a module that we must not import.
fn loaded<'py>(py: Python<'py>, module: &str, name: &str) -> PyResult<Bound<'py, PyAny>> {
    let modules = py.import("sys")?.getattr("modules")?;
    modules.get_item(module)?.getattr(name)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// `torch.Tensor` or `Parameter` itself, whose C functions can be asked directly.
    Torch,
    /// It can mean more than its memory, as PyTorch's subclasses and masked arrays can.
    Special,
    Plain,
}

impl Kind {
    pub(super) fn of(class: &Bound<'_, PyType>) -> Self {
        let has = |name| class.getattr(name).is_ok();
        let is = |module, name| loaded(class.py(), module, name).is_ok_and(|it| it.is(class));
        if !has("is_neg") && !has("filled") {
            Self::Plain
        } else if is("torch", "Tensor") || is("torch.nn", "Parameter") {
            Self::Torch
        } else {
            Self::Special
        }
    }
}

/// Whether a subclass has its own `__dlpack__`, which the C functions that it inherits would bypass.
pub(super) fn overrides_dlpack(class: &Bound<'_, PyType>, inherited: &str) -> bool {
    let defines = |base: &Bound<'_, PyAny>, name| {
        (base.getattr("__dict__").and_then(|own| own.contains(name))).unwrap_or(false)
    };
    (class.mro().iter())
        .take_while(|base| !defines(base, inherited))
        .any(|base| defines(&base, "__dlpack__"))
}
