"""Look at a depth frame through another pinhole camera. Nothing else touches the full frame.

The work therefore depends on the field of view and not on the resolution.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.jit import HALF, ZERO, f32, kernel

NEAREST, FARTHEST = 60.0, 16000.0  # outside this range a value is a mark for no reading [mm]
OUTSIDE = -1.0  # a pixel that the frame does not cover; 0 is one with no reading


def resample(frame: Array, unit: float, camera: Camera, axes: Array, focal: float, shape: tuple[int, int]) -> Array:
    """The depths [mm] seen by a centred camera whose axes are the columns of `axes`. `unit` is the frame's [mm]."""
    out, frame = np.empty(shape, np.float32), frame.view()
    frame.flags.writeable = False  # or mapped files would have the kernel compiled a second time
    _resample(frame, f32(unit), camera.intrinsics, axes, f32(focal), np.empty(shape[1], np.int32), out)
    return out


@kernel
def _resample(
    frame: Array, unit: float, intrinsics: Array, axes: Array, focal: float, index: Array, out: Array
) -> None:
    height, width = frame.shape
    pixels = frame.reshape(frame.size)
    fx, fy, cx, cy = intrinsics[0], intrinsics[1], intrinsics[2] + HALF, intrinsics[3] + HALF
    dx, dy, dz = axes[0, 0] / focal, axes[1, 0] / focal, axes[2, 0] / focal
    for v in range(out.shape[0]):
        left, down = -f32(out.shape[1] - 1) * HALF / focal, (f32(v) - f32(out.shape[0] - 1) * HALF) / focal
        x = axes[0, 0] * left + axes[0, 1] * down + axes[0, 2]
        y = axes[1, 0] * left + axes[1, 1] * down + axes[1, 2]
        z = axes[2, 0] * left + axes[2, 1] * down + axes[2, 2]
        line = out[v]
        for u in range(len(line)):
            at = f32(np.int32(u))
            reach = f32(1) / (z + at * dz)
            column, row = (x + at * dx) * reach * fx + cx, (y + at * dy) * reach * fy + cy
            inside = (reach > 0) & (column >= 0) & (column < f32(width)) & (row >= 0) & (row < f32(height))
            index[u] = np.int32(row) * np.int32(width) + np.int32(column) if inside else -1
            line[u] = reach
        for u in range(len(line)):
            if index[u] < 0:
                line[u] = OUTSIDE
            else:
                depth = f32(pixels[np.uint64(index[u])]) * unit
                line[u] = depth * line[u] if (depth > f32(NEAREST)) & (depth < f32(FARTHEST)) else ZERO
