//! From Rust values to the cells of a result, of an error's fields or of a callback's arguments.

use core::fmt::Display;

use super::block::Block;
use super::cell::Struct;
use super::description::{Json, optional};
use super::failure::Failure;
use super::user_error::failure_of_text;
use crate::memory::nesting::{AsList, Listed};

/// A type that can be inside a result that is a list or a record.
///
/// # Safety
///
/// `TYPE` lowers to the C type of `Cell`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to the caller of an exported function",
    label = "not supported here",
    note = "use a type that an exported function can return",
    note = "a field of an exported error that callers do not need takes `#[export(skip)]`"
)]
pub unsafe trait Outgoing: Sized {
    /// Its description.
    const TYPE: Json;
    /// Its C value. Dropping that releases all that the caller has not taken, and never panics.
    type Cell;

    /// Does all that can fail, so that a caller gets the whole value or none of it.
    fn into_cell(self) -> Result<Self::Cell, Failure>;

    /// The cell on the heap, or null for `None`.
    #[inline]
    fn into_block(self) -> Result<Block, Failure> {
        self.into_cell().map(Block::new)
    }

    /// As [`into_cell`](Self::into_cell), for one of several values. None of the others is dropped
    /// by a panic in this one.
    #[inline(always)]
    fn into_cell_catching(self) -> Result<Self::Cell, Failure> {
        Failure::catching(|| self.into_cell())
    }
}

/// A cell that can be made optional: a pointer may be null, and anything else goes behind one.
pub trait Present: Sized {
    type OrNull;

    fn or_null(cell: Option<Self>) -> Self::OrNull;
}

macro_rules! optional_behind_a_pointer {
    ($({$($generics:tt)*} $cell:ty)+) => {$(
        impl<$($generics)*> Present for $cell {
            type OrNull = Block;

            fn or_null(cell: Option<Self>) -> Block {
                cell.map_or(Block::NULL, Block::new)
            }
        }
    )+};
}

optional_behind_a_pointer!({} i8 {} i16 {} i32 {} i64 {} isize {} f32 {} f64);
optional_behind_a_pointer!({} u8 {} u16 {} u32 {} u64 {} usize {S} Struct<S>);

/// It is not [`Present`], so there is no `Option` of an `Option`.
#[derive(Debug)]
#[repr(transparent)]
pub struct Nullable<P>(P);

// SAFETY: an optional cell lowers as `Present` says.
#[diagnostic::do_not_recommend]
unsafe impl<T: Outgoing<Cell: Present>> Outgoing for Option<T> {
    const TYPE: Json = Json::Map(&optional(T::TYPE));
    type Cell = Nullable<<T::Cell as Present>::OrNull>;

    #[inline]
    fn into_cell(self) -> Result<Self::Cell, Failure> {
        let cell = self.map(T::into_cell).transpose()?;
        Ok(Nullable(Present::or_null(cell)))
    }

    #[inline]
    fn into_block(self) -> Result<Block, Failure> {
        self.map_or(Ok(Block::NULL), T::into_block)
    }
}

#[diagnostic::do_not_recommend]
impl<T> Listed for Option<T> {
    type Form = AsList;
}

// SAFETY: it has the description and the cell of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Outgoing, E: Display> Outgoing for Result<T, E> {
    const TYPE: Json = T::TYPE;
    type Cell = T::Cell;

    #[inline]
    fn into_cell(self) -> Result<T::Cell, Failure> {
        self.map_err(|error| failure_of_text(&error).after_dropping(error))?
            .into_cell()
    }

    #[inline]
    fn into_block(self) -> Result<Block, Failure> {
        self.map_err(|error| failure_of_text(&error).after_dropping(error))?
            .into_block()
    }
}
