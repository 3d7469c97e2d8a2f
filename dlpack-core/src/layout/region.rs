//! The memory that a tensor covers, and whether two tensors may share any.

use core::ops::Range;

use super::axes::Axes;
use crate::abi::{DLDevice, DLTensor};

/// The bytes from a tensor's lowest element to the end of its highest.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// The CPU, for all memory that it can read.
    pub(crate) device: DLDevice,
    /// The opaque handle that `start` and `end` count from, or 0 if they are addresses.
    pub(crate) handle: usize,
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// The bits from one element to the next at stride 1.
    pub(crate) pitch: u32,
}

impl Span {
    /// `bytes` are offsets from the tensor's `data`.
    #[inline(always)]
    pub(crate) fn new(tensor: &DLTensor, bytes: Range<i64>, pitch: u32) -> Self {
        let (kind, data) = (tensor.device.device_type, tensor.data.addr());
        let (device, handle, base) = if kind.is_cpu_readable() {
            (DLDevice::CPU, 0, data as u64)
        } else if kind.is_addressable() {
            (tensor.device, 0, data as u64)
        } else {
            (tensor.device, data, 0)
        };
        Self {
            device,
            handle,
            start: base.saturating_add_signed(bytes.start),
            end: base.saturating_add_signed(bytes.end),
            pitch,
        }
    }

    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
            && (self.device, self.handle) == (other.device, other.handle)
    }
}

/// A span, and the validated axes that say which of its bytes are elements.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub(crate) span: Span,
    pub(crate) axes: Axes<'a>,
}

impl Region<'_> {
    /// Whether the two may have a byte in common.
    #[inline]
    pub(crate) fn overlaps(&self, other: &Region<'_>) -> bool {
        self.span.overlaps(&other.span) && !self.interleaves(other)
    }

    /// Whether the two alternate in memory, as an image's channels or its left and right halves do:
    /// within some period, each keeps to a window of its own.
    #[cold]
    fn interleaves(&self, other: &Region<'_>) -> bool {
        let periods = || self.periods().chain(other.periods());
        // It tells every fourth element from every sixth, if one starts at an odd place.
        let common = periods().reduce(greatest_common_divisor);
        periods().chain(common).any(|period| {
            let distance = i128::from(other.span.start) - i128::from(self.span.start);
            let gap = distance.rem_euclid(period.into()) as u64;
            self.window(period) <= gap && other.window(period) <= period - gap
        })
    }

    /// The size in bytes of each step along an axis. Packed elements have none.
    pub(crate) fn periods(&self) -> impl Iterator<Item = u64> {
        let is_packed = !self.span.pitch.is_multiple_of(8);
        let steps = self.steps().map(|(_, step)| step);
        steps.filter(move |&step| step != 0 && !is_packed)
    }

    /// How far past the start the elements reach, once whole periods are left out.
    pub(crate) fn window(&self, period: u64) -> u64 {
        if !self.span.pitch.is_multiple_of(8) {
            return self.span.end - self.span.start;
        }
        let partial = self.steps().filter(|&(_, step)| step % period != 0);
        u64::from(self.span.pitch / 8) + partial.map(|(count, step)| count * step).sum::<u64>()
    }

    /// For each axis, the number of steps along it and their size in bytes.
    fn steps(&self) -> impl Iterator<Item = (u64, u64)> {
        let size = u64::from(self.span.pitch / 8);
        let moving = self.axes.moving();
        moving.map(move |(extent, stride)| (extent as u64 - 1, stride.unsigned_abs() * size))
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}
