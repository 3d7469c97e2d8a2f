//! The macros' output beside items that shadow the names it could use, and under `cfg`.

// Only `pub` methods are exported.
#![allow(unreachable_pub)]

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};

use dlpack_core::{FromDLTensor, IntoDLTensor, export};

/// It has no prelude, and its own item for each name that a macro might take for granted.
#[no_implicit_prelude]
#[allow(
    dead_code,
    nonstandard_style,
    unused_macros,
    clippy::upper_case_acronyms
)]
mod shadowed {
    use ::core::primitive as real;
    use ::dlpack_core::{Element, FromDLTensor, IntoDLTensor, Item, export};

    macro_rules! define {
        (structs $($name:ident)*) => { $(struct $name;)* };
        (modules $($name:ident)*) => { $(mod $name {})* };
        (macros $($name:ident)*) => { $(macro_rules! $name { (never) => {}; })* };
    }
    define!(structs Box Err None Ok Option Some Vec Send Sync Copy Default Json Failure);
    define!(structs bool i32 i128 str u8 u32 usize c_char c_int c_void CStr);
    // A unit struct cannot be shadowed by a variable.
    define!(structs raw held text error width handle result value symbol checksum);
    define!(modules core std alloc dlpack_core diagnostic ffi inventory);
    define!(macros assert concat env matches stringify unreachable);

    ::dlpack_core::library!();

    #[export]
    pub struct String;

    #[export]
    pub struct Result;

    /// Its variants have the names of the traits' associated items.
    #[export]
    pub enum Mode {
        Raw,
        Held,
        Lent,
        Prepared,
        TYPE,
    }

    #[export]
    impl String {
        pub fn new() -> Self {
            Self
        }

        pub fn echo(&self, mode: Mode) -> Mode {
            mode
        }
    }

    #[export]
    pub const LIMIT: real::u8 = 1;

    #[export(record)]
    pub struct Record {
        #[export(default = Mode::Raw)]
        pub held: Mode,
        pub raw: ::core::option::Option<real::u8>,
    }

    #[export(error)]
    pub enum Fault {
        Value { text: real::u8 },
        Cell(real::u8, real::u8),
    }

    impl ::core::fmt::Display for Fault {
        fn fmt(&self, _: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            ::core::result::Result::Ok(())
        }
    }

    #[export(T = [real::f32, real::f64])]
    fn everything<T: Element>(
        _values: &[T],
        record: Record,
        _call: ::core::option::Option<
            &dyn ::core::ops::Fn(Record) -> ::core::result::Result<Mode, ::dlpack_core::Error>,
        >,
    ) -> ::core::result::Result<Record, Fault> {
        ::core::result::Result::Ok(record)
    }

    #[export]
    fn free_String() -> Result {
        Result
    }

    #[derive(::core::clone::Clone, ::core::marker::Copy, Element)]
    #[repr(transparent)]
    #[dlpack(dtype = "bfloat16")]
    pub struct Half(pub real::u16);

    #[derive(::core::clone::Clone, ::core::marker::Copy, Item)]
    #[repr(C)]
    pub struct Pair(pub Half, pub Half);

    #[derive(IntoDLTensor, FromDLTensor)]
    pub enum Pairs {
        Error(::std::vec::Vec<Pair>),
        #[dlpack(shape = [rows, 2], dtype = "float16")]
        Target {
            #[dlpack(data)]
            bits: ::std::vec::Vec<real::u16>,
            rows: real::usize,
        },
    }
}

#[export]
fn conditional(
    first: u8,
    #[cfg(any())] absent: NoSuchType,
    #[cfg_attr(all(), allow(unused), cfg(any()))] also_absent: NoSuchType,
    #[cfg(any())] second: &str,
    #[cfg(test)]
    #[cfg_attr(any(), cfg(any()))]
    second: u8,
) -> u8 {
    first - second
}

type Outcome<'a, T> = Result<T, &'a str>;

/// An error is turned into text during the call, so it may borrow.
#[export]
fn borrowed_error(text: &str) -> Result<u8, &str> {
    aliased_borrowed_error(text)
}

#[export]
fn aliased_borrowed_error(text: &str) -> Outcome<'_, u8> {
    Err(text)
}

type Pointer = *const c_void;

unsafe extern "C" {
    fn dlpack_fn_it_conditional(first: u8, second: u8, out: &mut u8, error: Pointer) -> c_int;
    fn dlpack_fn_it_borrowed_error(text: Pointer, out: *mut u8, error: &mut [u8; 512]) -> c_int;
    fn dlpack_fn_it_String_new(out: &mut Pointer, error: Pointer) -> c_int;
    fn dlpack_fn_it_String_echo(this: Pointer, mode: i32, out: &mut i32, error: Pointer) -> c_int;
    safe fn dlpack_close_it_String(this: Pointer);
}

#[test]
fn a_parameter_that_is_off_is_left_out() {
    let mut result = 0;
    // SAFETY: the declaration is what the C convention gives.
    let status = unsafe { dlpack_fn_it_conditional(5, 3, &mut result, null()) };
    assert_eq!((status, result), (0, 2));
}

#[test]
fn an_error_may_borrow_from_an_argument() {
    let mut message = [1; 512];
    let text = ["no".as_ptr().expose_provenance(), 2];
    // SAFETY: the declaration is what the C convention gives, and `text` is a pointer and a length.
    unsafe { dlpack_fn_it_borrowed_error(text.as_ptr().cast(), null_mut(), &mut message) };
    assert!(message.starts_with(b"no\0"));
}

#[test]
fn exports_work_beside_shadowed_names() {
    let (mut object, mut mode) = (null(), 0);
    // SAFETY: the declarations are what the C convention gives.
    unsafe {
        assert_eq!(dlpack_fn_it_String_new(&mut object, null()), 0);
        assert_eq!(dlpack_fn_it_String_echo(object, 3, &mut mode, null()), 0);
    }
    dlpack_close_it_String(object);
    assert_eq!(mode, shadowed::Mode::Prepared as i32);
}

#[test]
fn derives_work_beside_shadowed_names() {
    use shadowed::{Half, Pair, Pairs};

    let pairs = Pairs::Error(vec![Pair(Half(1), Half(2))]);
    let tensor = pairs.into_dltensor().unwrap();
    assert_eq!(tensor.to_string(), "bfloat16[1, 2] on cpu");
    assert!(matches!(Pairs::from_dltensor(&tensor), Ok(Pairs::Error(it)) if it[0].1.0 == 2));
}
