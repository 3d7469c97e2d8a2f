//! C's numbers, in a call's slots and in its outputs.

use core::alloc::Layout;

use super::object::{Object, PyResult, Python};
use crate::ffi::entries::Slot;

/// The sizes are in bytes.
#[derive(Clone, Copy)]
pub(super) enum Integer {
    Signed(usize),
    Unsigned(usize),
}

impl Integer {
    pub(super) const ENUM: Self = Self::Signed(size_of::<i32>());
    pub(super) const ADDRESS: Self = Self::Unsigned(size_of::<usize>());

    /// From its name in Rust.
    pub(super) fn named(name: &str) -> Option<Self> {
        let size = match name.get(1..)? {
            "8" => 1,
            "16" => 2,
            "32" => 4,
            "64" => 8,
            "size" => size_of::<usize>(),
            _ => return None,
        };
        match &name[..1] {
            "i" => Some(Self::Signed(size)),
            "u" => Some(Self::Unsigned(size)),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn size(self) -> usize {
        let (Self::Signed(size) | Self::Unsigned(size)) = self;
        size
    }

    /// That of a field in a C struct. On 32-bit x86, the types of 8 bytes are aligned to 4.
    pub(super) fn layout(self) -> Layout {
        let alignment = self.size().min(align_of::<u64>());
        Layout::from_size_align(self.size(), alignment).expect("a size is a power of two")
    }

    #[inline(always)]
    fn unused_bits(self) -> usize {
        64 - 8 * self.size()
    }

    #[inline(always)]
    pub(super) fn holds(self, number: i64) -> bool {
        let unused = self.unused_bits();
        match self {
            Self::Signed(_) => number << unused >> unused == number,
            Self::Unsigned(_) => number >= 0 && number as u64 <= u64::MAX >> unused,
        }
    }

    /// A slot that starts with as many of the low bits as this type has.
    #[inline(always)]
    pub(super) fn slot(self, bits: u64) -> Slot {
        match cfg!(target_endian = "big") {
            true => Slot::new(bits << self.unused_bits()),
            false => Slot::new(bits),
        }
    }

    /// # Safety
    ///
    /// `field` points to an integer of this type.
    #[inline(always)]
    pub(super) unsafe fn bits_at(self, field: *const u8) -> u64 {
        // SAFETY: this is the function's own condition.
        unsafe {
            match self.size() {
                1 => field.read().into(),
                2 => field.cast::<u16>().read_unaligned().into(),
                4 => field.cast::<u32>().read_unaligned().into(),
                _ => field.cast::<u64>().read_unaligned(),
            }
        }
    }

    #[inline(always)]
    pub(super) fn to_python(self, py: Python, bits: u64) -> PyResult<Object> {
        let unused = self.unused_bits();
        match self {
            Self::Signed(_) => py.signed((bits as i64) << unused >> unused),
            Self::Unsigned(_) => py.unsigned(bits),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Number {
    Bool,
    Integer(Integer),
    F32,
    F64,
}

impl Number {
    /// From its name in Rust.
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "bool" => Some(Self::Bool),
            "f32" => Some(Self::F32),
            "f64" => Some(Self::F64),
            _ => Integer::named(name).map(Self::Integer),
        }
    }

    /// The integer that has its bits.
    #[inline(always)]
    pub(super) fn storage(self) -> Integer {
        match self {
            Self::Bool => Integer::Unsigned(1),
            Self::Integer(integer) => integer,
            Self::F32 => Integer::Unsigned(4),
            Self::F64 => Integer::Unsigned(8),
        }
    }

    /// The bits of a Python number that is known to be in range.
    #[inline(always)]
    pub(super) fn bits_of(self, value: &Object) -> PyResult<u64> {
        match self {
            Self::Bool | Self::Integer(_) => value.to_bits(),
            Self::F32 => Ok((value.to_f64()? as f32).to_bits().into()),
            Self::F64 => Ok(value.to_f64()?.to_bits()),
        }
    }
}
