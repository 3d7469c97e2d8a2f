//! The functions of a library, by their symbols.

use core::ffi::{CStr, c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr;

/// A function that [`lookup`] finds.
#[derive(Debug)]
pub struct Entry {
    /// The symbol under which the library also exports it.
    pub symbol: &'static str,
    /// That of its description, or 0 if its signature is always the same.
    pub checksum: u32,
    /// Gives the address of a function that is not exported, so no other library can replace it.
    pub address: fn() -> *const c_void,
    /// Set for a function that the user wrote.
    pub from_slots: Option<SlotsFunction>,
}

/// Room for any one C parameter, which is written at its start.
pub type Slot = MaybeUninit<u64>;

/// Calls a function with a slot for each argument, so that a caller need not know its signature when
/// it is compiled. The other two parameters are the function's own.
pub type SlotsFunction =
    unsafe fn(slots: *const Slot, out: *mut c_void, error: *mut c_void) -> c_int;

inventory::collect!(Entry);

/// The address of this library's function with that symbol and checksum, or else null.
pub fn lookup(symbol: &CStr, checksum: u32) -> *const c_void {
    let mut entries = inventory::iter::<Entry>.into_iter();
    let entry =
        entries.find(|it| it.checksum == checksum && it.symbol.as_bytes() == symbol.to_bytes());
    entry.map_or(ptr::null(), |it| (it.address)())
}
