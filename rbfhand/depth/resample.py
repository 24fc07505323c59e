"""Look at a depth frame through another pinhole camera. Nothing else touches the full frame.

The work therefore depends on the field of view and not on the resolution.
"""

import numpy as np

from rbfhand.arrays import Array, read_only
from rbfhand.geometry.camera import Camera
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, kernel
from rbfhand.kernels.simd import LANES, STEPS, if_less, load, store
from rbfhand.kernels.simd_pairs import store_whole

NEAREST, FARTHEST = 60.0, 16000.0  # outside this range a value is a mark for no reading [mm]
_FINE = 16  # depths are rounded to one part in so many of a millimetre, so that their unit makes no difference
OUTSIDE = -1.0  # a pixel that the frame does not cover; 0 is one with no reading


def resample(frame: Array, unit: float, camera: Camera, axes: Array, focal: float, shape: tuple[int, int]) -> Array:
    """The depths [mm] seen by a centred camera whose axes are the columns of `axes`. `unit` is the frame's [mm]."""
    out, work = np.empty(shape, np.float32), np.empty((3, shape[1] + LANES), np.float32)
    _resample(read_only(frame), float(unit), camera.intrinsics, axes, float(focal), work, out)
    return out


@kernel
def _resample(frame: Array, unit: float, intrinsics: Array, axes: Array, focal: float, work: Array, out: Array) -> None:
    (height, width), step = frame.shape, ONE / f32(focal)
    fx, fy, cx, cy = intrinsics[0], intrinsics[1], intrinsics[2] + HALF, intrinsics[3] + HALF
    reaches, rows, columns = work[0], work[1].view(np.int32), work[2].view(np.int32)
    for v in range(out.shape[0]):
        line, down = out[v], (f32(v) - f32(out.shape[0] - 1) * HALF) * step
        for u in range(0, len(line), LANES):
            across = (load(STEPS, 0) + (u - f32(len(line) - 1) * HALF)) * step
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
