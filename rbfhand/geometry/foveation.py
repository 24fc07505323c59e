"""Where a patch has its samples: close together on a hand, and ever sparser out to its arm and its owner."""

from functools import cache

import numpy as np

from rbfhand.arrays import Array


@cache
def foveated(side: int, pixel: float) -> Array:
    """How far each of `side` rows or columns is from the middle, where they are `pixel` apart."""
    steps = np.arange(side) - (side - 1) / 2
    return (pixel * steps * (1 + 2 * (2 * steps / side) ** 12)).astype(np.float32)
