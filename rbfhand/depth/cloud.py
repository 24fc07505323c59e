"""From a patch of depth pixels to the points that the networks and the fit see."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.jit import ZERO, f32, helper, kernel

PATCH = 80  # pixels along each side of a patch
PIXEL = 4.0  # what one of them spans on a hand of 180 mm [mm]
MIDDLE = (PATCH - 1) / 2
MOST_POINTS = PATCH * PATCH // 2
_CLIFF = 2.6  # a surface steeper than this, in depth for each step across, is not measured well


@helper
def pixel_of(points: Array, i: int, focal: float) -> tuple[int, int]:
    """The row and column of the patch that a point came from."""
    scale = focal / points[2, i]
    return int(points[1, i] * scale + f32(MIDDLE + 0.5)), int(points[0, i] * scale + f32(MIDDLE + 0.5))


@helper
def behind(patch: Array, v: int, u: int, z: float, limit: float) -> float:
    """How much deeper than `z` a pixel is, within ±limit. No reading is far, and outside the frame is no deeper."""
    other = patch[np.uint64(min(max(v, 0), PATCH - 1)), np.uint64(min(max(u, 0), PATCH - 1))]
    return min(max(other - z, -limit), limit) if other > 0 else limit if other == 0 else ZERO


@kernel
def gather(patch: Array, focal: float, points: Array) -> int:
    """Write every other pixel of a patch to `points` (3, MOST_POINTS) [mm], and return how many there are.

    Pixels at 0 are left out, and so are flying pixels: those that hang behind an edge, on no surface.
    """
    count = 0
    for v in range(1, PATCH - 1):
        for u in range(1 + v % 2, PATCH - 1, 2):
            z = patch[v, u]
            if z > 0:
                cliff = z * f32(_CLIFF) / focal
                flying = False
                for before, after in ((patch[v, u - 1], patch[v, u + 1]), (patch[v - 1, u], patch[v + 1, u])):
                    behind = (before > 0) & (z - before > cliff) | (after > 0) & (z - after > cliff)
                    flying |= behind & (abs(z - before) > cliff) & (abs(z - after) > cliff)
                points[0, count] = (f32(u) - f32(MIDDLE)) * z / focal
                points[1, count] = (f32(v) - f32(MIDDLE)) * z / focal
                points[2, count] = z
                count += not flying
    return count
