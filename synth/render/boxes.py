"""Boxes (..., 5, 3): the middle, half the lengths, and three rows that are the edges' directions [mm]."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.kernels.jit import ONE, ZERO, f32, kernel
from rbfhand.synth.render.capsules import NEAR

_CORNERS = np.array(list(np.ndindex(2, 2, 2)), np.float32) * 2 - 1


def box(middle: Array, halves: Array | tuple[float, ...], axes: Array) -> Array:
    """One whose edges lie along the columns of `axes`."""
    return np.array([middle, halves, *axes.T], np.float32)


def draw_boxes(boxes: Array, camera: Camera, frame: Array) -> None:
    """Add boxes (N, 5, 3) to a float32 depth frame (H, W), in which 0 is empty."""
    corners = boxes[:, :1] + (_CORNERS * boxes[:, 1:2]) @ boxes[:, 2:]
    positions, size = camera.project(np.maximum(corners, (-np.inf, -np.inf, NEAR))), frame.shape[::-1]
    extents = np.c_[positions.min(1).clip(0, size), (positions.max(1) + 1).clip(0, size)].astype(np.int64)
    extents[corners[..., 2].min(1) < NEAR] = 0, 0, *size
    _draw(np.ascontiguousarray(boxes, np.float32), extents, camera.intrinsics, frame)


@kernel
def _draw(boxes: Array, extents: Array, intrinsics: Array, frame: Array) -> None:
    for n in range(len(boxes)):
        solid, (left, top, right, bottom) = boxes[n], extents[n]
        for v in range(top, bottom):
            y, line = (f32(v) - intrinsics[3]) / intrinsics[1], frame[v, left:right]
            for u in range(len(line)):
                x, enters, leaves = (f32(np.int32(u + left)) - intrinsics[2]) / intrinsics[0], ZERO, f32(1e9)
                for k in range(3):
                    a, b, c = solid[2 + k, 0], solid[2 + k, 1], solid[2 + k, 2]
                    inverse = ONE / (a * x + b * y + c + f32(1e-9))
                    middle = (a * solid[0, 0] + b * solid[0, 1] + c * solid[0, 2]) * inverse
                    half = solid[1, k] * abs(inverse)
                    enters, leaves = max(enters, middle - half), min(leaves, middle + half)
                hit = enters if (enters < leaves) & (enters > f32(NEAR)) else f32(1e9)
                nearest = min(hit, line[u] + f32(1e9) * (line[u] == 0))
                line[u] = nearest * (nearest < f32(1e9))
