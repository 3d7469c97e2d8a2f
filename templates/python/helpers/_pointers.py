"""Tensors as the pointers of plain C functions, which check nothing themselves."""

from __future__ import annotations

import ctypes
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal

from ._abi import (
    DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED,
    DLPACK_FLAG_BITMASK_READ_ONLY,
    DLDeviceType,
    DLManagedTensor,
    DLManagedTensorVersioned,
    DLTensor,
)
from ._errors import failure
from ._exports import Export
from ._imports import from_legacy_raw, from_raw
from ._lending import (
    OFFSET_OF_TENSOR,
    LentPointer,
    as_tensor,
    lend_tensor,
    lender_of_arrays,
    tell_autograd,
)
from ._lending import lend as lend_versioned
from ._metadata import MAX_NDIM
from ._overlap import may_overlap_itself
from ._tensor import Tensor
from ._types import DTypeLike, as_dtype

Struct = type[DLTensor | DLManagedTensor | DLManagedTensorVersioned]
_STRUCTS = (DLTensor, DLManagedTensor, DLManagedTensorVersioned)


class Contract:
    """Which struct a function takes or returns, and which tensors may be in it."""

    def __init__(
        self,
        struct: Struct,
        *,
        writable: bool,
        dtype: DTypeLike | None = None,
        shape: Sequence[int | None] | None = None,
        device: str | None = None,
        contiguous: bool = False,
    ) -> None:
        if struct not in _STRUCTS:
            names = ", ".join(it.__name__ for it in _STRUCTS)
            raise TypeError(f"expected one of the classes {names}, got {struct!r}")
        self._struct, self._writable, self._contiguous = struct, writable, contiguous
        self._is_strided_output = writable and not contiguous
        self._dtype = None if dtype is None else as_dtype(dtype)
        # Plain tuples compare faster than a `DType` does.
        self._dtype_fields = None if self._dtype is None else tuple(self._dtype)
        self._shape = None if shape is None else list(shape)
        extents = enumerate(self._shape or ())
        self._extents = [(at, operator.index(n)) for at, n in extents if n is not None]
        if any(extent < 0 for _, extent in self._extents):
            raise ValueError(f"expected extents of 0 or more, or None, got {shape}")
        self._device = None if device is None else DLDeviceType.from_short_name(device)
        if self._device is None and device is not None:
            raise ValueError(f"expected a type of device such as cuda, got {device!r}")

    def __str__(self) -> str:
        extents = ", ".join("?" if n is None else str(n) for n in self._shape or ())
        if self._dtype is not None:
            text = f"{self._dtype}[{'...' if self._shape is None else extents}]"
        elif self._shape is not None:
            text = f"a tensor of shape [{extents}]"
        else:
            text = "a tensor"
        if self._device is not None:
            text += f" on {self._device.short_name}"
        return f"{text} in C order" if self._contiguous else text

    def _has_shape(self, shape: Sequence[int]) -> bool:
        if self._shape is not None and len(shape) != len(self._shape):
            return False
        for axis, extent in self._extents:
            if shape[axis] != extent:
                return False
        return True

    def _check(self, tensor: Tensor) -> None:
        detail = ""
        if self._dtype not in (None, tensor.dtype) or not self._has_shape(tensor.shape):
            status = "mismatch"
        elif self._device not in (None, tensor.device.device_type):
            status = "wrong_device"
        elif self._contiguous and not tensor.is_c_contiguous:
            status = "not_contiguous"
            detail = f" with strides {list(tensor.strides)}"
        else:
            return
        raise failure(status, f"expected {self}, got {tensor}{detail}")

    def _argument(self, source: Any) -> Tensor:
        tensor = as_tensor(source)
        self._check(tensor)
        if self._writable and tensor.is_read_only:
            message = f"expected a writable tensor, got read-only {tensor}"
            raise failure("read_only", message)
        if tensor.is_padded and self._struct is not DLManagedTensorVersioned:
            message = f"{tensor} is padded, which a {self._struct.__name__} cannot say"
            raise failure("unsupported", message)
        layout, first = tensor._layout, tensor._intact_memory.first
        if self._is_strided_output and may_overlap_itself(layout.shape, layout.strides):
            raise failure(
                "overlap",
                "expected a writable tensor whose elements do not overlap, "
                f"got {tensor} with strides {list(layout.strides)}",
            )
        is_read = self._dtype and layout.is_cpu_readable and layout.element_count
        if is_read and first % layout.alignment:
            message = f"expected {tensor} at a multiple of {layout.alignment} bytes"
            raise failure("misaligned", f"{message}, got the address {first:#x}")
        if self._writable:
            tell_autograd(tensor)
        return tensor

    def give(self, source: Any) -> Export:
        """A struct that the callee may keep, once its `into_address` is called."""
        is_legacy = self._struct is DLManagedTensor
        tensor = self._argument(source)
        export = tensor._export(is_legacy, is_only_read=True)
        if self._writable:
            export.torch_tensor = tensor._memory.torch_tensor
        return export

    def lend_own_struct(self, source: Any) -> LentPointer:
        """A struct of ours, which stays valid whatever happens to the source's shape."""
        export = self.give(source)
        offset = OFFSET_OF_TENSOR if self._struct is DLTensor else 0
        lent = LentPointer(export.address + offset)
        lent.keeper = export
        return lent

    def _passes_fast_check(self, managed: DLManagedTensorVersioned) -> bool:
        """Checks a producer's struct without importing it. False means: do the full check."""
        raw, forbidden = managed.dl_tensor, DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED
        forbidden |= self._writable * DLPACK_FLAG_BITMASK_READ_ONLY
        dtype, ndim = raw.dtype, raw.ndim
        if (
            managed.flags & forbidden
            or not (0 < ndim <= MAX_NDIM and raw.shape and raw.strides)
            or self._dtype_fields not in (None, (dtype.code, dtype.bits, dtype.lanes))
            or self._device not in (None, raw.device.device_type)
            or ((raw.data or 0) + raw.byte_offset) % (dtype.bits // 8 or 1)
        ):
            return False
        shape, step = raw.shape[:ndim], 1
        if self._contiguous:
            for extent, stride in zip(reversed(shape), reversed(raw.strides[:ndim])):
                if stride != step and extent != 1:
                    return False
                step *= extent
        elif self._writable and may_overlap_itself(shape, raw.strides[:ndim]):
            return False
        return min(shape) >= 0 and self._has_shape(shape)

    def _lend_any(self, source: Any) -> LentPointer:
        if self._struct is DLManagedTensor:
            return self.lend_own_struct(source)
        # The full check imports the source again, which a capsule would not allow.
        if hasattr(source, "__dlpack__") and not isinstance(source, Tensor):
            lent = lend_versioned(source)
            managed = DLManagedTensorVersioned.from_address(lent.value or 0)
            if self._passes_fast_check(managed):
                if self._writable:
                    tell_autograd(source)
                if self._struct is DLTensor:
                    lent.value = ctypes.addressof(managed.dl_tensor)
                return lent
        return lend_tensor(self._argument(source), self._struct)

    def lender(self) -> Callable[[Any], LentPointer]:
        """
        A function that checks an argument and lends it.

        It remembers the NumPy dtypes that have passed the full check. Later arrays of
        those are checked by their flags, which is much faster.
        """
        lend_array, has_shape = lender_of_arrays(self._struct), self._has_shape
        writable, contiguous, device = self._writable, self._contiguous, self._device
        is_strided_output = self._is_strided_output
        ndarray: type[Any] | None = None
        dtypes: set[object] = set()

        def lend(source: Any) -> LentPointer:
            nonlocal ndarray
            if type(source) is ndarray and source.dtype in dtypes:
                flags = source.flags
                if (
                    flags.aligned
                    and (flags.writeable or not writable)
                    and (flags.c_contiguous or not contiguous)
                    and (device is None or source.__dlpack_device__()[0] == device)
                    and has_shape(source.shape)
                    and not (
                        is_strided_output
                        and not flags.forc
                        and may_overlap_itself(source.shape, source.strides)
                    )
                ):
                    try:
                        return lend_array(source)
                    except (BufferError, TypeError):
                        pass
            lent = self._lend_any(source)
            ndarray = getattr(sys.modules.get("numpy"), "ndarray", None)
            if type(source) is ndarray:
                dtypes.add(source.dtype)
            return lent

        return lend

    def take(self, address: int) -> Tensor:
        """Takes over a result. If it is refused, its deleter has run."""
        if self._struct is DLManagedTensor:
            tensor = from_legacy_raw(address, writable=self._writable)
        else:
            tensor = from_raw(address)
            if not self._writable:
                tensor._open_memory = tensor._memory._replace(is_read_only=True)
        try:
            self._check(tensor)
        except BaseException:
            tensor.close()
            raise
        return tensor

    def copy(self, address: int) -> Tensor:
        """A copy of a result that stays the library's."""
        theirs: Any = self._struct.from_address(address)
        if self._struct is DLManagedTensorVersioned:
            ours: Any = DLManagedTensorVersioned(
                version=theirs.version, flags=theirs.flags, dl_tensor=theirs.dl_tensor
            )
            tensor = from_raw(ctypes.addressof(ours))
        else:
            is_bare = self._struct is DLTensor
            ours = DLManagedTensor(dl_tensor=theirs if is_bare else theirs.dl_tensor)
            tensor = from_legacy_raw(ctypes.addressof(ours))
        with tensor:
            self._check(tensor)
            return tensor.copy()


def tensor_pointer(
    struct: Struct,
    /,
    *,
    access: Literal["read", "write"],
    ownership: Literal["lent", "given"] | None = None,
    dtype: DTypeLike | None = None,
    shape: Sequence[int | None] | None = None,
    device: str | None = None,
    contiguous: bool = False,
) -> type[ctypes.c_void_p]:
    """
    The type of a pointer to `struct`, for a C function's `argtypes` or `restype`.

    An argument is any array, tensor or buffer, and is never copied. A result is a
    `Tensor`, or None for a null pointer.

    `access` is what the side that receives the tensor does with its elements. A
    managed struct also needs `ownership`: that side calls the deleter of one that is
    "given", and not of one that is "lent". A lent result is copied. A given argument
    leaks if ctypes refuses a later one, since ctypes does not tell us. A generated
    wrapper has no such leak.

    The other keywords are checked. None allows anything, as an extent too. `device` is
    a type of device, such as "cpu" or "cuda".
    """
    if access not in ("read", "write"):
        raise ValueError(f"expected access 'read' or 'write', got {access!r}")
    contract = Contract(
        struct,
        writable=access == "write",
        dtype=dtype,
        shape=shape,
        device=device,
        contiguous=contiguous,
    )
    if ownership not in ((None, "lent") if struct is DLTensor else ("lent", "given")):
        choices = "'lent'" if struct is DLTensor else "'lent' or 'given'"
        raise ValueError(
            f"expected ownership {choices} for a {struct.__name__}, got {ownership!r}"
        )

    def give(source: Any) -> ctypes.c_void_p:
        return ctypes.c_void_p(contract.give(source).into_address())

    def receive(pointer: ctypes.c_void_p) -> Tensor | None:
        read = contract.take if ownership == "given" else contract.copy
        return read(pointer.value) if pointer.value else None

    members = {
        "from_param": staticmethod(give if ownership == "given" else contract.lender()),
        "_check_retval_": receive,
    }
    return type(f"{struct.__name__}Pointer", (ctypes.c_void_p,), members)


_lend_to_read = Contract(DLTensor, writable=False).lender()
_lend_to_write = Contract(DLTensor, writable=True).lender()


def lend(source: Any, /, *, access: Literal["read", "write"]) -> ctypes.c_void_p:
    """A `DLTensor*` to any array, which is valid for as long as the result lives."""
    if access not in ("read", "write"):
        raise ValueError(f"expected access 'read' or 'write', got {access!r}")
    return _lend_to_write(source) if access == "write" else _lend_to_read(source)
