"""Look at a depth frame through another pinhole camera. Nothing else touches the full frame.

The work therefore depends on the field of view and not on the resolution.
"""

from functools import lru_cache

import numpy as np

from rbfhand.arrays import Array, read_only
from rbfhand.geometry.camera import Camera
from rbfhand.kernels.jit import HALF, ZERO, f32, kernel
from rbfhand.kernels.simd import LANES, if_less, load, store
from rbfhand.kernels.simd_pairs import store_whole

NEAREST, FARTHEST = 60.0, 16000.0  # outside this range a value is a mark for no reading [mm]
_FINE = 16  # depths are rounded to one part in so many of a millimetre, so that their unit makes no difference
OUTSIDE = -1.0  # a pixel that the frame does not cover; 0 is one with no reading


def resample(frame: Array, unit: float, camera: Camera, axes: Array, focal: float, shape: tuple[int, int]) -> Array:
    """The depths [mm] seen by a centred camera whose axes are the columns of `axes`. `unit` is the frame's [mm]."""
    step = f32(1 / focal)
    return resample_at(frame, unit, camera, axes, _centred(shape[0]) * step, _centred(shape[1]) * step)


def resample_at(frame: Array, unit: float, camera: Camera, axes: Array, downs: Array, acrosses: Array) -> Array:
    """The same for rows and columns at these tangents of their angles from the axis."""
    out, work = np.empty((len(downs), len(acrosses)), np.float32), np.zeros((4, len(acrosses) + LANES), np.float32)
    work[3, : len(acrosses)] = acrosses
    _resample(read_only(frame), float(unit), camera.intrinsics, axes, downs, work, out)
    return out


@lru_cache(16)
def _centred(count: int) -> Array:
    return np.arange(count, dtype=np.float32) - f32((count - 1) / 2)


@kernel
def _resample(frame: Array, unit: float, intrinsics: Array, axes: Array, downs: Array, work: Array, out: Array) -> None:
    height, width = frame.shape
    fx, fy, cx, cy = intrinsics[0], intrinsics[1], intrinsics[2] + HALF, intrinsics[3] + HALF
    reaches, rows, columns = work[0], work[1].view(np.int32), work[2].view(np.int32)
    for v in range(out.shape[0]):
        line, down = out[v], downs[v]
        for u in range(0, len(line), LANES):
            across = load(work[3], u)
            reach = 1 / (axes[2, 0] * across + (axes[2, 1] * down + axes[2, 2]))
            column = (axes[0, 0] * across + (axes[0, 1] * down + axes[0, 2])) * reach * fx + cx
            row = (axes[1, 0] * across + (axes[1, 1] * down + axes[1, 2])) * reach * fy + cy
            margin = min(min(min(column + 1e-6, width - column), min(row + 1e-6, height - row)), reach)
            store(reaches, u, if_less(0, margin, reach, -1))
            store_whole(rows, u, if_less(0, margin, row, 0))
            store_whole(columns, u, if_less(0, margin, column, 0))
        for u in range(len(line)):
            line[u] = frame[np.uint32(rows[u]), np.uint32(columns[u])]
        for u in range(len(line)):
            depth = np.rint(line[u] * f32(unit * _FINE)) * f32(1 / _FINE)
            depth = depth * reaches[u] if (depth > f32(NEAREST)) & (depth < f32(FARTHEST)) else ZERO
            line[u] = depth if reaches[u] > 0 else f32(OUTSIDE)
