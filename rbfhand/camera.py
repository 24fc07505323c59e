"""The pinhole camera, and the one place that settles axes and pixel centres.

x points right, y down and z forward. Pixel (row v, column u) has its centre at image position (u, v),
and a depth is a z coordinate, not a range along the ray.
"""

import math
from dataclasses import dataclass

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError


@dataclass(frozen=True)
class Camera:
    """Focal lengths and principal point [pixels]. `estimated` is true if nobody gave them."""

    fx: float
    fy: float
    cx: float
    cy: float
    estimated: bool = False

    def __post_init__(self) -> None:
        values = (self.fx, self.fy, self.cx, self.cy)
        if not all(map(math.isfinite, values)) or min(self.fx, self.fy) <= 0:
            raise InputError(f"intrinsics need positive focal lengths and a finite centre, not {values}")

    @classmethod
    def centred(cls, shape: tuple[int, ...], focal: float, estimated: bool = False) -> "Camera":
        """A camera with square pixels that looks through the middle of a (height, width) frame."""
        return cls(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2, estimated)

    @property
    def intrinsics(self) -> Array:
        """fx, fy, cx, cy."""
        return np.array((self.fx, self.fy, self.cx, self.cy), np.float32)

    def project(self, points: Array) -> Array:
        """Image positions (..., 2), column then row, of points (..., 3) [mm]."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def unproject(self, depth: Array) -> Array:
        """The point (H, W, 3) [mm] that each pixel of a depth frame (H, W) [mm] shows."""
        v, u = np.arange(len(depth))[:, None], np.arange(depth.shape[1])
        return self.points_at(u, v, depth)

    def points_at(self, u: Array, v: Array, depth: Array) -> Array:
        """The points (..., 3) [mm] of columns, rows and depths."""
        return np.stack([(u - self.cx) / self.fx * depth, (v - self.cy) / self.fy * depth, depth], axis=-1)
