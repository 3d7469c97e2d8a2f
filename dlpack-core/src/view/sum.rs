//! Adding up a view's elements.

use core::iter::Sum;
use core::ops::Add;

use super::pairwise::{LANES, Term, sum_of_slice};
use crate::abi::DLDataTypeCode;
use crate::layout::shape::Shape;
use crate::{Element, Item, Order, View, ViewMut, Zip};

impl<T: Item, S: Shape> ViewMut<'_, T, S> {
    /// As [`View::sum`].
    #[inline]
    pub fn sum(&self) -> T
    where
        T: Add<Output = T> + Sum,
    {
        self.as_view().sum()
    }
}

impl<T: Item, S: Shape> View<'_, T, S> {
    /// The sum of the elements.
    ///
    /// Floats are added pairwise in every layout, so the result is as accurate as NumPy's, and more
    /// so than that of `iter().sum()`. Its last bits can depend on the strides. `f16` and `bf16`
    /// are added as `f32`, and rounded once.
    #[inline(always)]
    pub fn sum(&self) -> T
    where
        T: Add<Output = T> + Sum,
    {
        #[cfg(feature = "half")]
        if let Some(sum) = sum_as_f32(*self, half::f16::to_f32, half::f16::from_f32)
            .or_else(|| sum_as_f32(*self, half::bf16::to_f32, half::bf16::from_f32))
        {
            return sum;
        }
        sum_of(*self, |item| item)
    }
}

/// The sum of `term` of each item.
#[inline(always)]
fn sum_of<I: Item, T: Term>(view: View<'_, I, impl Shape>, term: impl Fn(I) -> T + Copy) -> T {
    match view.as_slice() {
        Some(items) if items.len() < LANES => items.iter().map(|&item| term(item)).sum(),
        Some(items) => sum_of_slice(items, term),
        None => strided_sum(view, term),
    }
}

#[inline(never)]
fn strided_sum<I: Item, T: Term>(view: View<'_, I, impl Shape>, term: impl Fn(I) -> T + Copy) -> T {
    let is_integer = matches!(
        I::Element::DTYPE.code,
        DLDataTypeCode::INT | DLDataTypeCode::UINT
    );
    match view.elements.into_slice_in(Order::F) {
        Some(items) => sum_of_slice(items, term),
        // One running sum is faster, and here it loses nothing that matters.
        None if is_integer || view.element_count() <= LANES => {
            Zip::from(view).fold(T::zero(), |sum, &item| sum + term(item))
        }
        None => Zip::from(view).map_sum(|&item| term(item)),
    }
}

/// Returns `None` unless `T` is `Half`. The compiler decides that, and removes the casts.
#[cfg(feature = "half")]
#[inline(always)]
fn sum_as_f32<T: Item, Half: Item>(
    view: View<'_, T, impl Shape>,
    widen: impl Fn(Half) -> f32 + Copy,
    narrow: impl Fn(f32) -> Half,
) -> Option<T> {
    use core::any::{Any, TypeId};

    fn cast<To: Item>(value: impl Item) -> Option<To> {
        (&value as &dyn Any).downcast_ref().copied()
    }

    if TypeId::of::<T>() != TypeId::of::<Half>() {
        return None;
    }
    cast(narrow(sum_of(view, |item| cast(item).map_or(0.0, widen))))
}
