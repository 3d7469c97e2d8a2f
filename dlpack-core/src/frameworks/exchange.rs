//! Finding a library's table of the C exchange API.

use core::ffi::CStr;
use core::ptr::NonNull;

use crate::abi::{DLPACK_MAJOR_VERSION, DLPackExchangeAPI, DLPackExchangeAPIHeader};

/// The name of the capsule in a class's `__dlpack_c_exchange_api__`.
pub(crate) const CAPSULE_NAME: &CStr = c"dlpack_exchange_api";

/// A chain of tables for other versions is followed this far, in case it is a loop.
const MAX_VERSIONS: usize = 16;

/// The table for our major version, in the chain that starts at `newest`.
///
/// # Safety
///
/// The chain is valid for the rest of the process.
pub(crate) unsafe fn our_version(
    newest: NonNull<DLPackExchangeAPIHeader>,
) -> Option<&'static DLPackExchangeAPI> {
    // SAFETY: every version's table starts with this header, and ours has our layout.
    unsafe {
        core::iter::successors(Some(newest), |header| {
            NonNull::new(header.as_ref().prev_api)
        })
        .take(MAX_VERSIONS)
        .find(|header| header.as_ref().version.major == DLPACK_MAJOR_VERSION)
        .map(|header| header.cast().as_ref())
    }
}
