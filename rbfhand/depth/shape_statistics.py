"""A few numbers that tell hands from other things in any rotation: how large, thin, ragged and attached an object is.

The initialiser gets these beside its maps, and the verdict goes by them too.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.cloud import WIDE, behind, pixel_of
from rbfhand.kernels.jit import HALF, ZERO, f32, kernel

_FAR = f32(1000)  # [mm]
_SHELLS, _SHELL = 5, 28.0  # around the centroid, and the thickness of each [mm]
_RIM = 135.0  # points this far from the middle of the view are on their way out of it [mm]
# Probes on either side of a point: how far along the axes and the diagonals [pixels], and how much
# deeper both must be for the point to be on a ridge, or nearer for it to be in a groove [mm].
_SPANS = np.array([(3, 2, 10), (6, 4, 20), (10, 7, 30), (16, 11, 40), (3, 2, -5), (7, 5, -8)], np.int64)
_AREA, _EDGE, _RELIEF = 0, _SHELLS, 2 * _SHELLS
STATISTICS = _RELIEF + len(_SPANS) + 9
_LEAVING, _CUT, _ROUGH, _LONG, _WIDE, _DEEP, _OFF_CENTRE, _EDGE_LEAN, _EXIT_LEAN = range(STATISTICS - 9, STATISTICS)


@kernel
def measure(around: Array, points: Array, count: int, focal: float, distance: float, out: Array) -> None:
    """Fill `out` (STATISTICS,), which starts as zeros, from a patch's `surround` and the object's points."""
    mx = my = mz = xx = xy = yy = zz = ex = ey = ez = lx = ly = lz = ZERO
    for i in range(count):
        mx, my, mz = mx + points[0, i], my + points[1, i], mz + points[2, i]
    n = f32(max(count, 1))
    mx, my, mz = mx / n, my / n, mz / n if count else distance
    for i in range(0, count, 2):
        depth = points[2, i]
        x, y, z = points[0, i] - mx, points[1, i] - my, depth - mz
        xx, xy, yy, zz = xx + x * x, xy + x * y, yy + y * y, zz + z * z
        pixel = pixel_of(points, i, focal)
        shell = min(int(np.sqrt(x * x + y * y + z * z) * f32(1 / _SHELL)), _SHELLS - 1)
        out[_AREA + shell] += 1
        edge = cut = False
        for step in (1, -1, WIDE, -WIDE):
            other = around[np.uint64(pixel + step)]
            edge, cut = edge | (other > depth + f32(14)), cut | np.isnan(other)
        out[_CUT] += cut
        out[_ROUGH] += (
            min(abs(behind(around, pixel - 1, depth, _FAR) + behind(around, pixel + 1, depth, _FAR)), f32(8)) / n
        )
        if edge:
            out[_EDGE + shell] += 1
            ex, ey, ez = ex + x, ey + y, ez + z
        if points[0, i] ** 2 + points[1, i] ** 2 + (depth - distance) ** 2 > _RIM**2:
            out[_LEAVING] += 1
            lx, ly, lz = lx + x, ly + y, lz + z
        for span in range(len(_SPANS)):
            straight, diagonal, level = _SPANS[span, 0], _SPANS[span, 1], depth + f32(_SPANS[span, 2])
            found = False
            for step in (straight, straight * WIDE, diagonal * (WIDE + 1), diagonal * (WIDE - 1)):
                a, b = around[np.uint64(pixel + step)], around[np.uint64(pixel - step)]
                found |= (a > level) & (b > level) if _SPANS[span, 2] > 0 else (a < level) & (b < level)
            out[_RELIEF + span] += found
    edges = f32(1)
    for shell in range(_SHELLS):
        edges += out[_EDGE + shell]
    split = np.sqrt((xx - yy) ** 2 * f32(0.25) + xy * xy)
    out[_LONG], out[_WIDE], out[_DEEP] = ((xx + yy) * HALF + split) / n, abs((xx + yy) * HALF - split) / n, zz / n
    out[_OFF_CENTRE] = mx * mx + my * my + (mz - distance) ** 2
    out[_EDGE_LEAN] = (ex * ex + ey * ey + ez * ez) / (edges * edges)
    out[_EXIT_LEAN] = (lx * lx + ly * ly + lz * lz) / (out[_LEAVING] + f32(2)) ** 2
    for i in range(STATISTICS):
        out[i] = np.sqrt(out[i])
