"""Labelled thermal images, as the neural models learn from them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.thermal.mlx90640 import LENSES


class TrainingSet(NamedTuple):
    images: Array  # (N, 24, 32) cleaned [°C]
    lenses: Array  # (N,) 55 or 110
    joints: Array  # (N, 21, 3) [mm], NaN where there is no hand
    is_left: Array  # (N,)

    @property
    def present(self) -> Array:
        return ~np.isnan(self.joints[:, 0, 0])

    def part(self, which: Array | slice) -> TrainingSet:
        return TrainingSet(*(column[which] for column in self))

    def project(self, points: Array) -> Array:
        """The image positions (N, ..., 2) of points (N, ..., 3), each by its frame's lens."""
        positions = np.empty((*points.shape[:-1], 2), np.float32)
        for lens in LENSES:
            positions[self.lenses == lens] = LENSES[lens].project(points[self.lenses == lens])
        return positions


Sampler = Callable[[int, Generator], TrainingSet]  # draws so many frames


def joined(parts: list[TrainingSet]) -> TrainingSet:
    return TrainingSet(*map(np.concatenate, zip(*parts, strict=True)))
