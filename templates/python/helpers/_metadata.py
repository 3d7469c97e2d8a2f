"""The validated dtype, device, shape and strides of a tensor on any device."""

# Annotations are not postponed here, since a `NamedTuple` would compile each at import.
import math
import operator
import sys
from collections.abc import Sequence
from typing import NamedTuple

from ._abi import DLDeviceType
from ._types import Device, DType, lane_name

MAX_NDIM = 64


def check_ndim(ndim: int) -> None:
    if ndim < 0:
        raise ValueError(f"expected ndim of 0 or more, got {ndim}")
    if ndim > MAX_NDIM:
        raise OverflowError(f"expected at most {MAX_NDIM} axes, got {ndim}")


def c_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides, step = [], 1
    for extent in reversed(shape):
        strides.append(step)
        step *= extent or 1
    return tuple(reversed(strides))


class Metadata(NamedTuple):
    """Dtype, device, shape and strides. Only `checked` makes one from outside input."""

    dtype: DType
    device: Device
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_padded: bool

    @classmethod
    def checked(
        cls,
        dtype: DType,
        device: Device,
        shape: Sequence[int],
        strides: Sequence[int] | None = None,
        padded: bool = False,
    ) -> "Metadata":
        check_ndim(len(shape))
        shape = tuple(map(operator.index, shape))
        if any(extent < 0 for extent in shape):
            raise ValueError(f"expected extents of 0 or more, got shape {list(shape)}")
        if dtype.bits == 0 or dtype.lanes == 0:
            raise ValueError(
                f"expected a dtype with bits and lanes above 0, got {dtype}"
            )
        if strides is None:
            strides = c_strides(shape)
        elif len(strides) != len(shape):
            raise ValueError(
                f"expected one stride for each axis of shape {list(shape)}, "
                f"got {len(strides)}"
            )
        strides = tuple(map(operator.index, strides))
        padded = padded and dtype.bits * dtype.lanes % 8 != 0
        metadata = cls(dtype, device, shape, strides, padded)
        product = math.prod(extent or 1 for extent in shape)
        lowest, end = metadata._offset_range()
        most = max(product, end - lowest)
        if max(most, metadata.bytes_of(most)) > sys.maxsize or not all(
            -(1 << 63) <= stride < 1 << 63 for stride in strides
        ):
            raise OverflowError(
                f"{metadata} with strides {list(strides)} overflows: the limit is "
                f"{sys.maxsize} elements or bytes"
            )
        return metadata

    def check_placement(self, data: int, byte_offset: int) -> None:
        if not 0 <= data <= 2 * sys.maxsize + 1 or byte_offset < 0:
            raise ValueError(
                "expected an address and a byte offset of 0 or more, "
                f"got {data:#x} and {byte_offset}"
            )
        if self.element_count == 0:
            return
        if byte_offset + self.byte_span > sys.maxsize:
            raise OverflowError(
                f"{self} with byte offset {byte_offset} overflows: the limit is "
                f"{sys.maxsize} bytes"
            )
        if not data:
            raise ValueError(f"expected a data pointer for {self}, got null")

    def check_bounds(self, byte_offset: int, size: int) -> None:
        lowest, end = self._offset_range()
        start = byte_offset - self.bytes_of(-lowest)
        stop = byte_offset + self.bytes_of(end)
        if self.element_count > 0 and (start < 0 or stop > size):
            raise ValueError(
                f"{self} with strides {list(self.strides)} and byte offset "
                f"{byte_offset} reaches bytes {start}..{stop}, but its buffer has {size}"
            )

    def _offset_range(self) -> tuple[int, int]:
        """The lowest element and one past the highest, counted from the first."""
        if self.element_count == 0:
            return 0, 0
        steps = [(n - 1) * step for n, step in zip(self.shape, self.strides)]
        return sum(min(step, 0) for step in steps), sum(max(s, 0) for s in steps) + 1

    @property
    def element_bits(self) -> int:
        """The bits from one element to the next."""
        width = self.dtype.bits * self.dtype.lanes
        return width + -width % 8 if self.is_padded else width

    def bytes_of(self, count: int) -> int:
        return (count * self.element_bits + 7) // 8

    @property
    def element_count(self) -> int:
        return math.prod(self.shape)

    @property
    def byte_count(self) -> int:
        return self.bytes_of(self.element_count)

    @property
    def byte_span(self) -> int:
        """The distance from the lowest element to the end of the highest."""
        lowest, end = self._offset_range()
        return self.bytes_of(end - lowest)

    @property
    def alignment(self) -> int:
        """What a C compiler assumes of the address of one number of the dtype."""
        is_complex = "complex" in (lane_name(self.dtype) or "")
        bits = self.dtype.bits // 2 if is_complex else self.dtype.bits
        return bits // 8 if bits in (16, 32, 64, 128) else 1

    @property
    def is_addressable(self) -> bool:
        return DLDeviceType(self.device.device_type).is_addressable

    @property
    def is_cpu_readable(self) -> bool:
        kind = DLDeviceType(self.device.device_type)
        return kind.is_cpu_readable and kind.is_addressable

    def significant(self, strides: Sequence[int]) -> tuple[int, ...]:
        """These strides, with 0 for axes of extent 1, and for all if there is no element."""
        is_empty = self.element_count == 0
        return tuple(
            0 if is_empty or extent == 1 else stride
            for extent, stride in zip(self.shape, strides)
        )

    def has_equivalent_strides(self, strides: Sequence[int]) -> bool:
        return self.significant(self.strides) == self.significant(strides)

    @property
    def is_c_contiguous(self) -> bool:
        return self.has_equivalent_strides(c_strides(self.shape))

    @property
    def is_f_contiguous(self) -> bool:
        return self.has_equivalent_strides(c_strides(self.shape[::-1])[::-1])

    def in_c_order(self) -> "Metadata":
        return self._replace(strides=c_strides(self.shape))

    def offset_of(self, index: int | tuple[int, ...]) -> int:
        """How many elements from the first the one at `index` lies."""
        indices = index if isinstance(index, tuple) else (index,)
        positions = list(map(operator.index, indices))
        if len(positions) != len(self.shape) or not all(
            -extent <= at < extent for at, extent in zip(positions, self.shape)
        ):
            raise IndexError(f"expected an index inside {self}, got {positions}")
        axes = zip(positions, self.shape, self.strides)
        return sum(at % extent * stride for at, extent, stride in axes)

    def __str__(self) -> str:
        return f"{self.dtype}{list(self.shape)} on {self.device}"
