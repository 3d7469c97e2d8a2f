"""
The rules about NumPy, PyTorch and their likes, which we never import ourselves.

A tensor can mean more than its memory, and DLPack can say none of that. The frameworks
refuse some such tensors without naming a way out, and export the others with wrong
values or an address that nothing is behind.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

_NEGATED = "has its negative bit set"
_NUMERIC_METHODS = ("__dlpack__", "__array__", "__float__", "__index__", "__complex__")
_PYTHON_DTYPES = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_ARROW_DTYPES = {"halffloat": "float16", "float": "float32", "double": "float64"}
_TORCH_DEVICES = {"mps": "metal", "xpu": "oneapi"}


class Obstacle:
    """
    `address` is what the framework exports regardless. An export from another address is
    the work of a subclass that knows better. With None, the framework itself refuses.
    """

    def __init__(self, message: str, address: int | None = None) -> None:
        self.message, self.address = message, address


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a class of a module that we must not import."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def first_address(tensor: Any) -> int:
    # `data_ptr` would make a lazily cloned tensor copy its elements.
    address: int = getattr(tensor, "const_data_ptr", tensor.data_ptr)()
    return address


def storage_size(tensor: Any) -> int:
    # PyTorch 1 has only the second.
    size: int = getattr(tensor, "untyped_storage", tensor.storage)().nbytes()
    return size


def _unsayable(state: str, cure: str, address: int | None = None) -> Obstacle:
    return Obstacle(
        f"the tensor {state}, which DLPack cannot say; pass {cure}", address
    )


def _without_memory(address: int | None) -> Obstacle:
    return Obstacle(
        "the tensor has no memory of its own; pass a plain tensor that holds the "
        "elements, such as `to_local()` of a DTensor or `to_tensor(value)` of a "
        "MaskedTensor, outside tracing and `torch.func` transforms",
        address,
    )


def _in_storage(tensor: Any) -> Obstacle | None:
    try:
        address, size = first_address(tensor), storage_size(tensor)
    except RuntimeError:
        return _without_memory(None)
    if tensor.numel() == 0:
        return None
    start = tensor.storage_offset() * tensor.element_size()
    # PyTorch adds the offset even to a null pointer.
    if address in (0, start):
        return _without_memory(address)
    last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride()))
    end = start + (last + 1) * tensor.element_size()
    if end > size:
        return Obstacle(
            f"the tensor reaches byte {end} of a storage that has {size}; "
            "restore it with `tensor.untyped_storage().resize_()`",
            address,
        )
    if tensor.is_neg():
        return _unsayable(_NEGATED, "`tensor.resolve_neg()`", address)
    return None


def _in_torch(tensor: Any, torch: Any) -> Obstacle | None:
    if getattr(tensor, "is_nested", False):
        return _unsayable("is nested", "each of `tensor.unbind()`")
    if tensor.layout != torch.strided:
        return _unsayable(f"has the layout {tensor.layout}", "`tensor.to_dense()`")
    if tensor.is_quantized:
        return _unsayable("is quantized", "`tensor.dequantize()`")
    if obstacle := _in_storage(tensor):
        return obstacle
    if tensor.is_meta:
        return _without_memory(None)
    if tensor.requires_grad:
        return _unsayable("requires gradient", "`tensor.detach()`")
    if tensor.is_conj():
        return _unsayable("has its conjugate bit set", "`tensor.resolve_conj()`")
    return None


def mask_in(source: Any) -> Obstacle | None:
    """Finds masked elements in the arrays of `numpy.ma` and of its likes."""
    if not (is_instance(source, "numpy", "ndarray") and hasattr(source, "filled")):
        return None
    numpy = sys.modules["numpy"]
    # As bytes, since the mask of a structured array has no `any`.
    if b"\1" not in numpy.asarray(getattr(source, "mask", False)).tobytes():
        return None
    cure = "`array.filled(value)`, or `array.data` to ignore the mask"
    return _unsayable("has masked elements", cure, source.ctypes.data)


def _in_numpy(array: Any) -> Obstacle | None:
    dtype = array.dtype
    if dtype.names:
        return _unsayable("has named fields", "one of them, as `array[name].copy()`")
    if dtype.kind not in "biufc" or dtype.char in "gG":
        return _unsayable(f"has the dtype {dtype}", "`array.astype(...)`")
    if not dtype.isnative:
        cure = "`array.astype(array.dtype.newbyteorder())`"
        return _unsayable("is byte-swapped", cure)
    if any(stride % dtype.itemsize for stride in array.strides):
        return _unsayable("has strides that are no whole elements", "`array.copy()`")
    return None


def obstacle_in(source: Any) -> Obstacle | None:
    if is_instance(source, "torch", "Tensor"):
        torch = sys.modules["torch"]
        # A subclass may refuse our questions, or answer them for another tensor.
        with torch._C.DisableTorchFunction():
            return _in_torch(source, torch)
    if is_instance(source, "numpy", "ndarray"):
        return mask_in(source) or _in_numpy(source)
    # An object that forwards its attributes to a PyTorch tensor.
    if callable(getattr(source, "is_neg", None)) and source.is_neg() is True:
        raise BufferError(_unsayable(_NEGATED, "`tensor.resolve_neg()`").message)
    return None


def mark_written(source: Any) -> None:
    """Makes autograd raise if it has saved `source`, as after an in-place operation."""
    if not is_instance(source, "torch", "Tensor"):
        return
    try:
        sys.modules["torch"].autograd.graph.increment_version(source)
    except AttributeError:  # Old releases have no way to be told.
        pass
    except RuntimeError:  # Later ones refuse inference tensors, which have no version.
        if not source.is_inference():
            raise


def library_of(source: Any) -> str:
    """The name of the library whose array `source` is, or "" for any other."""
    for module, name in ("numpy", "ndarray"), ("torch", "Tensor"), ("jax", "Array"):
        if is_instance(source, module, name):
            return module
    return ""


def array_in(library: str, tensor: Any) -> Any:
    """One of our tensors as that library's array, or as it is if that cannot hold it."""
    module = sys.modules[library]
    try:
        if library != "jax":
            return module.from_dlpack(tensor)
        array = module.dlpack.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError, ValueError):
        return tensor
    # Unless x64 is enabled, JAX cuts 64-bit numbers to 32 bits in silence.
    return array if tensor.dtype == array.dtype else tensor


def stream_of_framework(source: Any) -> int | None:
    """The handle of PyTorch's or CuPy's current stream on the device of its array."""
    if is_instance(source, "torch", "Tensor"):
        return int(sys.modules["torch"].cuda.current_stream(source.device).cuda_stream)
    if is_instance(source, "cupy", "ndarray"):
        with source.device:
            return int(sys.modules["cupy"].cuda.get_current_stream().ptr)
    return None


def is_capturing() -> bool:
    """
    Whether PyTorch or CuPy is capturing a CUDA graph on this thread's stream.

    A wait on the legacy default stream would then end the capture.
    """
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    try:
        if torch and torch.cuda.is_current_stream_capturing():
            return True
    except (AttributeError, RuntimeError):  # It was built without CUDA.
        pass
    try:
        return bool(cupy and cupy.cuda.get_current_stream().is_capturing())
    except (AttributeError, RuntimeError):  # It cannot capture on ROCm.
        return False


def no_operator(operator: str) -> TypeError:
    return TypeError(
        f"a DLPack tensor has no `{operator}`; make an array of it first, as with "
        "`numpy.asarray(tensor)` or `torch.from_dlpack(tensor)`"
    )


def no_truth_value() -> TypeError:
    return TypeError(
        "a DLPack tensor is neither true nor false; test `tensor is not None`, "
        "`0 in tensor.shape` or `numpy.any(tensor)`"
    )


def compare(operator: str, other: object) -> Any:
    """
    The result of comparing one of our tensors with `other`.

    Python's fallback compares identities, which passes for an answer about the
    elements. So it is left only for objects that no element could equal.
    """
    if any(is_instance(other, "numpy", name) for name in ("ndarray", "generic")):
        return NotImplemented  # NumPy's reflected operator compares the elements.
    is_sequence = isinstance(other, Sequence) and not isinstance(other, str)
    if is_sequence or any(hasattr(type(other), name) for name in _NUMERIC_METHODS):
        raise no_operator(operator)
    return NotImplemented


def dtype_name(value: Any) -> str | None:
    """Our name for the dtype that `value` stands for, or None if it stands for none."""
    if isinstance(value, type) and value in _PYTHON_DTYPES:
        return _PYTHON_DTYPES[value]
    if is_instance(value, "torch", "dtype"):
        return str(value).removeprefix("torch.").replace("_x2", "x2")
    if is_instance(value, "pyarrow", "DataType"):
        return _ARROW_DTYPES.get(str(value), str(value))
    if is_instance(value, "mlx.core", "Dtype"):
        return str(value).removeprefix("mlx.core.")
    if is_instance(value, "tensorflow", "DType"):
        return str(value.name)
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, (str, type, numpy.dtype)):
        try:
            dtype = numpy.dtype(value)
        except (TypeError, ValueError, SyntaxError):
            pass
        else:
            return str(dtype.name if dtype.isnative else dtype.str)
    return str(value) if isinstance(value, str) else None


def device_name(value: Any) -> str | None:
    """Our name for the device that `value` stands for, or None if it stands for none."""
    if is_instance(value, "torch", "device"):
        is_rocm = value.type == "cuda" and sys.modules["torch"].version.hip
        kind = "rocm" if is_rocm else _TORCH_DEVICES.get(value.type, value.type)
        value = f"{kind}:{value.index or 0}"
    elif is_instance(value, "jax", "Device"):
        value = "cpu" if value.platform == "cpu" else str(value)
    elif is_instance(value, "cupy.cuda", "Device"):
        value = f"cuda:{value.id}"
    if not isinstance(value, str):
        return None
    kind, _, number = value.partition(":")
    name = f"{kind}:{number or 0}"
    return "cpu" if name == "cpu:0" else name
