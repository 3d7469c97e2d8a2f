"""Whether tensors overlap themselves or each other. The rules are those of `#[export]`."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ._abi import DLDeviceType, DLTensor
from ._metadata import c_strides


def may_overlap_itself(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """False if each stride exceeds the span of the smaller ones, as in any compact slice."""
    if 0 in shape:
        return False
    reach = 0
    for stride, extent in sorted(zip(map(abs, strides), shape)):
        if extent > 1 and stride <= reach:
            return True
        reach += stride * (extent - 1)
    return False


@functools.cache
def _traits_of(device_type: int) -> tuple[bool, bool]:
    kind = DLDeviceType(device_type)
    return kind.is_cpu_readable, kind.is_addressable


class Region:
    """The bits from a valid tensor's lowest element to the end of its highest."""

    __slots__ = ("_element_bits", "_end", "_space", "_start", "_steps")

    def __init__(self, raw: DLTensor, is_padded: bool) -> None:
        ndim, dtype, device, data = raw.ndim, raw.dtype, raw.device, raw.data or 0
        shape = raw.shape[:ndim]
        strides = raw.strides[:ndim] if raw.strides else c_strides(shape)
        element_bits = dtype.bits * dtype.lanes
        if is_padded:
            element_bits += -element_bits % 8
        # Addresses can be compared within one device, and offsets within one handle.
        is_cpu_readable, is_addressable = _traits_of(device.device_type)
        place = None if is_cpu_readable else (device.device_type, device.device_id)
        self._space = place, None if is_addressable else data
        start = 8 * (data + raw.byte_offset)
        end = start + element_bits
        # For each axis, the number of steps along it and their size.
        self._steps = []
        for extent, stride in zip(shape, strides):
            if extent > 1 and stride:
                self._steps.append((extent - 1, abs(stride) * element_bits))
                if stride < 0:
                    start += (extent - 1) * stride * element_bits
                else:
                    end += (extent - 1) * stride * element_bits
        if element_bits % 8:
            # Packed elements share bytes, so they count as one block of whole bytes.
            start, end = start - start % 8, end + -end % 8
            self._steps, element_bits = [], end - start
        self._start, self._end, self._element_bits = (
            start,
            start if 0 in shape else end,
            element_bits,
        )

    def may_overlap(self, other: Region) -> bool:
        """False for separate ranges, and for interleaved ones such as two matrix columns."""
        if max(self._start, other._start) >= min(self._end, other._end):
            return False
        if self._space != other._space:
            return False
        periods = (step for _, step in self._steps + other._steps)
        return not any(self._interleaves_with(other, period) for period in periods)

    def _interleaves_with(self, other: Region, period: int) -> bool:
        """Whether the two regions' addresses, modulo `period`, are in separate ranges."""
        gap = (other._start - self._start) % period
        return self._width(period) <= gap and other._width(period) <= period - gap

    def _width(self, period: int) -> int:
        """The length of the range that its addresses cover, modulo `period`."""
        partial = (count * step for count, step in self._steps if step % period)
        return self._element_bits + sum(partial)
