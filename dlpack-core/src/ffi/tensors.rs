//! Tensors, views and slices of numbers, as arguments and as results.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ptr;

use dlpack_convention::Status;

use super::argument::{Argument, null_in_place_of};
use super::borrows::Borrow;
use super::description::Json;
use super::dtype_choice::Fit;
use super::failure::Failure;
use super::outgoing::{Outgoing, Present};
use super::result::{Returned, one_pointer};
use crate::abi::{DLDataType, DLManagedTensorVersioned, DLPACK_MAJOR_VERSION, DLPackVersion};
use crate::memory::element::Viewed;
use crate::memory::nesting::{AsList, Listed, NestedTensor};
use crate::shape::{AnyRank, Shape};
use crate::{Element, Error, IntoDLTensor, Item, Tensor, TensorMut, TensorRef, View, ViewMut};

pub(super) const fn tensor(
    access: &'static str,
    dtype: Option<DLDataType>,
    shape: Option<&'static [Option<usize>]>,
    memory: &'static str,
) -> [(&'static str, Json); 5] {
    [
        ("kind", Json::Text("tensor")),
        ("access", Json::Text(access)),
        ("dtype", Json::Dtype(dtype)),
        ("shape", Json::Shape(shape)),
        ("memory", Json::Text(memory)),
    ]
}

/// Wrappers pass "contiguous" memory as a flat slice, which lacks the axes of an array or a struct.
const fn slice_memory<T: Item>() -> &'static str {
    match T::AXES.as_slice() {
        [] => "contiguous",
        _ => "host",
    }
}

type Lent = *const DLManagedTensorVersioned;

/// Validates a lent tensor. Its deleter is never called.
///
/// # Safety
///
/// `raw` is null, or a struct that meets the terms of [`TensorMut::from_raw`] while the result lives,
/// but for the call's other arguments. No view is made until `acquire` has compared it with those.
#[inline(always)]
unsafe fn lent(raw: Lent) -> Result<TensorMut<'static>, Failure> {
    if raw.is_null() {
        return Err(null_in_place_of("a tensor"));
    }
    // SAFETY: the struct is live, and every version of it starts with this field.
    let DLPackVersion { major, minor } = unsafe { (*raw).version };
    if major != DLPACK_MAJOR_VERSION {
        return Err(other_version(major, minor));
    }
    // SAFETY: the struct has our layout, and the rest is this function's own condition.
    Ok(unsafe { TensorMut::from_raw(&(*raw).dl_tensor, (*raw).flags) }?)
}

/// `None` if [`lent`] will refuse the struct before it looks at the dtype.
///
/// # Safety
///
/// `raw` is null, or a live struct.
#[inline(always)]
unsafe fn dtype_of(raw: Lent) -> Option<DLDataType> {
    // SAFETY: every version of the struct starts with that field, and ours has our layout.
    unsafe {
        let is_ours = !raw.is_null() && (*raw).version.major == DLPACK_MAJOR_VERSION;
        is_ours.then(|| (*raw).dl_tensor.dtype)
    }
}

#[cold]
fn other_version(major: u32, minor: u32) -> Failure {
    let message =
        alloc::format!("expected DLPack version {DLPACK_MAJOR_VERSION}.x, got {major}.{minor}");
    Failure::new(Status::Version, message)
}

/// Refuses a tensor that cannot be written to, and limits the rest to the length of the borrow.
///
/// # Safety
///
/// `tensor` is not used after the borrow.
#[inline(always)]
unsafe fn writable<'a>(tensor: &'a mut TensorMut<'static>) -> Result<&'a mut TensorMut<'a>, Error> {
    tensor.check_writable()?;
    // SAFETY: only a lifetime changes. A tensor of that shorter life could be put in its place, but
    // nothing reads it afterwards, and `TensorMut` has no destructor.
    Ok(unsafe { &mut *ptr::from_mut(tensor).cast() })
}

macro_rules! lent_tensors {
    ($(
        impl<$($generic:ident: $bound:path),*> $argument:ty as $lent:ty:
            $access:literal, $dtype:expr, $shape:expr, $memory:expr, |$held:ident| $lend:expr;
    )+) => {$(
        // SAFETY: a lent tensor lowers to `Lent`. Only the rows marked "write" give write access,
        // and their borrow is exclusive.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generic: $bound),*> Argument for $argument {
            const TYPE: Json = Json::Map(&tensor($access, $dtype, $shape, $memory));
            type Raw = Lent;
            type Held = TensorMut<'static>;
            type Lent<'call> = $lent;

            #[inline(always)]
            unsafe fn receive(raw: Lent) -> Result<TensorMut<'static>, Failure> {
                // SAFETY: the C convention asks this of a lent tensor. Views are made in `lend`.
                unsafe { lent(raw) }
            }

            #[inline(always)]
            unsafe fn fit(raw: Lent, fit: &mut Fit) {
                // SAFETY: the C convention asks this of a lent tensor.
                if let Some((needed, found)) = Option::zip($dtype, unsafe { dtype_of(raw) }) {
                    fit.compare(needed, found);
                }
            }

            #[inline(always)]
            fn borrow(held: &Self::Held) -> Borrow<'_> {
                Borrow::Lent(held, $access == "write")
            }

            #[inline(always)]
            unsafe fn lend($held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
                Ok($lend)
            }
        }
    )+};
}

lent_tensors! {
    impl<> &TensorRef<'_> as &'call TensorRef<'call>:
        "read", None, None, "any", |held| &**held;
    impl<> &mut TensorMut<'_> as &'call mut TensorMut<'call>:
        "write", None, None, "any", |held| {
            // SAFETY: by the terms of `lend`, `held` is only dropped afterwards.
            unsafe { writable(held) }?
        };
    impl<T: Item, S: Shape> View<'_, T, S> as View<'call, T, S>:
        "read", Some(T::Element::DTYPE), Viewed::<T, S>::EXTENTS, "host", |held| held.view()?;
    impl<T: Item, S: Shape> ViewMut<'_, T, S> as ViewMut<'call, T, S>:
        "write", Some(T::Element::DTYPE), Viewed::<T, S>::EXTENTS, "host", |held| held.view_mut()?;
    impl<T: Item> TensorSlice<T> as &'call [T]:
        "read", Some(T::Element::DTYPE), None, slice_memory::<T>(), |held| held.as_slice()?;
    impl<T: Item> &mut [T] as &'call mut [T]:
        "write", Some(T::Element::DTYPE), None, slice_memory::<T>(), |held| held.as_mut_slice()?;
    impl<T: Item> TensorVec<T> as Vec<T>:
        "read", Some(T::Element::DTYPE), None, "host", |held| held.view::<T, AnyRank>()?.to_vec()?;
}

// These two stand for a slice or a `Vec` of numbers, which `lists` tells from a list.

#[derive(Debug)]
pub struct TensorSlice<T>(PhantomData<T>);

#[derive(Debug)]
pub struct TensorVec<T>(PhantomData<T>);

macro_rules! listed {
    ($({$($generics:tt)*} $item:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Listed for $item {
            type Form = AsList;
        }
    )+};
}

listed! {
    {} Tensor;
    {} &TensorRef<'_>;
    {} &mut TensorMut<'_>;
    {T, S: Shape} View<'_, T, S>;
    {T, S: Shape} ViewMut<'_, T, S>;
    {T} &mut [T];
}

// SAFETY: an owned tensor lowers to this pointer. It can be written to unless it is read-only.
#[diagnostic::do_not_recommend]
unsafe impl Argument for Tensor {
    const TYPE: Json = Json::Map(&tensor("own", None, None, "any"));
    type Raw = *const DLManagedTensorVersioned;
    type Held = Option<Self>;
    type Lent<'call> = Self;

    #[inline]
    unsafe fn receive(raw: Self::Raw) -> Result<Option<Self>, Failure> {
        // SAFETY: by the C convention the caller gives the tensor up on these terms, and this runs
        // once. No view is made until `acquire` has compared it with the other arguments.
        Ok(Some(unsafe { Self::from_raw(raw.cast_mut()) }?))
    }

    #[inline]
    fn borrow(held: &Self::Held) -> Borrow<'_> {
        (held.as_ref()).map_or(Borrow::Nothing, |it| Borrow::Given(it, !it.is_read_only()))
    }

    #[inline]
    unsafe fn lend(held: &mut Option<Self>) -> Result<Self, Failure> {
        Ok(held.take().expect("an argument is lent once").claimed()?)
    }
}

/// A tensor result as its struct. Moving a whole `Tensor` out of `catch_unwind` costs far more.
///
/// As a cell, it is null once the caller has taken it.
#[derive(Debug)]
#[repr(transparent)]
pub struct NewTensor(*mut DLManagedTensorVersioned);

impl NewTensor {
    #[inline(always)]
    fn into_raw(self) -> *mut DLManagedTensorVersioned {
        ManuallyDrop::new(self).0
    }
}

impl Drop for NewTensor {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: it came from `Tensor::into_raw`, and has not been handed over.
            drop(unsafe { Tensor::from_raw(self.0) });
        }
    }
}

one_pointer!(NewTensor, NewTensor::into_raw);

impl Present for NewTensor {
    type OrNull = Self;

    fn or_null(cell: Option<Self>) -> Self {
        cell.unwrap_or(Self(ptr::null_mut()))
    }
}

// SAFETY: an owned tensor lowers to one `DLManagedTensorVersioned *`.
#[diagnostic::do_not_recommend]
unsafe impl Returned for Tensor {
    const TYPE: Json = Json::Map(&tensor("own", None, None, "any"));
    type Prepared = NewTensor;

    #[inline(always)]
    fn prepare(self) -> Result<NewTensor, Failure> {
        Ok(NewTensor(self.into_raw()))
    }
}

// SAFETY: as for `Tensor`.
#[diagnostic::do_not_recommend]
unsafe impl<T: IntoDLTensor + Send + 'static> Returned for T {
    const TYPE: Json = Json::Map(&tensor("own", T::__DTYPE, None, "any"));
    type Prepared = NewTensor;

    #[inline]
    fn prepare(self) -> Result<NewTensor, Failure> {
        match self.into_dltensor() {
            Ok(tensor) => Returned::prepare(tensor),
            Err(refused) => {
                let failure = Failure::from(refused.error().clone()).of_result();
                Err(failure.after_dropping(refused))
            }
        }
    }
}

// SAFETY: the cell is the one field of the same result.
#[diagnostic::do_not_recommend]
unsafe impl Outgoing for Tensor {
    const TYPE: Json = <Self as Returned>::TYPE;
    type Cell = NewTensor;

    #[inline]
    fn into_cell(self) -> Result<NewTensor, Failure> {
        Returned::prepare(self)
    }
}

// SAFETY: as for `Tensor`.
#[diagnostic::do_not_recommend]
unsafe impl<T: NestedTensor + IntoDLTensor + Send + 'static> Outgoing for T {
    const TYPE: Json = <Self as Returned>::TYPE;
    type Cell = NewTensor;

    #[inline]
    fn into_cell(self) -> Result<NewTensor, Failure> {
        Returned::prepare(self)
    }
}
