"""Whole frames with known hands, of any sensor."""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera


class Scenes(NamedTuple):
    frames: Array  # (N, H, W), as the sensor delivers them
    states: Array  # (N, STATE); or, of scenes with several hands, (N, hands, STATE) with NaN for one that is not there
    camera: Camera


def eased(keys: Array, count: int, interval: int) -> Array:
    """`count` rows that pass smoothly through one of `keys` every `interval`."""
    index, phase = np.divmod(np.arange(count), interval)
    return keys[index] + (1 - np.cos(phase[:, None] * np.pi / interval)) / 2 * (keys[index + 1] - keys[index])
