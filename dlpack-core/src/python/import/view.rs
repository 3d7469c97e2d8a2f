//! Typed arguments that last for the call.

use alloc::vec::Vec;
use core::fmt;
use core::ops::{Index, IndexMut};

use pyo3::Borrowed;
use pyo3::prelude::*;

use super::autograd::watch_writes;
use super::receive::fetch;
use crate::frameworks::Library;
use crate::layout::shape::{AnyRank, Indices, OfRank, Shape};
use crate::python::borrows::{Access, Term};
use crate::python::kind::Argument;
use crate::python::raw::argument::{Guarded, Incoming};
use crate::{Error, Item, Iter, IterMut, Strides, View, ViewMut};

/// An argument that is read in place: any tensor of `T` with shape `S` that the CPU can read, with
/// any strides.
///
/// ```no_run
/// use dlpack_core::python::PyView;
/// use dlpack_core::shape::{Any, Fixed};
/// use pyo3::prelude::*;
///
/// #[pyfunction]
/// fn highest(py: Python<'_>, points: PyView<f32, (Any, Fixed<3>)>) -> Option<f32> {
///     let [count, _] = points.extents();
///     py.detach(|| (0..count).map(|i| points[[i, 2]]).reduce(f32::max))
/// }
/// ```
pub struct PyView<'py, T, S: Shape = AnyRank>(pub(super) Guarded<'py, View<'py, T, S>>);

/// An argument that is written in place. Beyond what a [`PyView`] needs, it must be writable and
/// share no memory with any other view or tensor that Rust holds.
///
/// ```no_run
/// use dlpack_core::python::PyViewMut;
/// use pyo3::prelude::*;
///
/// #[pyfunction]
/// fn scale(py: Python<'_>, mut values: PyViewMut<f32>, factor: f32) {
///     let mut values = values.as_view_mut();
///     py.detach(|| values.map_inplace(|value| *value *= factor));
/// }
/// ```
pub struct PyViewMut<'py, T, S: Shape = AnyRank>(Guarded<'py, ViewMut<'py, T, S>>);

impl<'py, T: Item, S: Shape> FromPyObject<'_, 'py> for PyView<'py, T, S> {
    type Error = PyErr;

    #[cfg(feature = "python-stubs")]
    const INPUT_TYPE: crate::python::hints::Hint =
        crate::python::hints::argument(Some(crate::abi::DLDataType::of::<T::Element>()));

    #[inline]
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let mut incoming = Incoming::new(object.py(), Access::Read);
        fetch(object, &mut incoming, Term::Call)?;
        Ok(Self(incoming.view()?))
    }
}

impl<'py, T: Item, S: Shape> FromPyObject<'_, 'py> for PyViewMut<'py, T, S> {
    type Error = PyErr;

    #[cfg(feature = "python-stubs")]
    const INPUT_TYPE: crate::python::hints::Hint =
        crate::python::hints::argument(Some(crate::abi::DLDataType::of::<T::Element>()));

    #[inline]
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let mut incoming = Incoming::new(object.py(), Access::Write);
        fetch(object, &mut incoming, Term::Call)?;
        let mut view = incoming.view_mut()?;
        // Autograd is told only once the view is granted, so that a refusal spoils no graph.
        if view.library == Library::Torch {
            view.set_release_hook(watch_writes(object)?);
        }
        Ok(Self(view))
    }
}

impl<T: Item, S: Shape> PyView<'_, T, S> {
    /// The plain view, for code that knows nothing of Python.
    #[inline]
    pub fn as_view(&self) -> View<'_, T, S> {
        *self.0.view()
    }
}

impl<T: Item, S: Shape> PyViewMut<'_, T, S> {
    /// The plain view, for code that knows nothing of Python.
    #[inline]
    pub fn as_view(&self) -> View<'_, T, S> {
        self.0.view().as_view()
    }

    /// The plain view for writing, which can go to other threads.
    #[inline]
    pub fn as_view_mut(&mut self) -> ViewMut<'_, T, S> {
        self.0.view_mut()
    }

    /// As [`ViewMut::get_mut`].
    #[inline]
    pub fn get_mut(&mut self, index: impl Indices<S>) -> Option<&mut T> {
        self.0.view_mut().elements.get(index.as_ref())
    }

    /// As [`ViewMut::as_mut_slice`].
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        self.0.view_mut().into_slice()
    }

    /// As [`ViewMut::iter_mut`].
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.0.view_mut().into_iter()
    }
}

// `Deref` would lend the elements out for all of `'py`.
macro_rules! reads_as_a_view {
    ($argument:ident) => {
        impl<T: Item, S: Shape> $argument<'_, T, S> {
            /// As [`View::ndim`].
            #[inline]
            pub fn ndim(&self) -> usize {
                self.0.view().ndim()
            }

            /// As [`View::shape`].
            #[inline]
            pub fn shape(&self) -> &[i64] {
                self.0.view().shape()
            }

            /// As [`View::extents`].
            #[inline]
            pub fn extents<const N: usize>(&self) -> [usize; N]
            where
                S: OfRank<N>,
            {
                self.0.view().extents()
            }

            /// As [`View::strides`].
            #[inline]
            pub fn strides(&self) -> Strides<'_> {
                self.0.view().strides()
            }

            /// As [`View::element_count`].
            #[inline]
            pub fn element_count(&self) -> usize {
                self.0.view().element_count()
            }

            /// As [`View::get`].
            #[inline]
            pub fn get(&self, index: impl Indices<S>) -> Option<&T> {
                self.0.view().get(index)
            }

            /// As [`View::as_slice`].
            #[inline]
            pub fn as_slice(&self) -> Option<&[T]> {
                self.0.view().as_slice()
            }

            /// As [`View::iter`].
            #[inline]
            pub fn iter(&self) -> Iter<'_, T> {
                self.0.view().iter()
            }

            /// As [`View::to_vec`].
            ///
            /// # Errors
            ///
            /// If the memory cannot be had.
            pub fn to_vec(&self) -> Result<Vec<T>, Error> {
                self.0.view().to_vec()
            }
        }

        impl<T: Item, S: Shape, I: Indices<S>> Index<I> for $argument<'_, T, S> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: I) -> &T {
                &self.0.view()[index]
            }
        }

        impl<'v, T: Item, S: Shape> IntoIterator for &'v $argument<'_, T, S> {
            type Item = &'v T;
            type IntoIter = Iter<'v, T>;

            #[inline]
            fn into_iter(self) -> Iter<'v, T> {
                self.iter()
            }
        }

        impl<T: Item, S: Shape> Argument for $argument<'_, T, S> {
            fn library(&self) -> Library {
                self.0.library
            }
        }

        impl<T: Item, S: Shape> fmt::Debug for $argument<'_, T, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.view().fmt(f)
            }
        }
    };
}

reads_as_a_view!(PyView);
reads_as_a_view!(PyViewMut);

impl<T: Item, S: Shape, I: Indices<S>> IndexMut<I> for PyViewMut<'_, T, S> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        self.0.index_mut(index)
    }
}

impl<'v, T: Item, S: Shape> IntoIterator for &'v mut PyViewMut<'_, T, S> {
    type Item = &'v mut T;
    type IntoIter = IterMut<'v, T>;

    #[inline]
    fn into_iter(self) -> IterMut<'v, T> {
        self.iter_mut()
    }
}
