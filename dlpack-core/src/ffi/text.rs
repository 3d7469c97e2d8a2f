//! Text, paths and blobs. Each crosses as bytes with a length, and is copied.
//!
//! An argument cannot be lent in place, since a tensor argument may write to the same memory.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::c_char;
use core::mem::{self, ManuallyDrop};
use core::ops::{Deref, DerefMut};
use core::{ptr, slice};
use std::path::{Path, PathBuf};

use dlpack_convention::Status;

use super::argument::{Argument, null_in_place_of};
use super::block::OwnedSpan;
use super::cell::{Span, Struct};
use super::description::Json;
use super::failure::Failure;
use super::outgoing::Outgoing;
use super::result::{Returned, one_pointer};
use crate::memory::nesting::{AsList, Listed};

/// Bytes that cross to other languages as `bytes` or `byte[]`. A `Vec<u8>` would be a tensor.
///
/// ```
/// use dlpack_core::Blob;
///
/// let blob = Blob::from(vec![1, 2, 3]);
/// assert_eq!(blob[..2], [1, 2]);
/// assert_eq!(Vec::from(blob), [1, 2, 3]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Blob(Vec<u8>);

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl From<Blob> for Vec<u8> {
    fn from(blob: Blob) -> Self {
        blob.0
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Blob {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl AsRef<[u8]> for Blob {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// # Safety
///
/// `span` is null, or as many bytes as it says.
#[inline]
unsafe fn copy(span: Span<u8>, noun: &str) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    if span.count == 0 {
        return Ok(bytes);
    }
    if span.first.is_null() {
        return Err(null_in_place_of(noun));
    }
    (bytes.try_reserve_exact(span.count))
        .map_err(|_| Failure::out_of_memory(span.count, "bytes"))?;
    // SAFETY: it is not null, and a `Vec` has room for that many, so they are below `isize::MAX`.
    bytes.extend_from_slice(unsafe { slice::from_raw_parts(span.first, span.count) });
    Ok(bytes)
}

#[inline]
fn decode(bytes: Vec<u8>) -> Result<String, Failure> {
    String::from_utf8(bytes).map_err(|cause| {
        let at = cause.utf8_error().valid_up_to();
        let message = alloc::format!("expected UTF-8, got another encoding at byte {at}");
        Failure::new(Status::InvalidValue, message)
    })
}

/// On Unix a path is any bytes, and elsewhere it is UTF-8.
#[cfg(unix)]
mod paths {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;

    use super::{Failure, PathBuf, Vec};

    pub(super) fn decode(bytes: Vec<u8>) -> Result<PathBuf, Failure> {
        Ok(OsString::from_vec(bytes).into())
    }

    pub(super) fn encode(path: PathBuf) -> Result<Vec<u8>, Failure> {
        Ok(path.into_os_string().into_vec())
    }
}

#[cfg(not(unix))]
mod paths {
    use super::{Failure, PathBuf, Status, String, Vec};

    pub(super) fn decode(bytes: Vec<u8>) -> Result<PathBuf, Failure> {
        super::decode(bytes).map(PathBuf::from)
    }

    pub(super) fn encode(path: PathBuf) -> Result<Vec<u8>, Failure> {
        let text = path.into_os_string().into_string();
        text.map(String::into_bytes).map_err(|path| {
            let message = alloc::format!("expected a path in Unicode, got {path:?}");
            Failure::new(Status::InvalidValue, message).of_result()
        })
    }
}

macro_rules! bytes {
    ($($owned:ty, $borrowed:ty: $kind:literal, $noun:literal, $decode:expr, $encode:expr;)+) => {$(
        // SAFETY: it lowers to a pointer and a length. It is copied, so nothing is borrowed.
        #[diagnostic::do_not_recommend]
        unsafe impl Argument for $owned {
            const TYPE: Json = Json::Map(&[("kind", Json::Text($kind))]);
            const NOUN: &str = $noun;
            type Raw = Struct<Span<u8>>;
            type Held = Self;
            type Lent<'call> = Self;

            #[inline]
            unsafe fn receive(Struct(span): Self::Raw) -> Result<Self, Failure> {
                // SAFETY: the C convention asks this of the span.
                unsafe { copy(span, $noun) }.and_then($decode)
            }

            #[inline]
            unsafe fn lend(held: &mut Self) -> Result<Self, Failure> {
                Ok(mem::take(held))
            }
        }

        // SAFETY: as for the owned type.
        #[diagnostic::do_not_recommend]
        unsafe impl Argument for &$borrowed {
            crate::__received_as!($owned);
            type Lent<'call> = &'call $borrowed;

            #[inline]
            unsafe fn lend(held: &mut Self::Held) -> Result<Self::Lent<'_>, Failure> {
                Ok(held)
            }
        }

        // SAFETY: it lowers to a pointer and a length.
        #[diagnostic::do_not_recommend]
        unsafe impl Outgoing for $owned {
            const TYPE: Json = <Self as Argument>::TYPE;
            type Cell = Struct<OwnedSpan<u8>>;

            #[inline]
            fn into_cell(self) -> Result<Self::Cell, Failure> {
                Ok(self).and_then($encode).map(Struct)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Listed for $owned {
            type Form = AsList;
        }

        #[diagnostic::do_not_recommend]
        impl Listed for &$borrowed {
            type Form = AsList;
        }
    )+};
}

bytes! {
    String, str: "text", "text", decode, |it: String| Ok(OwnedSpan::terminated(it.into_bytes()));
    PathBuf, Path: "path", "a path", paths::decode, |it| paths::encode(it).map(OwnedSpan::terminated);
    Blob, Blob: "blob", "bytes", |it| Ok(Blob(it)), |it: Blob| Ok(OwnedSpan::new(it.0));
}

/// Text that is a result by itself: a `char *`, so that C can use it as it is. A zero byte follows
/// it, and its length is the `size_t` before it.
#[derive(Debug)]
pub struct NewText(*mut c_char);

impl NewText {
    fn words_for(length: usize) -> usize {
        1 + (length + 1).div_ceil(size_of::<usize>())
    }

    fn new(text: &str) -> Self {
        let mut words = alloc::vec![0; Self::words_for(text.len())].into_boxed_slice();
        words[0] = text.len();
        let words = Box::into_raw(words).cast::<usize>();
        // SAFETY: after the first word, there is room for the text and one more byte.
        unsafe {
            let first = words.add(1).cast::<u8>();
            first.copy_from_nonoverlapping(text.as_ptr(), text.len());
            Self(first.cast())
        }
    }

    /// # Safety
    ///
    /// `text` is a result of this library that is unchanged, and is given up.
    pub(super) unsafe fn from_raw(text: *mut c_char) -> Self {
        Self(text)
    }

    fn into_raw(self) -> *mut c_char {
        ManuallyDrop::new(self).0
    }

    fn first_word(&self) -> *mut usize {
        self.0.cast::<usize>().wrapping_sub(1)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        // SAFETY: `new` put the length in the first word, and that many bytes after it.
        unsafe { slice::from_raw_parts(self.0.cast(), self.first_word().read()) }
    }
}

impl Drop for NewText {
    fn drop(&mut self) {
        let count = Self::words_for(self.as_bytes().len());
        let words = ptr::slice_from_raw_parts_mut(self.first_word(), count);
        // SAFETY: this is the box that `new` made.
        drop(unsafe { Box::from_raw(words) });
    }
}

one_pointer!(NewText, NewText::into_raw);

// SAFETY: as a result by itself, text lowers to one `char *`.
#[diagnostic::do_not_recommend]
unsafe impl Returned for String {
    const TYPE: Json = <Self as Argument>::TYPE;
    type Prepared = NewText;

    fn prepare(self) -> Result<NewText, Failure> {
        Ok(NewText::new(&self))
    }
}

/// Releases text that a function returned.
///
/// # Safety
///
/// `text` is null, or a result of this library that is not used again.
pub unsafe fn free_text(text: *mut c_char) {
    if !text.is_null() {
        drop(NewText(text));
    }
}
