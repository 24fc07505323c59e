"""Foveated patches of depth frames, and how the networks take them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.resample import resample_at
from rbfhand.geometry.foveation import foveated
from rbfhand.kernels.jit import f32, kernel
from rbfhand.search.detection import Frame

_HALF_WAY = 110.0  # [mm] depths are coded by the sine of the angle whose tangent is their difference over this
REACH = 340  # [mm] from a patch's middle, just past its last pixel
_TOP = 126  # the code of the farthest reading; the nearest has 0
_UNREAD, _OUTSIDE = 2 * _TOP + 1, 2 * _TOP + 2
# For each code, what a network takes: a depth, in which all that has no reading is far, and why it has none.
LEVELS = np.array([*((code / _TOP - 1, 0) for code in range(_UNREAD)), (1, 1), (1, -1)], np.float32)


class Aim(NamedTuple):
    """Where a patch is taken."""

    axes: Array  # (3, 3) the columns are its right, its down, and the line of sight
    distance: float  # [mm] along that line
    scale: float = 1.0  # the size of the hand that is expected, as a multiple of 180 mm

    @property
    def centre(self) -> Array:
        return self.axes[:, 2] * f32(self.distance)


class Fovea(NamedTuple):
    side: int  # [pixels]
    pixel: float  # [mm] at its middle, on a hand of 180 mm

    @property
    def grid(self) -> Array:
        """How far each row or column is from the middle [mm]."""
        return foveated(*self)

    @property
    def indices(self) -> Array:
        """The nearest row or column for each whole millimetre, counted from REACH before the middle."""
        return _indices(*self)

    def depths(self, frame: Frame, aim: Aim) -> Array:
        """(side, side) [mm], as `resample` gives them."""
        assert frame.camera
        tangents = self.grid * f32(aim.scale / aim.distance)
        return resample_at(frame.pixels, frame.unit, frame.camera, aim.axes, tangents, tangents)

    def codes(self, depths: Array, aim: Aim) -> Array:
        """Indices (side, side) into LEVELS."""
        out = np.empty(depths.shape, np.uint8)
        _code(depths, f32(aim.distance), f32(_HALF_WAY * aim.scale), out)
        return out


@cache
def _indices(side: int, pixel: float) -> Array:
    return np.abs(np.arange(-REACH, REACH)[:, None] + 0.5 - foveated(side, pixel)).argmin(1).astype(np.uint8)


@kernel
def _code(depths: Array, distance: float, half_way: float, out: Array) -> None:
    for v in range(len(out)):
        for u in range(len(out)):
            z = depths[v, u]
            sine = (z - distance) / np.sqrt((z - distance) * (z - distance) + half_way * half_way)
            out[v, u] = np.int32(sine * f32(_TOP) + f32(_TOP + 0.5) if z > 0 else f32(_OUTSIDE if z < 0 else _UNREAD))
