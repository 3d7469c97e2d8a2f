//! Records and tuples. Each crosses as a C struct of its members' cells.

use core::marker::PhantomData;

use super::argument::Argument;
use super::cell::Cell;
use super::description::Json;
use super::failure::Failure;
use super::outgoing::Outgoing;
use crate::memory::nesting::{AsList, Listed};

/// The items of an [`Argument`] impl for a struct of members, each of which is a `$member`.
///
/// `$cells` is a `repr(C)` tuple struct with a type parameter for each. `$name` is a member's place in
/// messages. `$make` puts the lent members together.
#[doc(hidden)]
#[macro_export]
macro_rules! __received_members {
    ($cells:ident, |$lent:ident| $make:expr, $($index:tt $name:expr => $member:ty,)+) => {
        type Raw = __ffi::Struct<$cells<$(<$member as __ffi::Argument>::Raw),+>>;
        type Held = ($(<$member as __ffi::Argument>::Held,)+);

        unsafe fn receive(__raw: Self::Raw) -> ::core::result::Result<Self::Held, __ffi::Failure> {
            // SAFETY: each cell meets the C convention, and is received once. All are received before
            // any is refused, so that each given tensor is released.
            let __all = unsafe { ($(<$member as __ffi::Argument>::receive(__raw.0.$index),)+) };
            ::core::result::Result::Ok(($(__all.$index.map_err(|__it| __it.at($name))?,)+))
        }

        unsafe fn fit(__raw: Self::Raw, __fit: &mut __ffi::Fit) {
            // SAFETY: each cell meets the C convention.
            unsafe { $(<$member as __ffi::Argument>::fit(__raw.0.$index, __fit);)+ }
        }

        #[inline(always)]
        fn borrow(_: &Self::Held) -> __ffi::Borrow<'_> {
            __ffi::Borrow::within(const { <Self as __ffi::Argument>::TYPE.has_borrows() })
        }

        fn each_borrow<'__held>(
            __held: &'__held Self::Held,
            __place: &__ffi::Place<'_>,
            __visit: &mut __ffi::Visit<'_, '__held>,
        ) {
            $(<$member as __ffi::Argument>::each_borrow(
                &__held.$index,
                &__ffi::Place::Member(__place, $name),
                __visit,
            );)+
        }

        unsafe fn lend(
            __held: &mut Self::Held,
        ) -> ::core::result::Result<Self::Lent<'_>, __ffi::Failure> {
            let $lent = ($(
                // SAFETY: `acquire` took the borrows of each member.
                unsafe { <$member as __ffi::Argument>::lend(&mut __held.$index) }
                    .map_err(|__it| __it.at($name))?,
            )+);
            ::core::result::Result::Ok($make)
        }

        fn finish(__held: Self::Held) -> ::core::result::Result<(), __ffi::Failure> {
            $(<$member as __ffi::Argument>::finish(__held.$index)?;)+
            ::core::result::Result::Ok(())
        }
    };
}

/// The struct `$cells` with the cell of each [`Outgoing`] value, or else it returns the first failure.
#[doc(hidden)]
#[macro_export]
macro_rules! __sent_members {
    ($cells:ident, $($index:tt $name:expr => $value:expr,)+) => {{
        // All are converted before any is refused, so none of the user's is dropped here.
        let __all = ($(__ffi::Outgoing::into_cell_catching($value),)+);
        __ffi::Struct($cells($(__all.$index.map_err(|__it| __it.at($name))?),+))
    }};
}

macro_rules! tuples {
    ($($cells:ident($($item:ident $index:tt)+))+) => {$(
        const _: () = {
            use crate::__private::ffi as __ffi;

            #[derive(Clone, Copy, Debug)]
            #[repr(C)]
            pub struct $cells<$($item),+>($($item),+);

            // SAFETY: a tuple lowers to a struct of its items' cells, and borrows what they do.
            #[diagnostic::do_not_recommend]
            unsafe impl<$($item: Argument<Raw: Cell>),+> Argument for ($($item,)+) {
                const TYPE: Json = Json::Map(&tuple(&[$($item::TYPE),+]));
                const NOUN: &str = "a tuple";
                type Lent<'call> = ($($item::Lent<'call>,)+);

                __received_members!($cells, |lent| lent, $($index concat!("[", $index, "]") => $item,)+);
            }

            // SAFETY: as for `Argument`.
            #[diagnostic::do_not_recommend]
            unsafe impl<$($item: Outgoing),+> Outgoing for ($($item,)+) {
                const TYPE: Json = Json::Map(&tuple(&[$($item::TYPE),+]));
                type Cell = __ffi::Struct<$cells<$($item::Cell),+>>;

                fn into_cell(self) -> Result<Self::Cell, Failure> {
                    Ok(__sent_members!($cells, $($index concat!("[", $index, "]") => self.$index,)+))
                }
            }

            #[diagnostic::do_not_recommend]
            impl<$($item),+> Listed for ($($item,)+) {
                type Form = AsList;
            }
        };
    )+};
}

const fn tuple(items: &'static [Json]) -> [(&'static str, Json); 2] {
    [("kind", Json::Text("tuple")), ("items", Json::List(items))]
}

tuples! {
    Cells2(A 0 B 1)
    Cells3(A 0 B 1 C 2)
    Cells4(A 0 B 1 C 2 D 3)
    Cells5(A 0 B 1 C 2 D 3 E 4)
    Cells6(A 0 B 1 C 2 D 3 E 4 F 5)
    Cells7(A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    Cells8(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}

// A record may go only one way, as one with a view or with an owned object does. It still has both
// traits, with this in place of each such field. Its description then refuses the wrong use at
// compile time, with a message that names the field.

/// Stands for a field that cannot go in this direction.
#[derive(Debug)]
pub struct Unsupported<T>(PhantomData<T>);

/// A record's field, as an argument.
pub trait FieldArgument<const IS_SUPPORTED: bool> {
    /// The field's own type, or `Unsupported`.
    type As: Argument;
}

impl<T: Argument<Raw: Cell>> FieldArgument<true> for T {
    type As = T;
}

impl<T: 'static> FieldArgument<false> for T {
    type As = Unsupported<T>;
}

/// A record's field, in a result.
pub trait FieldResult<const IS_SUPPORTED: bool> {
    /// The field's own type, or `Unsupported`.
    type As: Outgoing;

    /// The field as that.
    fn into_outgoing(self) -> Self::As;
}

impl<T: Outgoing> FieldResult<true> for T {
    type As = T;

    #[inline(always)]
    fn into_outgoing(self) -> T {
        self
    }
}

impl<T> FieldResult<false> for T {
    type As = Unsupported<T>;

    fn into_outgoing(self) -> Unsupported<T> {
        Unsupported(PhantomData)
    }
}

const REFUSED: &str = "a function with a refused type does not compile";

// SAFETY: no function that uses it compiles.
unsafe impl<T: 'static> Argument for Unsupported<T> {
    const TYPE: Json = Json::Refused("");
    type Raw = u8;
    type Held = ();
    type Lent<'call> = T;

    unsafe fn receive(_: u8) -> Result<(), Failure> {
        unreachable!("{REFUSED}")
    }

    unsafe fn lend((): &mut ()) -> Result<T, Failure> {
        unreachable!("{REFUSED}")
    }
}

// SAFETY: no function that uses it compiles.
unsafe impl<T> Outgoing for Unsupported<T> {
    const TYPE: Json = Json::Refused("");
    type Cell = u8;

    fn into_cell(self) -> Result<u8, Failure> {
        unreachable!("{REFUSED}")
    }
}
