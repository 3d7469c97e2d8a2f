//! The shared view and the mutable one.

use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, DerefMut, Index, IndexMut};

use super::iter::{Iter, IterMut};
use crate::error::error;
use crate::layout::shape::{AnyRank, Contiguous, Indices, OfRank, Shape};
use crate::memory::element::Viewed;
use crate::memory::strided::Elements;
use crate::{Error, Item, Order, Strides};

/// Shared access to a tensor's elements, over any strides. It is `Copy`, like a slice.
///
/// `T` is an element such as `f32`, or any other [`Item`]: a view of `[f32; 3]` takes an n-by-3 tensor,
/// and has one axis. `S` is one of the types in [`shape`](crate::shape).
///
/// ```
/// use dlpack_core::{Layout, Order, Tensor, shape::Rank};
///
/// let layout = Layout::new(&[2, 3]).with_order(Order::F);
/// let tensor = Tensor::from_buffer(vec![1, 2, 3, 4, 5, 6], layout)?;
/// let view = tensor.view::<i32, Rank<2>>()?;
/// assert_eq!(view.extents(), [2, 3]);
/// assert_eq!(view[[0, 1]], 3);
/// assert_eq!(view.iter().sum::<i32>(), 21);
/// assert_eq!(view.as_slice(), None);
/// assert_eq!(view.to_vec()?, [1, 3, 5, 2, 4, 6]);
/// # Ok::<(), dlpack_core::Error>(())
/// ```
pub struct View<'a, T, S: Shape = AnyRank> {
    pub(crate) elements: Elements<'a, &'a T, S>,
}

/// Exclusive access to a tensor's elements, over any strides that reach each of them once.
///
/// ```
/// use dlpack_core::{IntoDLTensor, shape::AnyRank};
///
/// let mut tensor = vec![[1, 2], [3, 4]].into_dltensor()?;
/// let mut view = tensor.view_mut::<i32, AnyRank>()?;
/// view.map_inplace(|value| *value *= 10);
/// view[[0, 0]] = 0;
/// assert_eq!(view.as_slice(), Some(&[0, 20, 30, 40][..]));
/// # Ok::<(), dlpack_core::Error>(())
/// ```
pub struct ViewMut<'a, T, S: Shape = AnyRank> {
    pub(crate) elements: Elements<'a, &'a mut T, S>,
}

pub(crate) const CONTIGUOUS: &str = "a view of this shape was checked when it was made";

macro_rules! shared_by_both_views {
    ($view:ident, $iter:ident, $reference:ty) => {
        impl<T: Item, S: Shape> $view<'_, T, S> {
            /// The number of axes.
            #[inline]
            pub fn ndim(&self) -> usize {
                self.shape().len()
            }

            /// The extent of each axis.
            #[inline]
            pub fn shape(&self) -> &[i64] {
                self.elements.grid().shape()
            }

            /// The shape in the form of an index, as in `let [rows, columns] = view.extents()`.
            #[inline]
            pub fn extents<const N: usize>(&self) -> [usize; N]
            where
                S: OfRank<N>,
            {
                (self.elements.copied_axes().shape).map(|extent| extent as usize)
            }

            /// The stride of each axis, in the tensor's elements, even if `T` holds several.
            #[inline]
            pub fn strides(&self) -> Strides<'_> {
                Strides::of(self.elements.grid())
            }

            /// The product of the extents.
            #[inline]
            pub fn element_count(&self) -> usize {
                self.elements.measure().element_count
            }

            /// Whether the elements lie side by side, last axis fastest.
            #[inline]
            pub fn is_c_contiguous(&self) -> bool {
                self.elements.measure().is_c_contiguous
            }

            /// Whether the elements lie side by side, first axis fastest.
            pub fn is_f_contiguous(&self) -> bool {
                self.elements.grid().is_contiguous(Order::F)
            }

            /// A copy of the elements, last axis fastest.
            ///
            /// # Errors
            ///
            /// If the memory cannot be had. Strides of 0 can make a small tensor's copy vast.
            pub fn to_vec(&self) -> Result<Vec<T>, Error> {
                self.elements.to_vec()
            }

            /// Checks an extent that is known only at run time, such as that of another argument.
            ///
            /// # Errors
            ///
            /// If `axis` has another extent, or there is no such axis.
            #[inline]
            pub fn check_extent(&self, axis: usize, extent: usize) -> Result<(), Error> {
                if self
                    .shape()
                    .get(axis)
                    .is_some_and(|&own| own as usize == extent)
                {
                    return Ok(());
                }
                Err(error!(
                    Mismatch,
                    "expected an extent of {extent} on axis {axis}, got the shape {:?}",
                    self.shape()
                ))
            }
        }

        impl<T: Item, S: Shape> Deref for $view<'_, T, Contiguous<S>> {
            type Target = [T];

            #[inline]
            fn deref(&self) -> &[T] {
                self.as_slice().expect(CONTIGUOUS)
            }
        }

        /// # Panics
        ///
        /// If the index is out of bounds.
        impl<T: Item, S: Shape, I: Indices<S>> Index<I> for $view<'_, T, S> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: I) -> &T {
                self.elements.index(index)
            }
        }

        /// Shows the metadata, not the elements.
        impl<T: Item, S: Shape> fmt::Debug for $view<'_, T, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view))
                    .field("dtype", &format_args!("{}", Viewed::<T, S>::DTYPE))
                    .field("shape", &self.shape())
                    .field("strides", &self.strides())
                    .finish_non_exhaustive()
            }
        }

        impl<'a, T: Item, S: Shape> IntoIterator for $view<'a, T, S> {
            type Item = $reference;
            type IntoIter = $iter<'a, T>;

            #[inline]
            fn into_iter(self) -> $iter<'a, T> {
                $iter(self.elements.walk())
            }
        }

        impl<'v, T: Item, S: Shape> IntoIterator for &'v $view<'_, T, S> {
            type Item = &'v T;
            type IntoIter = Iter<'v, T>;

            #[inline]
            fn into_iter(self) -> Iter<'v, T> {
                self.iter()
            }
        }
    };
}

shared_by_both_views!(View, Iter, &'a T);
shared_by_both_views!(ViewMut, IterMut, &'a mut T);

impl<'a, T: Item, S: Shape> View<'a, T, S> {
    /// The element at `index`, or `None` if that is out of bounds.
    #[inline]
    pub fn get(&self, index: impl Indices<S>) -> Option<&'a T> {
        self.elements.get(index.as_ref())
    }

    /// The elements, if they are C-contiguous.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        self.elements.into_slice()
    }

    /// The elements, last axis fastest.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T> {
        (*self).into_iter()
    }
}

impl<T, S: Shape> Clone for View<'_, T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S: Shape> Copy for View<'_, T, S> {}

impl<'a, T: Item, S: Shape> ViewMut<'a, T, S> {
    /// A shared view of the same elements.
    #[inline]
    pub fn as_view(&self) -> View<'_, T, S> {
        let elements = self.elements.share();
        View { elements }
    }

    /// A mutable view for a shorter time, to pass on by value.
    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_, T, S> {
        let elements = self.elements.reborrow();
        ViewMut { elements }
    }

    /// The element at `index`, or `None` if that is out of bounds.
    #[inline]
    pub fn get(&self, index: impl Indices<S>) -> Option<&T> {
        self.as_view().get(index)
    }

    /// The element at `index` for writing, or `None` if that is out of bounds.
    #[inline]
    pub fn get_mut(&mut self, index: impl Indices<S>) -> Option<&mut T> {
        self.elements.reborrow().get(index.as_ref())
    }

    /// The elements, if they are C-contiguous.
    #[inline]
    pub fn as_slice(&self) -> Option<&[T]> {
        self.as_view().as_slice()
    }

    /// The elements for writing, if they are C-contiguous.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        self.reborrow().into_slice()
    }

    /// As [`as_mut_slice`](Self::as_mut_slice), for the view's whole lifetime.
    #[inline]
    pub fn into_slice(self) -> Option<&'a mut [T]> {
        self.elements.into_slice()
    }

    /// The elements, last axis fastest.
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        self.as_view().iter()
    }

    /// The elements for writing, last axis fastest.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.reborrow().into_iter()
    }
}

impl<T: Item, S: Shape> DerefMut for ViewMut<'_, T, Contiguous<S>> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.as_mut_slice().expect(CONTIGUOUS)
    }
}

/// # Panics
///
/// If the index is out of bounds.
impl<T: Item, S: Shape, I: Indices<S>> IndexMut<I> for ViewMut<'_, T, S> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        self.elements.index_mut(index)
    }
}

impl<'v, T: Item, S: Shape> IntoIterator for &'v mut ViewMut<'_, T, S> {
    type Item = &'v mut T;
    type IntoIter = IterMut<'v, T>;

    #[inline]
    fn into_iter(self) -> IterMut<'v, T> {
        self.iter_mut()
    }
}
