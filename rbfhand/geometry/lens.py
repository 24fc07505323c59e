"""The camera of a sensor that is sold with a choice of lenses, each known by its field of view."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera


@dataclass(frozen=True)
class Lens(Camera):
    """`lens` is the field across [degrees], and `shape` the frame's rows and columns.

    A `bulge` of 0 is a pinhole, 2 nearly gives every pixel the same angle, and infinity is orthographic.
    """

    lens: int = 0
    bulge: float = 0.0
    shape: tuple[int, int] = field(kw_only=True)

    @classmethod
    def spanning(cls, across: int, down: float, shape: tuple[int, int], bulge: float = 0.0) -> Lens:
        """The lens that puts a frame's edges at these fields of view [degrees]."""
        (rows, columns), halves = shape, np.radians([across, down]) / 2
        edges = np.c_[np.sin(halves), [0, 0], np.cos(halves)]
        x, y = cls(1, 1, 0, 0, bulge=bulge, shape=shape).project(edges)[:, 0].tolist()
        return cls(columns / 2 / x, rows / 2 / y, (columns - 1) / 2, (rows - 1) / 2, False, across, bulge, shape=shape)

    @property
    def pitch(self) -> float:
        """The angle between neighbouring pixels in the middle [rad]."""
        return 1 / math.sqrt(self.fx * self.fy)

    @cached_property
    def squareness(self) -> float:
        """How much wider, and less tall, things would look if the pixels were square.

        A datasheet's angles can make them oblong, which no round lens does, and real hands fit better as if they
        were not. Positions follow the datasheet; outlines may be either.
        """
        return (self.fy / self.fx) ** 0.6

    @cached_property
    def optics(self) -> Array:
        """fx, fy, cx, cy and the bulge, for kernels."""
        return np.append(self.intrinsics, np.float32(self.bulge))
