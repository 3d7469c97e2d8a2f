//! A failure's message, as much as fits the caller's `dlpack_error` and then whole on request.

use alloc::borrow::Cow;
use alloc::ffi::CString;
use alloc::format;
use core::cell::RefCell;
use core::ffi::{CStr, c_char};

use dlpack_convention::ERROR_BYTES;

const CUT_MARK: &str = "...";

std::thread_local! {
    /// The whole text of the last message that was cut on this thread.
    static LAST_CUT: RefCell<Option<CString>> = const { RefCell::new(None) };
}

/// Writes `message` and a zero byte. If that does not fit, it is cut and kept for [`whole_message`].
///
/// # Safety
///
/// `error` is `ERROR_BYTES` that can be written.
pub(super) unsafe fn write(message: &str, error: *mut u8) {
    let whole = message.replace('\0', "\\0");
    let short = shortened(&whole);
    // SAFETY: `shortened` leaves room for the zero byte.
    unsafe {
        error.copy_from_nonoverlapping(short.as_ptr(), short.len());
        error.add(short.len()).write(0);
    }
    if short.len() < whole.len() {
        // A thread that is exiting may have no storage left, and then has only the cut text.
        let _ = LAST_CUT.try_with(|last| last.replace(CString::new(whole).ok()));
    }
}

fn shortened(message: &str) -> Cow<'_, str> {
    if message.len() < ERROR_BYTES {
        return message.into();
    }
    let end = (0..ERROR_BYTES - CUT_MARK.len()).rfind(|&end| message.is_char_boundary(end));
    format!("{}{CUT_MARK}", &message[..end.unwrap_or_default()]).into()
}

/// The whole text of `error` if it is this thread's last cut message, and otherwise `error`'s own.
/// It lasts until the thread's next failure.
///
/// # Safety
///
/// `error` is null, or a `dlpack_error` that holds a message.
pub unsafe fn whole_message(error: *const c_char) -> *const c_char {
    if error.is_null() {
        return c"".as_ptr();
    }
    // SAFETY: the message is the struct's only field, and ends in a zero byte.
    let short = unsafe { CStr::from_ptr(error) }.to_bytes();
    let whole = LAST_CUT.try_with(|last| {
        let last = last.borrow();
        let whole = last.as_ref()?;
        (shortened(whole.to_str().ok()?).as_bytes() == short).then_some(whole.as_ptr())
    });
    whole.ok().flatten().unwrap_or(error)
}
