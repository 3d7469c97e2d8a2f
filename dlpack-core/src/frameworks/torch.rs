//! The checks that PyTorch's C exchange API leaves to its callers.

use crate::abi::{DLDataType, DLDataTypeCode, DLTensor};

/// Where a PyTorch tensor starts in its storage, and how large that is.
pub(crate) struct StorageBounds {
    /// In elements.
    pub(crate) offset: u64,
    /// In bytes.
    pub(crate) size: u64,
}

impl StorageBounds {
    /// A storage may have been freed or shrunk, or never had memory. PyTorch adds the offset even so.
    #[inline(always)]
    pub(crate) fn contain(&self, tensor: &DLTensor, shape: &[i64], strides: &[i64]) -> bool {
        if shape.contains(&0) {
            return true;
        }
        let size = u64::from(tensor.dtype.width() / 8);
        let address = (tensor.data.addr() as u64).wrapping_add(tensor.byte_offset);
        let end = self.end_of(shape, strides, size);
        end.is_some_and(|end| end <= self.size) && address != self.offset * size
    }

    /// The byte after the last element, or `None` if that overflows.
    #[inline(always)]
    fn end_of(&self, shape: &[i64], strides: &[i64], element_size: u64) -> Option<u64> {
        let mut last = self.offset;
        for (&extent, &stride) in shape.iter().zip(strides) {
            // PyTorch has no negative strides. Read as unsigned, one would be too large.
            last = last.checked_add((extent as u64 - 1).checked_mul(stride as u64)?)?;
        }
        last.checked_add(1)?.checked_mul(element_size)
    }
}

/// Whether a tensor of this dtype can have its conjugate bit set.
#[inline(always)]
pub(crate) fn may_be_conjugate(dtype: DLDataType) -> bool {
    matches!(
        dtype.code,
        DLDataTypeCode::COMPLEX | DLDataTypeCode::BCOMPLEX
    )
}
