"""What all that is in one room has in common: the sensor's mounting, the temperatures, and the time."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.geometry.rotations import from_vectors, rolls
from rbfhand.synth.thermal.scenery import each


class Stage(NamedTuple):
    """Of N scenes."""

    lens: Lens
    times: Array  # (N, T) the instants that are drawn [s]
    rolls: Array  # (N,) of the sensor about its axis [rad]
    axes: Array  # (N, 3, 3) to the camera's frame from the room's, whose y points down and z away from the sensor
    overhead: Array  # (N,) whether the sensor looks down from the ceiling
    room: Array  # (N, 1, 1) the air's temperature [°C]
    skin: Array  # (N, 1, 1) and that of a warm face
    clear: Array  # (N,) the range within which there is nothing but hands and their owner [mm]

    def of(self, scenes: Array) -> Stage:
        return Stage(self.lens, *(values[scenes] for values in self[1:]))


def stages(times: Array, lens: Lens, rng: Generator) -> Stage:
    """Sensors on desks, walls and ceilings. Half are upright, and most others lie on a side or on their head."""
    n = len(times)
    roll = np.where(rng.random(n) < 0.7, rng.integers(4, size=n) * np.pi / 2, rng.uniform(-np.pi, np.pi, n))
    roll = roll * (rng.random(n) < 0.6) + rng.normal(0, 0.07, n)
    pitch = np.interp(rng.random(n), (0, 0.1, 0.6, 0.75, 0.8, 1), (-0.8, -0.25, 0.25, 0.8, 1.3, np.pi / 2))
    room = np.interp(each(rng, n, 0, 1), (0, 0.06, 0.85, 1), (10, 17, 27, 30.5)).astype(np.float32)
    skin = np.maximum(each(rng, n, 36, 30, 1.3) - 0.12 * (22 - room).clip(0), room + each(rng, n, 3.5, 5.5))
    axes = rolls(roll) @ from_vectors(pitch[:, None] * (1, 0, 0))
    return Stage(lens, times, roll, axes, pitch > 1, room, skin, np.zeros(n))


def in_view(points: Array, lens: Lens, margin: float = 0) -> Array:
    """Whether points (..., 3) lie in the frame, were it `margin` pixels larger on every side."""
    offsets = np.abs(lens.project(points) - (lens.cx, lens.cy)) - margin
    return (points[..., 2] > 0) & (offsets[..., 0] < lens.shape[1] / 2) & (offsets[..., 1] < lens.shape[0] / 2)


def between(rng: Generator, low: Array | float, high: Array | float, shape: int | tuple[int, ...]) -> Array:
    """Numbers whose logarithms are uniform."""
    return low * (high / low) ** rng.random(shape)


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
