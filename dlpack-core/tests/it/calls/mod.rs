//! What the runtime of `#[export]` does when calls fail, alias, collide or are cut off by a fork.

// Only `pub` methods are exported.
#![allow(unreachable_pub)]

use std::ffi::{CStr, c_int};

use dlpack_core::abi::{DLDataType, DLManagedTensorVersioned as Managed};

use crate::support::Foreign;

/// Declares the C function of each exported one, from the C types of its arguments and result.
macro_rules! entry_points {
    ($(fn $name:ident($($parameter:ty),*) -> $result:ty;)+ $(close $class:ident as $close:ident;)*) => {
        #[allow(non_snake_case)]
        mod c {
            use super::*;

            unsafe extern "C" {
                $(
                    #[link_name = concat!("dlpack_fn_it_", stringify!($name))]
                    pub fn $name(
                        $(_: $parameter,)*
                        result: *mut $result,
                        error: *mut [u8; 512],
                    ) -> std::ffi::c_int;
                )+
                $(
                    #[link_name = concat!("dlpack_close_it_", stringify!($class))]
                    pub safe fn $close(handle: crate::calls::Handle);
                )*
            }
        }
    };
}

/// Calls one of the `entry_points!`, and gives its [`Outcome`]. The result's pointer is null by default.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        call!($function($($argument),*) => std::ptr::null_mut())
    };
    ($function:ident($($argument:expr),*) => $result:expr) => {
        // SAFETY: each declaration is what the C convention gives, and the pointers are live.
        crate::calls::outcome(|error| unsafe { c::$function($($argument,)* $result, error) })
    };
}

/// As `call!`, for a function with a result, which it gives if the call succeeds.
macro_rules! result_of {
    ($function:ident($($argument:expr),*)) => {{
        let mut result = Default::default();
        call!($function($($argument),*) => &raw mut result).map(|()| result)
    }};
}

mod careless;
mod compounds;
mod errors;
#[cfg(all(unix, not(miri)))]
mod forks;
mod kept;
mod panics;
mod threads;

const MISMATCH: c_int = 5;
const READ_ONLY: c_int = 7;
const RELEASED: c_int = 14;
const OVERLAP: c_int = 15;
const FAILED: c_int = 17;
const PANIC: c_int = 18;

/// A failure is its status and the message in the error.
type Outcome<T = ()> = Result<T, (c_int, String)>;

/// A key that threads can share, passed as C passes a pointer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
struct Handle(*const std::ffi::c_void);

// SAFETY: it is never dereferenced.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Default for Handle {
    fn default() -> Self {
        Self::from_key(0)
    }
}

impl Handle {
    fn from_key(key: usize) -> Self {
        Self(std::ptr::without_provenance(key))
    }

    fn key(self) -> usize {
        self.0.addr()
    }
}

fn outcome(call: impl FnOnce(*mut [u8; 512]) -> c_int) -> Outcome {
    let mut error = [0; 512];
    let status = call(&raw mut error);
    let message = CStr::from_bytes_until_nul(&error).unwrap();
    match status {
        0 => Ok(()),
        _ => Err((status, message.to_str().unwrap().into())),
    }
}

fn status<T>(outcome: Outcome<T>) -> c_int {
    outcome.map_or_else(|(status, _)| status, |_| 0)
}

/// A caller's array of 8 `int32`, which it can pass any number of times.
struct Array(*mut [i32; 8]);

// SAFETY: only the library reaches the elements, and keeping that sound is what is tested.
unsafe impl Sync for Array {}

impl Array {
    fn new() -> Self {
        Self(Box::into_raw(Box::default()))
    }

    /// `count` elements from `start`, `step` apart.
    fn part(&self, start: usize, count: i64, step: i64) -> Foreign {
        let first = self.0.cast::<i32>().wrapping_add(start);
        Foreign::over(first.cast(), DLDataType::INT32, &[count]).strides(&[step])
    }

    fn whole(&self) -> Foreign {
        self.part(0, 8, 1)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and each test first closes the objects that keep it.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

/// Gives `call` the tensor's struct, and releases that afterwards.
fn lending<T>(tensor: Foreign, call: impl FnOnce(*const Managed) -> T) -> T {
    let raw = tensor.into_raw();
    let result = call(raw);
    // SAFETY: it was only lent.
    drop(unsafe { dlpack_core::Tensor::from_raw(raw) });
    result
}
