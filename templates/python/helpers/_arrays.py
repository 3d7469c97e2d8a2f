"""Results as arrays of the caller's library, and their types."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from . import _lending
from ._abi import DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION, DLDeviceType
from ._current_stream import CurrentStream
from ._frameworks import array_in
from ._memory import Memory
from ._metadata import Metadata
from ._read_only import read_only_array_class
from ._tensor import Tensor
from ._types import Device, DType

# For wrappers' annotations. Without NumPy, a type checker takes both as unknown.
if TYPE_CHECKING:
    import numpy as numpy  # type: ignore[import-not-found, unused-ignore]  # noqa: PLC0414
    from numpy.typing import (  # type: ignore[import-not-found, unused-ignore]
        NDArray as NDArray,  # noqa: PLC0414
    )

# The types below go by each library's methods. Naming PyTorch's and JAX's classes would
# make a type checker read those libraries for every user who has them installed.
Same = TypeVar("Same")
_Own_co = TypeVar("_Own_co", covariant=True)


class NumpyArray(Protocol):
    def __dlpack__(self) -> Any: ...
    def __array_finalize__(self, source: Any, /) -> None: ...


class _TorchTensor(Protocol[_Own_co]):
    def __dlpack__(self) -> Any: ...
    def untyped_storage(self) -> Any: ...
    def contiguous(self) -> _Own_co: ...


class _JaxArray(Protocol[_Own_co]):
    def __dlpack__(self) -> Any: ...
    def block_until_ready(self) -> _Own_co: ...


class _HashableProducer(Protocol):
    def __dlpack__(self) -> Any: ...
    def __hash__(self) -> int: ...


class _HashableBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __hash__(self) -> int: ...


class _GrowingBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def append(self, item: Any, /) -> None: ...


ArrayOf = _TorchTensor[Same] | _JaxArray[Same]
# mypy gives up on a result's type if an ndarray of unknown dtype matches two overloads.
# So there, this leaves out ndarrays, which have no hash. Pyright needs no such help, and
# would take every class with an `__eq__` to have no hash.
MYPY = False
if MYPY:
    OtherArray = _HashableProducer | _HashableBuffer | _GrowingBuffer
    TensorLike = NumpyArray | ArrayOf[Any] | OtherArray
else:
    OtherArray = _lending.TensorLike
    TensorLike = _lending.TensorLike
# A result whose library is known only when the function is called.
AnyArray = Any
AnyDType = Any


def result_of(
    fields: tuple[Any, ...],
    share: Callable[[bool], object],
    library: str,
    stream: CurrentStream | None,
) -> object:
    """A result that the library has validated, and that lives as long as `share`."""
    dtype, (kind, number), shape, strides, data, offset, read_only, padded = fields
    device = Device(DLDeviceType(kind), number)
    memory = Memory(share, data, offset, read_only, is_imported=True, share=share)
    tensor = Tensor._of(
        Metadata(DType(*dtype), device, shape, strides, padded),
        memory if stream is None else stream.with_work_on(memory, device),
    )
    # PyTorch and JAX ignore that flag, and would read the elements as packed.
    array: Any = tensor if not library or padded else array_in(library, tensor)
    if read_only and library == "numpy" and array is not tensor:
        return array.view(read_only_array_class())
    return array


class NumpyParts:
    """What the library needs to take and make ndarrays by itself."""

    version = (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION)

    def __init__(self, array: Any) -> None:
        numpy = sys.modules["numpy"]
        # NumPy 1 and 2 keep this function's module in different packages.
        self.array_api = numpy.empty.__self__._ARRAY_API
        self.dlpack = numpy.ndarray.__dlpack__.__get__(array)


class TorchParts:
    """What the library needs to take and make PyTorch's tensors by itself."""

    def __init__(self, tensor: Any) -> None:
        torch = sys.modules["torch"]
        self.tensor_class, self.parameter_class = torch.Tensor, torch.nn.Parameter
        self.exchange_api = torch.Tensor.__dlpack_c_exchange_api__
        self.increment_version = torch.autograd.graph.increment_version
        self.untyped_storage = torch.Tensor.untyped_storage.__get__(tensor)
        self.storage_offset = torch.Tensor.storage_offset.__get__(tensor)
        self.requires_grad = torch.Tensor.requires_grad
        self.is_neg = torch.Tensor.is_neg.__get__(tensor)
        self.is_conj = torch.Tensor.is_conj.__get__(tensor)
