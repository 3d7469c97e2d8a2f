//! `Vec`s and slices. One of numbers is a tensor, and any other is a list of cells.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::slice;

use dlpack_convention::{MOST_ITEMS, Status};

use super::argument::{Argument, null_in_place_of};
use super::block::OwnedSpan;
use super::borrows::{Borrow, Place, Visit};
use super::cell::{Cell, Span, Struct};
use super::description::Json;
use super::dtype_choice::Fit;
use super::failure::Failure;
use super::outgoing::Outgoing;
use super::reference::Referenced;
use super::result::Returned;
use super::tensors::{NewTensor, TensorSlice, TensorVec};
use crate::Item;
use crate::memory::nesting::{AsList, AsTensor, Listed};

const fn list(of: Json) -> [(&'static str, Json); 2] {
    [("kind", Json::Text("list")), ("of", of)]
}

pub(super) fn check_count(count: usize) -> Result<(), Failure> {
    if count <= MOST_ITEMS {
        return Ok(());
    }
    let message = alloc::format!("expected at most {MOST_ITEMS} items, got {count}");
    Err(Failure::new(Status::TooLarge, message))
}

/// # Safety
///
/// `span` is null or over the limit, or else as many cells as it says, which last for `'a`.
unsafe fn cells<'a, C>(span: Span<C>) -> Result<&'a [C], Failure> {
    check_count(span.count)?;
    match span.count {
        0 => Ok(&[]),
        _ if span.first.is_null() => Err(null_in_place_of("a list")),
        // SAFETY: this is the function's own condition.
        _ => Ok(unsafe { slice::from_raw_parts(span.first, span.count) }),
    }
}

/// Stands for a `Vec` whose items cross one by one.
#[derive(Debug)]
pub struct List<T>(PhantomData<T>);

// SAFETY: a list lowers to a pointer to its cells and their count, and borrows what its items do.
unsafe impl<T: Argument<Raw: Cell>> Argument for List<T> {
    const TYPE: Json = Json::Map(&list(T::TYPE));
    const NOUN: &str = "a list";
    type Raw = Struct<Span<T::Raw>>;
    type Held = Vec<T::Held>;
    type Lent<'call> = Vec<T::Lent<'call>>;

    unsafe fn receive(Struct(span): Self::Raw) -> Result<Self::Held, Failure> {
        // SAFETY: the C convention asks this of a list.
        let cells = unsafe { cells(span) }?;
        // SAFETY: each cell meets the convention, and is received once.
        let mut received = cells.iter().map(|&cell| unsafe { T::receive(cell) });
        let mut items = Vec::new();
        let outcome = (items.try_reserve_exact(cells.len()))
            .map_err(|_| Failure::out_of_memory(cells.len(), "items"))
            .and_then(|()| {
                received.try_for_each(|item| {
                    items.push(item.map_err(|it| it.at_index(items.len()))?);
                    Ok(())
                })
            });
        // After a failure the rest are received too, so that each given tensor is released.
        received.for_each(drop);
        outcome.map(|()| items)
    }

    unsafe fn fit(Struct(span): Self::Raw, fit: &mut Fit) {
        // SAFETY: the C convention asks this of a list, and of each cell in it.
        unsafe {
            for &cell in cells(span).unwrap_or_default() {
                T::fit(cell, fit);
            }
        }
    }

    #[inline(always)]
    fn borrow(_: &Self::Held) -> Borrow<'_> {
        Borrow::within(const { T::TYPE.has_borrows() })
    }

    fn each_borrow<'a>(held: &'a Self::Held, place: &Place<'_>, visit: &mut Visit<'_, 'a>) {
        for (index, item) in held.iter().enumerate() {
            T::each_borrow(item, &Place::Item(place, index), visit);
        }
    }

    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
        let mut items = Vec::with_capacity(held.len());
        for (index, item) in held.iter_mut().enumerate() {
            // SAFETY: `acquire` took the borrows of each item.
            items.push(unsafe { T::lend(item) }.map_err(|it| it.at_index(index))?);
        }
        Ok(items)
    }

    fn finish(held: Self::Held) -> Result<(), Failure> {
        held.into_iter().try_for_each(T::finish)
    }
}

/// How a `Vec<T>` or a `&[T]` of this form is an argument.
///
/// # Safety
///
/// `lend_slice` gives access only to what `Slice` does.
pub unsafe trait Receives<T> {
    type Vec: Argument;
    type Slice: Argument;
    type Item<'call>: 'call;

    /// # Safety
    ///
    /// As for [`Argument::lend`].
    unsafe fn lend_slice(
        held: &mut <Self::Slice as Argument>::Held,
    ) -> Result<&[Self::Item<'_>], Failure>;
}

// SAFETY: it gives what `Slice` lends.
unsafe impl<T: Item> Receives<T> for AsTensor {
    type Vec = TensorVec<T>;
    type Slice = TensorSlice<T>;
    type Item<'call> = T;

    #[inline(always)]
    unsafe fn lend_slice(held: &mut <Self::Slice as Argument>::Held) -> Result<&[T], Failure> {
        // SAFETY: it has this function's own condition.
        unsafe { Self::Slice::lend(held) }
    }
}

// SAFETY: it gives the content of what `Slice` lends.
unsafe impl<T: Argument<Raw: Cell>> Receives<T> for AsList {
    type Vec = List<T>;
    type Slice = Referenced<List<T>>;
    type Item<'call> = T::Lent<'call>;

    unsafe fn lend_slice(
        held: &mut <Self::Slice as Argument>::Held,
    ) -> Result<&[T::Lent<'_>], Failure> {
        // SAFETY: it has this function's own condition.
        unsafe { Self::Slice::lend(held) }.map(Vec::as_slice)
    }
}

type Form<T> = <T as Listed>::Form;

// SAFETY: it is the argument that its form names.
#[diagnostic::do_not_recommend]
unsafe impl<T: Listed<Form: Receives<T>>> Argument for Vec<T> {
    crate::__received_as!(<Form<T> as Receives<T>>::Vec);
    type Lent<'call> = <<Form<T> as Receives<T>>::Vec as Argument>::Lent<'call>;

    #[inline(always)]
    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
        // SAFETY: it has this function's own condition.
        unsafe { <Form<T> as Receives<T>>::Vec::lend(held) }
    }
}

// SAFETY: it is the argument that its form names.
#[diagnostic::do_not_recommend]
unsafe impl<T: Listed<Form: Receives<T>>> Argument for &[T] {
    crate::__received_as!(<Form<T> as Receives<T>>::Slice);
    type Lent<'call> = &'call [<Form<T> as Receives<T>>::Item<'call>];

    #[inline(always)]
    unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
        // SAFETY: it has this function's own condition.
        unsafe { Form::<T>::lend_slice(held) }
    }
}

/// How a `Vec<T>` of this form goes to the caller.
///
/// # Safety
///
/// As for [`Outgoing`].
pub unsafe trait Sends<T> {
    const TYPE: Json;
    type Cell;

    fn cell_of(items: Vec<T>) -> Result<Self::Cell, Failure>;
}

// SAFETY: the cell is the one field of the same result.
unsafe impl<T: Item> Sends<T> for AsTensor {
    const TYPE: Json = <Vec<T> as Returned>::TYPE;
    type Cell = NewTensor;

    #[inline]
    fn cell_of(items: Vec<T>) -> Result<NewTensor, Failure> {
        items.prepare()
    }
}

// SAFETY: a list lowers to a pointer to its cells and their count.
unsafe impl<T: Outgoing> Sends<T> for AsList {
    const TYPE: Json = Json::Map(&list(T::TYPE));
    type Cell = Struct<OwnedSpan<T::Cell>>;

    fn cell_of(items: Vec<T>) -> Result<Self::Cell, Failure> {
        let counted = check_count(items.len()).map_err(Failure::of_result);
        let (mut cells, mut items) = (Vec::new(), items.into_iter());
        let outcome = counted.and_then(|()| {
            // `OwnedSpan` wants room for one more.
            cells.reserve_exact(items.len() + 1);
            items.try_for_each(|item| {
                let cell = item.into_cell_catching();
                cells.push(cell.map_err(|it| it.at_index(cells.len()))?);
                Ok(())
            })
        });
        match outcome {
            Ok(()) => Ok(Struct(OwnedSpan::new(cells))),
            Err(failure) => Err(items.fold(failure, Failure::after_dropping)),
        }
    }
}

// SAFETY: it is what its form says.
#[diagnostic::do_not_recommend]
unsafe impl<T: Listed<Form: Sends<T>>> Outgoing for Vec<T> {
    const TYPE: Json = Form::<T>::TYPE;
    type Cell = <Form<T> as Sends<T>>::Cell;

    #[inline]
    fn into_cell(self) -> Result<Self::Cell, Failure> {
        Form::<T>::cell_of(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T> Listed for Vec<T> {
    type Form = AsList;
}

#[diagnostic::do_not_recommend]
impl<T> Listed for &[T] {
    type Form = AsList;
}
