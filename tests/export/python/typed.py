"""What a type checker makes of results. It is checked, and never run."""

from typing import Any, assert_type

import fixture as fx
import jax
import numpy as np
import torch
from numpy.typing import NDArray


def results(
    array: NDArray[np.float64], tensor: torch.nn.Parameter, other: jax.Array
) -> None:
    assert_type(fx.ramp_like(array, 1), tuple[NDArray[np.float32], int])
    assert_type(fx.ramp_like(tensor, 1), tuple[torch.Tensor, int])
    assert_type(fx.ramp_like(other, 1), tuple[jax.Array, int])
    assert_type(fx.ramp_like(b"bytes", 1), tuple[fx.Tensor, int])
    assert_type(fx.lengths(points=array), NDArray[Any])
    assert_type(fx.choose(tensor, array), torch.Tensor | None)
    assert_type(fx.ramp(1), fx.Tensor)
    assert_type(fx.assorted(tensor)[0], torch.Tensor)
    assert_type(fx.assorted()[0], Any)
    fx.lengths([1.0])  # type: ignore[call-overload]
