"""From a patch of depth pixels to the points that the networks and the fit see."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.jit import ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES, load, store

PATCH = 80  # pixels along each side of a patch
PIXEL = 4.0  # what one of them spans on a hand of 180 mm [mm]
MIDDLE = (PATCH - 1) / 2
MOST_POINTS = PATCH * PATCH // 2
_MARGIN = LANES  # how far past a patch its pixels' neighbours may be looked up
WIDE = PATCH + 2 * _MARGIN
_CLIFF = 2.6  # a surface steeper than this, in depth for each step across, is not measured well


@kernel
def surround(patch: Array, out: Array) -> None:
    """Copy a patch into the middle of `out` (WIDE²,), and continue its edges. No reading is far, and outside is NaN."""
    for v in range(PATCH):
        line = out[(v + _MARGIN) * WIDE :]
        for u in range(PATCH):
            z = patch[v, u]
            line[_MARGIN + u] = z if z > 0 else f32(1e6) if z == 0 else f32(np.nan)
        store(line, 0, line[_MARGIN])
        store(line, _MARGIN + PATCH, line[_MARGIN + PATCH - 1])
    for v in range(_MARGIN):
        for u in range(0, WIDE, LANES):
            store(out, v * WIDE + u, load(out, _MARGIN * WIDE + u))
            store(out, (WIDE - 1 - v) * WIDE + u, load(out, (WIDE - 1 - _MARGIN) * WIDE + u))


@helper
def pixel_of(points: Array, i: int, focal: float) -> int:
    """The pixel of `surround` that a point came from."""
    scale, middle = focal / points[2, i], f32(_MARGIN + MIDDLE + 0.5)
    return int(points[1, i] * scale + middle) * WIDE + int(points[0, i] * scale + middle)


@helper
def behind(around: Array, pixel: int, z: float, limit: float) -> float:
    """How much deeper than `z` a pixel of `surround` is, within ±limit. Outside the frame is no deeper."""
    deeper = around[np.uint64(pixel)] - z
    deeper = deeper if deeper == deeper else ZERO
    deeper = deeper if deeper < limit else limit
    return deeper if deeper > -limit else -limit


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
