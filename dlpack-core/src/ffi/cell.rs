//! The C forms of values: inside a list or a record, as a parameter, and when they are optional.

/// A value in a C struct or array.
pub trait Cell: Passed {}

/// How a value is a function's parameter: a struct by its address, and anything else as it is.
pub trait Passed: Copy {
    /// The C parameter.
    type Parameter: Copy;

    /// The value, or `None` if a struct's address is null.
    ///
    /// # Safety
    ///
    /// `parameter` meets the C convention.
    unsafe fn from_parameter(parameter: Self::Parameter) -> Option<Self>;
}

/// A cell that can be made optional: a pointer may be null, and anything else goes behind one.
pub trait Required: Cell {
    type OrNull: Copy;

    /// # Safety
    ///
    /// `raw` meets the C convention.
    unsafe fn if_present(raw: Self::OrNull) -> Option<Self>;
}

/// A C struct or array.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Struct<S>(pub S);

/// It is not [`Required`], so there is no `Option` of an `Option`, which no other language has.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Optional<P>(pub(super) P);

/// Text, a blob or a list.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span<T> {
    pub(super) first: *const T,
    pub(super) count: usize,
}

macro_rules! passed_as_it_is {
    ($({$($generics:tt)*} $raw:ty)+) => {$(
        impl<$($generics)*> Passed for $raw {
            type Parameter = Self;

            #[inline(always)]
            unsafe fn from_parameter(parameter: Self) -> Option<Self> {
                Some(parameter)
            }
        }
    )+};
}

macro_rules! optional_behind_a_pointer {
    ($({$($generics:tt)*} $raw:ty)+) => {$(
        impl<$($generics)*> Cell for $raw {}

        impl<$($generics)*> Required for $raw {
            type OrNull = *const Self;

            #[inline]
            unsafe fn if_present(raw: *const Self) -> Option<Self> {
                // SAFETY: the C convention asks for null or a pointer to the cell.
                unsafe { raw.as_ref() }.copied()
            }
        }
    )+};
}

macro_rules! numbers {
    ($($number:ident)+) => {
        passed_as_it_is!($({} $number)+);
        optional_behind_a_pointer!($({} $number)+);
    };
}

numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);
optional_behind_a_pointer!({S: Copy} Struct<S>);
// A mutable pointer is a stream. It is no cell, and null is the default stream.
passed_as_it_is!({T} *const T {T} *mut T {P: Copy} Optional<P>);

impl<S: Copy> Passed for Struct<S> {
    type Parameter = *const Self;

    #[inline]
    unsafe fn from_parameter(parameter: *const Self) -> Option<Self> {
        // SAFETY: an optional struct has the same terms.
        unsafe { Self::if_present(parameter) }
    }
}

impl<P: Copy> Cell for Optional<P> {}

impl<T> Cell for *const T {}

impl<T> Required for *const T {
    type OrNull = Self;

    #[inline]
    unsafe fn if_present(raw: Self) -> Option<Self> {
        (!raw.is_null()).then_some(raw)
    }
}
