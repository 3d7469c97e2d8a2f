//! What the PyO3 layer and exported functions both know of Python's frameworks at the level of C.
//!
//! The rules that need Python itself are in `dlpack-convention`'s `frameworks.py`.

#[expect(unsafe_code)]
pub(crate) mod exchange;
#[expect(unsafe_code)]
pub(crate) mod numpy;
pub(crate) mod torch;

use crate::TensorRef;

/// Whose array an object is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(unreachable_pub, reason = "a trait of the PyO3 layer names it")]
pub enum Library {
    Numpy,
    Torch,
    Jax,
    Other,
}

impl Library {
    /// Whether it would refuse the tensor's layout, or let Python write to read-only elements.
    #[inline]
    pub(crate) fn needs_copy_of(self, tensor: &TensorRef<'_>) -> bool {
        match self {
            Self::Numpy | Self::Other => false,
            Self::Torch => tensor.is_read_only() || tensor.strides().any(i64::is_negative),
            Self::Jax => !tensor.is_c_contiguous() && !tensor.is_f_contiguous(),
        }
    }
}
