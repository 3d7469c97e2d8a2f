//! What a tensor must be before its elements are touched, and the errors that say so.

use crate::abi::{DLDataType, DLDevice};
use crate::advice;
use crate::error::error;
use crate::layout::dtype::is_bool;
use crate::layout::pattern::Pattern;
use crate::memory::untyped::Untyped;
use crate::{Error, TensorRef};

const WAY_TO_THE_HOST: &str = advice::ON_HOST.rust;

impl TensorRef<'_> {
    /// Checks the dtype, the shape and the device, on any device. An extent of `None` matches all.
    ///
    /// ```
    /// use dlpack_core::{IntoDLTensor, abi::DLDataType};
    ///
    /// let tensor = vec![[0i64; 2]; 4].into_dltensor()?;
    /// let refused = tensor.check(DLDataType::FLOAT32, &[None, Some(3)], "cuda:0".parse()?);
    /// assert_eq!(
    ///     refused.unwrap_err().to_string(),
    ///     "expected float32[?, 3] on cuda:0, got int64[4, 2] on cpu",
    /// );
    /// # Ok::<(), dlpack_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If any of the three differs.
    pub fn check(
        &self,
        dtype: DLDataType,
        shape: &[Option<usize>],
        device: DLDevice,
    ) -> Result<(), Error> {
        let pattern = Pattern(Some(shape));
        if self.is(dtype, pattern) && self.device() == device {
            return Ok(());
        }
        Err(self.mismatch(dtype, pattern, device))
    }

    #[inline]
    fn is(&self, dtype: DLDataType, pattern: Pattern<'_>) -> bool {
        self.dtype() == dtype && pattern.matches(self.shape())
    }

    /// Says why the elements could not be given a type that has this dtype and alignment.
    #[cold]
    pub(crate) fn why_no_view(
        &self,
        dtype: DLDataType,
        shape: Pattern<'_>,
        alignment: usize,
    ) -> Error {
        let Some(elements) = self.readable().ok().filter(|_| self.is(dtype, shape)) else {
            return self.mismatch(dtype, shape, DLDevice::CPU);
        };
        if is_bool(dtype)
            && let highest @ 2.. = elements.highest_byte()
        {
            return error!(
                InvalidValue,
                "expected only 0 and 1 in {self}, got {highest}"
            );
        }
        error!(
            Misaligned,
            "expected {self} to be aligned to {alignment} bytes, got address {:p}; {}",
            self.first_byte(),
            advice::ALIGNED.rust
        )
    }

    /// Builds an error out of line from a copy, so that the hot path keeps `self` in registers.
    #[inline(always)]
    pub(crate) fn refuse(&self, why: impl FnOnce(&TensorRef<'_>) -> Error) -> Error {
        #[cold]
        #[inline(never)]
        fn build(tensor: TensorRef<'_>, why: impl FnOnce(&TensorRef<'_>) -> Error) -> Error {
            why(&tensor)
        }

        build(self.reborrow(), why)
    }

    pub(crate) fn mismatch(
        &self,
        dtype: DLDataType,
        shape: Pattern<'_>,
        device: DLDevice,
    ) -> Error {
        let expected = alloc::format!("expected {dtype}{shape} on {device}, got {self}");
        if !self.is(dtype, shape) {
            error!(Mismatch, "{expected}")
        } else if device == DLDevice::CPU {
            error!(WrongDevice, "{expected}; {WAY_TO_THE_HOST}")
        } else {
            error!(WrongDevice, "{expected}")
        }
    }

    /// The elements, if the CPU can read them.
    pub(crate) fn readable(&self) -> Result<Untyped<'_>, Error> {
        self.reborrow().into_host(Some, |tensor| {
            error!(
                WrongDevice,
                "expected a tensor that the CPU can read, got {tensor}; {WAY_TO_THE_HOST}"
            )
        })
    }

    #[inline]
    pub(crate) fn check_writable(&self) -> Result<(), Error> {
        if self.is_read_only() {
            return Err(self.refuse(|tensor| {
                error!(
                    ReadOnly,
                    "expected a writable tensor, got read-only {tensor}"
                )
            }));
        }
        if self.may_overlap() {
            return Err(self.refuse(|tensor| {
                error!(
                    Overlap,
                    "expected a writable tensor, got {tensor} with strides {:?}, which may reach \
                     an element twice",
                    tensor.strides()
                )
            }));
        }
        Ok(())
    }
}
