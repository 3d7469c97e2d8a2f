"""What a type checker makes of results. It is checked, and never run."""

import array
from pathlib import Path
from typing import Any, assert_type

import fixture as fx
import jax
import numpy as np
import torch
from numpy.typing import NDArray


def results(
    doubles: NDArray[np.float64], tensor: torch.nn.Parameter, other: jax.Array
) -> None:
    assert_type(fx.ramp_like(doubles, 1), tuple[NDArray[np.float32], int])
    assert_type(fx.ramp_like(tensor, 1), tuple[torch.Tensor, int])
    assert_type(fx.ramp_like(other, 1), tuple[jax.Array, int])
    assert_type(fx.ramp_like(b"bytes", 1), tuple[fx.Tensor, int])
    assert_type(fx.lengths(points=doubles), NDArray[Any])
    assert_type(fx.choose(tensor, doubles), torch.Tensor | None)
    assert_type(fx.ramp(1), fx.Tensor)
    assert_type(fx.assorted(tensor)[0], torch.Tensor)
    assert_type(fx.assorted()[0], Any)
    fx.lengths([1.0])  # type: ignore[call-overload]


def less_is_known(
    bare: np.ndarray, anything: fx.TensorLike, maybe: torch.Tensor | None
) -> None:
    assert_type(fx.ramp_like(bare, 1)[0], NDArray[np.float32])
    assert_type(fx.assorted(bare)[0], NDArray[np.float32])
    fx.assorted(maybe)
    fx.lengths(anything)
    for buffer in bytearray(), array.array("f"), memoryview(b""), fx.ramp(1):
        assert_type(fx.lengths(buffer), fx.Tensor)


def compounds(doubles: NDArray[np.float64], tensor: torch.Tensor) -> None:
    assert_type(fx.split_lines(("a",)), list[list[str]])
    fx.split_lines("a")  # type: ignore[arg-type]
    assert_type(fx.neighbours(1).ids, fx.Tensor)
    fx.show_neighbours(fx.Neighbours(doubles, ["a"]))
    fx.show_neighbours(fx.neighbours(1))
    assert_type(fx.sum_batches([doubles]), NDArray[np.float32])
    assert_type(fx.sum_batches([tensor]), torch.Tensor)
    assert_type(fx.make_sample().options.rounding, fx.Rounding | None)
    fx.Options(leaf_size="1")  # type: ignore[arg-type]
    fx.show_pair((1, "a"), doubles)
    assert_type(fx.join_path("a", Path("b")), Path)
    assert_type(fx.Shelf().width, int)
    fx.repeat(1, lambda number: number > 0)
    fx.repeat(1, lambda: True)  # type: ignore[arg-type, misc]
    try:
        fx.Shelf().put("word")
    except fx.ShelfError.Width as error:
        assert_type(error.expected, int)
        base: fx.ShelfError = error
        raise base from None
