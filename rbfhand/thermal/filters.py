"""Filters of one image."""

from functools import cache

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.jit import helper
from rbfhand.kernels.simd import LANES, load, multiply, spread, store

Blur = tuple[Array, Array]  # the matrices to the left and to the right of an image
_MARGIN = 48


@cache
def gaussian(sigma: float, shape: tuple[int, int]) -> Blur:
    """A blur of `sigma` pixels, for which the frame's edge continues outwards."""
    matrices = []
    for size in shape:
        sources = np.arange(-_MARGIN, size + _MARGIN)
        weights = np.exp(-0.5 * np.square((np.arange(size)[:, None] - sources) / sigma).clip(max=40))
        matrices.append(weights / weights.sum(1, keepdims=True) @ np.eye(size)[sources.clip(0, size - 1)])
    return matrices[0].astype(np.float32), np.ascontiguousarray(matrices[1].T, np.float32)


@helper
def blur(image: Array, matrices: Blur, scratch: Array, out: Array) -> None:
    """`out` may be the image."""
    multiply(matrices[0], image, len(image), scratch)
    multiply(scratch, matrices[1], image.shape[1], out)


@helper
def opening(image: Array, height: int, width: int, lows: Array, out: Array) -> None:
    """Grey opening: each pixel gets the highest minimum of the windows, inside the frame, that hold it."""
    rows, columns = image.shape
    for row in range(rows - height + 1):
        for column in range(0, columns, LANES):
            low = spread(np.inf)
            for k in range(height):
                low = min(low, load(image, (row + k) * columns + column))
            store(out, row * columns + column, low)
        for column in range(columns):
            lows[row, column] = -np.inf
        for column in range(columns - width + 1):
            least = out[row, column]
            for k in range(1, width):
                least = min(least, out[row, column + k])
            for k in range(width):
                lows[row, column + k] = max(lows[row, column + k], least)
    for row in range(rows):
        for column in range(0, columns, LANES):
            high = spread(-np.inf)
            for k in range(max(row - height + 1, 0), min(row, rows - height) + 1):
                high = max(high, load(lows, k * columns + column))
            store(out, row * columns + column, high)
