"""The array type of all annotations (shapes and units are in the docstrings), and memory for fast kernels."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def aligned(count: int, dtype: DTypeLike) -> Array:
    """An empty vector that starts on a cache line, so that no vector load straddles two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype)


def zeros(*shape: int) -> Array:
    """float32 zeros that start on a cache line."""
    out = aligned(math.prod(shape), np.float32).reshape(shape)
    out.fill(0)
    return out


def read_only(array: Array) -> Array:
    """A view of the type that a mapped file's has, so that a kernel is compiled only once."""
    view = array.view()
    view.flags.writeable = False
    return view
