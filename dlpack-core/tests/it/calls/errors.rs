//! The message and the status of an `Err`.

use std::error::Error as StdError;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::{fmt, io};

use dlpack_core::__private::ffi::whole_message;
use dlpack_core::shape::Rank;
use dlpack_core::{Error, ExportError, Layout, Tensor, TensorRef, dispatch, export};

use super::*;

entry_points! {
    fn fail_at_length(usize) -> ();
    fn panic_at_length(usize) -> ();
    fn fail_directly(u8) -> ();
    fn fail_in_a_box(u8) -> ();
    fn view_plainly(*const Managed) -> ();
    fn view_in_wrapper(*const Managed, u8) -> ();
    fn view_as_text(*const Managed) -> ();
    fn export_too_little() -> ();
}

/// The message in the error, and the whole one.
fn messages(call: impl FnOnce(*mut [u8; 512]) -> c_int) -> [String; 2] {
    let mut error = [0; 512];
    assert_ne!(call(&raw mut error), 0);
    let short = error.as_ptr().cast();
    // SAFETY: the error holds a message, and no call is made until both are copied.
    unsafe { [short, whole_message(short)].map(|it| CStr::from_ptr(it).to_str().unwrap().into()) }
}

#[export]
fn fail_at_length(length: usize) -> Result<(), String> {
    Err("x".repeat(length))
}

#[export]
fn panic_at_length(length: usize) {
    std::panic::resume_unwind(Box::new("é".repeat(length)))
}

#[test]
fn a_long_message_is_marked_as_cut_and_kept_whole() {
    // SAFETY: the declarations are what the C convention gives.
    let failure =
        |length| messages(|error| unsafe { c::fail_at_length(length, null_mut(), error) });
    let cut = "x".repeat(508) + "...";
    assert_eq!(failure(600), [cut.clone(), "x".repeat(600)]);
    assert_eq!(failure(512), [cut, "x".repeat(512)]);
    for length in [0, 3, 511] {
        assert_eq!(failure(length), ["x".repeat(length), "x".repeat(length)]);
    }

    // SAFETY: as above.
    let [short, whole] = messages(|error| unsafe { c::panic_at_length(600, null_mut(), error) });
    assert_eq!(short, format!("panicked: {}...", "é".repeat(249)));
    assert_eq!(whole, format!("panicked: {}", "é".repeat(600)));
}

#[test]
fn each_thread_has_its_own_whole_message() {
    let [_, whole] = messages(|error| {
        // SAFETY: the declaration is what the C convention gives.
        let status = unsafe { c::fail_at_length(600, null_mut(), error) };
        let other = std::thread::spawn(|| call!(fail_at_length(700)));
        other.join().unwrap().unwrap_err();
        status
    });
    assert_eq!(whole.len(), 600);
}

#[derive(Debug)]
enum Wrapper {
    /// Leaves its cause to `source`.
    Silent(Box<dyn StdError>),
    /// Shows its cause, and has it as its `source` too.
    Quoting(Box<dyn StdError>),
    /// Stands in for its cause, which is in no chain.
    Transparent(Box<dyn StdError>),
    Circular,
}

impl fmt::Display for Wrapper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silent(_) => write!(f, "cannot load"),
            Self::Quoting(cause) => write!(f, "cannot load ({cause})"),
            Self::Transparent(cause) => cause.fmt(f),
            Self::Circular => write!(f, "again"),
        }
    }
}

impl StdError for Wrapper {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match self {
            Self::Silent(cause) | Self::Quoting(cause) => Some(&**cause),
            Self::Transparent(cause) => cause.source(),
            Self::Circular => Some(self),
        }
    }
}

fn wrap(cause: Box<dyn StdError>, how: u8) -> Wrapper {
    match how {
        0 => Wrapper::Silent(cause),
        1 => Wrapper::Quoting(cause),
        2 => Wrapper::Transparent(cause),
        3 => Wrapper::Quoting(Wrapper::Silent(cause).into()),
        _ => Wrapper::Circular,
    }
}

#[export]
fn fail_directly(how: u8) -> Result<(), Wrapper> {
    Err(wrap("no file".into(), how))
}

#[export]
fn fail_in_a_box(how: u8) -> Result<(), Box<dyn StdError>> {
    Ok(fail_directly(how)?)
}

#[test]
fn a_message_has_each_cause_once() {
    let expected = [
        "cannot load: no file",
        "cannot load (no file)",
        "no file",
        "cannot load (cannot load): no file",
        "again",
    ];
    for (how, message) in (0..).zip(expected) {
        assert_eq!(call!(fail_directly(how)), Err((FAILED, message.into())));
        assert_eq!(call!(fail_in_a_box(how)), Err((FAILED, message.into())));
    }
}

#[export]
fn view_plainly(tensor: &TensorRef<'_>) -> Result<(), Error> {
    dispatch!(tensor, T in [f32, f64] => drop(tensor.view::<T, Rank<1>>()))
}

#[export]
fn view_in_wrapper(tensor: &TensorRef<'_>, how: u8) -> Result<(), Box<dyn StdError>> {
    let error = tensor.view::<f32, Rank<1>>().unwrap_err();
    Err(match how {
        0..=3 => wrap(error.into(), how).into(),
        4 => io::Error::other(error).into(),
        _ => error.into(),
    })
}

#[export]
fn view_as_text(tensor: &TensorRef<'_>) -> Result<(), String> {
    view_plainly(tensor).map_err(|error| error.to_string())
}

#[export]
fn export_too_little() -> Result<(), ExportError<Vec<u8>>> {
    Tensor::from_buffer(vec![1], Layout::new(&[2])).map(drop)
}

#[test]
fn our_own_error_keeps_its_status() {
    lending(Foreign::new(&[1i32], &[1]), |tensor| {
        assert_eq!(status(call!(view_plainly(tensor))), MISMATCH);
        for how in 0..=5 {
            let (status, message) = call!(view_in_wrapper(tensor, how)).unwrap_err();
            assert_eq!(status, MISMATCH, "{how}");
            assert!(message.contains("got int32[1] on cpu"), "{message}");
        }
        // This one was displayed earlier, and is not what the function returns.
        assert_eq!(status(call!(view_as_text(tensor))), FAILED);
    });
    let out_of_bounds = 4;
    assert_eq!(status(call!(export_too_little())), out_of_bounds);
}
