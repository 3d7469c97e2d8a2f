//! Exported structs, as arguments and as results.

use alloc::sync::Arc;
use core::cell::UnsafeCell;
use core::ptr;

use super::argument::Argument;
use super::borrows::Borrow;
use super::description::Json;
use super::failure::Failure;
use super::objects::{self, Handle, Object};
use super::outgoing::Present;
use super::result::one_pointer;
use crate::memory::unwind::ignoring_panics;

/// An exported struct.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an exported struct",
    note = "put `#[export]` on the struct, too"
)]
pub trait Class: Send + Sync + 'static {
    /// Its name in the description.
    const NAME: &'static str;
}

/// An object in the table of handles. It is `None` only once its last reference is being dropped.
#[derive(Debug)]
pub struct Shared<T>(UnsafeCell<Option<T>>);

// SAFETY: only `lend` reaches the value through a shared reference, while the call's `Guard` keeps
// conflicting borrows out. So this is a `RwLock`, and has its bounds.
unsafe impl<T: Send + Sync> Sync for Shared<T> {}

impl<T> Shared<T> {
    fn drop_value(&mut self) {
        *self.0.get_mut() = None;
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        ignoring_panics(|| self.drop_value());
    }
}

/// Drops the object if it was closed during the call, and reports a panic in that.
#[inline(always)]
fn finish<T>(mut held: Arc<Shared<T>>) -> Result<(), Failure> {
    // Reading the count is cheaper than `get_mut`.
    if Arc::strong_count(&held) == 1
        && let Some(closed) = Arc::get_mut(&mut held)
    {
        return Failure::if_panics(|| closed.drop_value());
    }
    Ok(())
}

const fn handle(name: &'static str, access: &'static str) -> [(&'static str, Json); 3] {
    [
        ("kind", Json::Text("handle")),
        ("name", Json::Text(name)),
        ("access", Json::Text(access)),
    ]
}

macro_rules! objects {
    ($access:literal $($mutable:tt)?) => {
        // SAFETY: a handle lowers to a pointer, and the borrow of `&mut T` is exclusive.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Class> Argument for &$($mutable)? T {
            const TYPE: Json = Json::Map(&handle(T::NAME, $access));
            type Raw = Handle;
            type Held = Arc<Shared<T>>;
            type Lent<'call> = &'call $($mutable)? T;

            unsafe fn receive(raw: Handle) -> Result<Self::Held, Failure> {
                objects::get(raw, T::NAME)
            }

            #[inline]
            fn borrow(held: &Self::Held) -> Borrow<'_> {
                Borrow::Object(Arc::as_ptr(held).addr(), $access == "write")
            }

            #[inline]
            unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
                // SAFETY: `held` keeps the object alive. `acquire` found no conflicting borrow in
                // this call, and its `Guard` keeps out those of other calls.
                match unsafe { &$($mutable)? *held.0.get() } {
                    Some(value) => Ok(value),
                    None => unreachable!("`held` is a reference to it"),
                }
            }

            #[inline]
            fn finish(held: Self::Held) -> Result<(), Failure> {
                finish(held)
            }
        }
    };
}

objects!("read");
objects!("write" mut);

/// An exported struct on its way out. It gets a handle only once the whole call has succeeded.
#[derive(Debug)]
pub struct NewObject(Object);

impl NewObject {
    /// The entries of the description of the class `name` as a result.
    pub const fn describe(name: &'static str) -> [(&'static str, Json); 3] {
        handle(name, "own")
    }

    /// Moves the value to the heap.
    pub fn new<T: Class>(value: T) -> Self {
        Self(Arc::new(Shared(UnsafeCell::new(Some(value)))))
    }

    fn into_handle(self) -> Handle {
        objects::insert(self.0)
    }
}

one_pointer!(NewObject, NewObject::into_handle);

/// An exported struct as a cell. It is null once the caller has taken it.
#[derive(Debug)]
#[repr(transparent)]
pub struct OpenHandle(Handle);

impl OpenHandle {
    /// Moves the value to the table of handles.
    pub fn new<T: Class>(value: T) -> Self {
        Self(NewObject::new(value).into_handle())
    }
}

impl Drop for OpenHandle {
    fn drop(&mut self) {
        if !self.0.is_null() {
            objects::free_object(self.0);
        }
    }
}

impl Present for OpenHandle {
    type OrNull = Self;

    fn or_null(cell: Option<Self>) -> Self {
        cell.unwrap_or(Self(ptr::null()))
    }
}
