//! `bytes` and `memmap2`: their buffers are storage of `u8`.

use crate::Storage;
use crate::memory::nesting::nested_tensor;
use crate::memory::storage::Private;

macro_rules! byte_storage {
    ($buffer:ty, $is_writable:literal $(, $items_mut:ident)?) => {
        nested_tensor!({} $buffer);

        impl Storage for $buffer {
            type Item = u8;

            #[inline]
            fn items(&self) -> &[u8] {
                self
            }

            $(#[inline]
            fn $items_mut(&mut self) -> Option<&mut [u8]> {
                Some(self)
            })?

            #[inline]
            fn __is_writable(&self, _: Private) -> Option<bool> {
                Some($is_writable)
            }
        }
    };
}

#[cfg(feature = "bytes")]
byte_storage!(bytes::Bytes, false);
#[cfg(feature = "bytes")]
byte_storage!(bytes::BytesMut, true, items_mut);
#[cfg(feature = "memmap2")]
byte_storage!(memmap2::Mmap, false);
#[cfg(feature = "memmap2")]
byte_storage!(memmap2::MmapMut, true, items_mut);
