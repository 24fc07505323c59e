"""The renderer interface, and the numba renderer that needs no OpenGL."""

from typing import Protocol

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.hand.anatomy import CAPSULES, HAND_CAPSULES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import GIRTH
from rbfhand.kernels.jit import ONE, ZERO, f32, helper, kernel

NEAR = 20.0  # nothing closer to the camera is drawn [mm]
_LANES = 16  # pixels are drawn in runs of this many, which the compiler turns into vector instructions


class Renderer(Protocol):
    """Draws hands. It can be pickled, so that workers can use it."""

    @property
    def identity(self) -> str:
        """Text that differs between any two renderers that draw differently."""

    def render(self, states: Array, camera: Camera, shape: tuple[int, int]) -> Array:
        """Depth frames (N, height, width), float32 [mm], of states (N, STATE); 0 where there is nothing."""


class CapsuleRenderer:
    """Casts one ray a pixel at the hand's capsules, exactly."""

    identity = "capsules"

    def render(self, states: Array, camera: Camera, shape: tuple[int, int]) -> Array:
        return render_capsules(capsules_of(states), camera, shape)


def capsules_of(states: Array, shifts: Array | float = 0) -> Array:
    """(N, capsules, 2, 4), with `shifts` [mm] added to the nodes. A girth of 0 leaves the forearm out."""
    capsules = (nodes_of(states) + shifts)[:, CAPSULES]
    capsules[states[:, GIRTH] == 0, HAND_CAPSULES:, :, 3] = 0
    return capsules


def render_capsules(capsules: Array, camera: Camera, shape: tuple[int, int]) -> Array:
    """Depth frames of N scenes of capsules (N, C, 2, 4): two spheres each. Radius 0 leaves one out."""
    columns = (np.arange(shape[1] + _LANES, dtype=np.float32) - f32(camera.cx)) / f32(camera.fx)
    frames = np.empty((len(capsules), *shape), np.float32)
    canvas = np.empty((shape[0], len(columns)), np.float32)
    _render(np.ascontiguousarray(capsules, np.float32), camera.intrinsics, columns, canvas, frames)
    return frames


@kernel
def _render(capsules: Array, intrinsics: Array, columns: Array, canvas: Array, frames: Array) -> None:
    height, width = frames.shape[1:]
    for i in range(len(frames)):
        for v in range(height):
            for u in range(canvas.shape[1]):
                canvas[v, u] = np.inf
        for capsule in capsules[i]:
            if capsule[0, 3] > 0:
                left, right = _extent(capsule, 0, intrinsics[0], intrinsics[2], width)
                top, bottom = _extent(capsule, 1, intrinsics[1], intrinsics[3], height)
                right = left + (right - left + _LANES - 1) // _LANES * _LANES
                _draw(capsule, intrinsics, columns, canvas, left, right, top, bottom)
        for v in range(height):
            for u in range(width):
                frames[i, v, u] = canvas[v, u] if canvas[v, u] < np.inf else ZERO


@helper
def _extent(capsule: Array, axis: int, focal: float, centre: float, size: int) -> tuple[int, int]:
    """The range of pixels along one image axis that a capsule can cover."""
    low, high = np.inf, -np.inf
    for end in range(2):
        across, z, radius = capsule[end, axis], capsule[end, 2], capsule[end, 3]
        if z - radius < NEAR:
            return 0, size
        reach = radius * np.sqrt(across * across + z * z - radius * radius)
        low = min(low, (across * z - reach) / (z * z - radius * radius) * focal + centre)
        high = max(high, (across * z + reach) / (z * z - radius * radius) * focal + centre)
    return min(max(int(np.ceil(low)), 0), size), min(max(int(np.floor(high)) + 1, 0), size)


@helper
def _draw(
    capsule: Array, intrinsics: Array, columns: Array, canvas: Array, left: int, right: int, top: int, bottom: int
) -> None:
    """A capsule is a sphere swept by t from 0 to 1. Find the t whose sphere the ray enters first.

    The squared half-chord of the ray in that sphere is c + 2bt - at², so the entry has a closed-form minimum.
    """
    x, y, z, radius = capsule[0, 0], capsule[0, 1], capsule[0, 2], capsule[0, 3]
    dx, dy, dz, dr = capsule[1, 0] - x, capsule[1, 1] - y, capsule[1, 2] - z, capsule[1, 3] - radius
    side = max(dx * dx + dy * dy + dz * dz - dr * dr, f32(1e-6))
    for v in range(top, bottom):
        row = (f32(v) - intrinsics[3]) / intrinsics[1]
        for offset in range(right - left):
            u = np.uint64(left + offset)
            rz = ONE / np.sqrt(columns[u] * columns[u] + row * row + ONE)
            rx, ry = columns[u] * rz, row * rz
            start, climb = rx * x + ry * y + rz * z, rx * dx + ry * dy + rz * dz
            px, py, pz = x - start * rx, y - start * ry, z - start * rz
            a = side - climb * climb
            b = radius * dr - (px * dx + py * dy + pz * dz)
            c = radius * radius - (px * px + py * py + pz * pz)
            t = (b - climb * np.sqrt(max(b * b + a * c, ZERO) / side)) / a
            t = min(t, ONE) if t > 0 else ZERO
            chord = c + t * (b + b - a * t)
            depth = (start + t * climb - np.sqrt(max(chord, ZERO))) * rz
            canvas[v, u] = min(canvas[v, u], depth if (chord > 0) & (depth > f32(NEAR)) else f32(np.inf))
