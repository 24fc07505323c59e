"""The MLX90640's two lenses.

The datasheet gives only their fields of view, and Melexis does not publish the designs. The narrow one is taken
for a pinhole. The wide one is a fisheye: 110°×75° fit on 32×24 square pixels only if the outer pixels see more
than the inner ones. The projection chosen meets both angles with pixels that are square to within 6%.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.errors import InputError

ROWS, COLUMNS = SHAPE = 24, 32
PIXELS = ROWS * COLUMNS
FIELDS = {55: (55, 35), 110: (110, 75)}  # across and down [degrees]


@dataclass(frozen=True)
class Lens(Camera):
    """A point at range r lands at x (1 + bulge) / (z + bulge r) focal lengths from the centre, and likewise in y.

    Image positions are those of the scene as it is, not of the driver's mirrored frame.
    """

    lens: int = 55

    @classmethod
    @cache
    def of(cls, lens: int | None) -> "Lens":
        """The lens with this field of view [degrees]; None assumes the narrow one."""
        if lens not in (None, *FIELDS):
            raise InputError(f"the lens is 55 or 110, not {lens!r}")
        unit = cls(1, 1, 0, 0, lens=int(lens or 55))
        halves = np.radians(FIELDS[unit.lens]) / 2
        across, down = unit.project(np.c_[np.sin(halves), [0, 0], np.cos(halves)])[:, 0].tolist()
        return cls(COLUMNS / 2 / across, ROWS / 2 / down, (COLUMNS - 1) / 2, (ROWS - 1) / 2, lens is None, unit.lens)

    def refined(self, camera: Camera | None) -> "Lens":
        """The same kind of lens with intrinsics that someone has measured, if any."""
        if camera is None:
            return self
        if not (0 < camera.cx < COLUMNS - 1 and 0 < camera.cy < ROWS - 1):
            raise InputError("these intrinsics are not a 32×24 frame's; for thermal frames, give the lens instead")
        return Lens(camera.fx, camera.fy, camera.cx, camera.cy, lens=self.lens)

    @property
    def bulge(self) -> float:
        """0 is a pinhole, 2 nearly gives every pixel the same angle, and infinity is orthographic."""
        return 4.0 if self.lens == 110 else 0.0

    @property
    def pitch(self) -> float:
        """The angle between neighbouring pixels in the middle [rad]."""
        return 1 / math.sqrt(self.fx * self.fy)

    @cached_property
    def squareness(self) -> float:
        """How much wider, and less tall, things would look if the pixels were square.

        The narrow lens's angles make them oblong, which no round lens does, and real hands fit better as if they
        were not. Positions follow the datasheet; outlines may be either.
        """
        return (self.fy / self.fx) ** 0.6

    @cached_property
    def optics(self) -> Array:
        """fx, fy, cx, cy and the bulge, for kernels."""
        return np.append(self.intrinsics, np.float32(self.bulge))

    def project(self, points: Array) -> Array:
        depth = (points[..., 2:] + self.bulge * np.linalg.norm(points, axis=-1, keepdims=True)) / (1 + self.bulge)
        return points[..., :2] / depth * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, positions: Array) -> Array:
        """Unit vectors (..., 3) through image positions (..., 2)."""
        flat = (positions - (self.cx, self.cy)) / (self.fx, self.fy) / (1 + self.bulge)
        squared = np.square(flat).sum(-1, keepdims=True)
        reach = (self.bulge + np.sqrt(np.maximum(1 + (1 - self.bulge**2) * squared, 0))) / (1 + squared)
        rays = np.concatenate([flat * reach, np.maximum(reach - self.bulge, 0.15)], axis=-1)  # past the image circle
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)
