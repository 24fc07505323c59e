"""The camera model, and the one place that settles axes and pixel centres.

x points right, y down and z forward. Pixel (row v, column u) has its centre at image position (u, v),
and a depth is a z coordinate, not a range along the ray.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError


@dataclass(frozen=True)
class Camera:
    """Focal lengths and principal point [pixels]. `estimated` is true if nobody gave them.

    A point at range r lands at x (1 + bulge) / (z + bulge r) focal lengths from the centre, and likewise in y.
    A plain camera is a pinhole; see `Lens` for others.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    estimated: bool = False

    lens = 0
    bulge = 0.0

    def __post_init__(self) -> None:
        values = (self.fx, self.fy, self.cx, self.cy)
        if not all(map(math.isfinite, values)) or min(self.fx, self.fy) <= 0:
            raise InputError(f"intrinsics need positive focal lengths and a finite centre, not {values}")

    @classmethod
    def centred(cls, shape: tuple[int, ...], focal: float, estimated: bool = False) -> Camera:
        """A camera with square pixels that looks through the middle of a (height, width) frame."""
        return cls(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2, estimated)

    @property
    def intrinsics(self) -> Array:
        """fx, fy, cx, cy."""
        return np.array((self.fx, self.fy, self.cx, self.cy), np.float32)

    def to_json(self) -> dict[str, Any]:
        about = {"fx": self.fx, "fy": self.fy, "cx": self.cx, "cy": self.cy, "estimated": self.estimated}
        return about | {"lens": self.lens} if self.lens else about

    def project(self, points: Array) -> Array:
        """Image positions (..., 2), column then row, of points (..., 3) [mm]."""
        depth = (points[..., 2:] + self.bulge * np.linalg.norm(points, axis=-1, keepdims=True)) / (1 + self.bulge)
        return points[..., :2] / depth * (self.fx, self.fy) + (self.cx, self.cy)

    def unproject(self, depth: Array, positions: Array | None = None) -> Array:
        """The points (..., 3) at depths (...) [mm] and image positions (..., 2), by default a frame's (H, W) pixels."""
        if positions is None:
            positions = np.indices(depth.shape[::-1]).T
        across, forward = self._directions(positions)
        return np.concatenate([across / forward, np.ones_like(forward)], axis=-1) * np.asarray(depth)[..., None]

    def rays(self, positions: Array) -> Array:
        """Unit vectors (..., 3) through image positions (..., 2). They point forward, also past a fisheye's circle."""
        across, forward = self._directions(positions)
        rays = np.concatenate([across, np.maximum(forward, 0.15)], axis=-1)
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def _directions(self, positions: Array) -> tuple[Array, Array]:
        """x and y (..., 2), and z (..., 1), of unit vectors."""
        flat = (positions - (self.cx, self.cy)) / (self.fx, self.fy) / (1 + self.bulge)
        squared = np.square(flat).sum(-1, keepdims=True)
        reach = (self.bulge + np.sqrt(np.maximum(1 + (1 - self.bulge**2) * squared, 0))) / (1 + squared)
        return flat * reach, reach - self.bulge
