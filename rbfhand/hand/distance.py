"""Distances from the skin; and between articulations, as the mean of their joints' with position and rotation fixed."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import CAPSULES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.kernels.jit import ONE, ZERO, f32, helper, kernel

_NEUTRAL = state.neutral(1)
_COORDINATES = np.array([4 * joint + axis for joint in range(1, 21) if joint % 4 != 1 for axis in range(3)])


def landmarks_of(angles: Array) -> Array:
    """The coordinates (45, N) [mm] of the 15 joints that angles (N, 20) move, one column a hand."""
    states = _NEUTRAL.repeat(len(angles), 0)
    states[:, state.ANGLES : state.FOREARM] = angles
    return nodes_of(states).reshape(len(angles), -1).T.take(_COORDINATES, 0)


def articulation_distances(landmarks: Array, query: Array) -> Array:
    """The distance (N,) [mm] from each column of `landmarks` (45, N) to `query` (45,)."""
    out = np.empty(landmarks.shape[1], np.float32)
    _distances(landmarks, np.ascontiguousarray(query), out)
    return out


def nearest_articulations(landmarks: Array, angles: Array) -> Array:
    """For each row of `angles` (N, 20), the index of the nearest column of `landmarks`."""
    return np.array([articulation_distances(landmarks, query).argmin() for query in landmarks_of(angles).T])


@kernel
def _distances(landmarks: Array, query: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = ZERO
    for row in range(0, len(query), 3):
        x, y, z = query[row], query[row + 1], query[row + 2]
        for i in range(len(out)):
            dx, dy, dz = landmarks[row, i] - x, landmarks[row + 1, i] - y, landmarks[row + 2, i] - z
            out[i] += np.sqrt(dx * dx + dy * dy + dz * dz) * f32(1 / 21)


def skin_distances(hand: Array, points: Array) -> Array:
    """How far float32 points (N, 3) lie outside the skin of a state and its forearm (N,) [mm]; inside is negative."""
    out = np.empty(len(points), np.float32)
    _skin_distances(nodes_of(hand), np.ascontiguousarray(points), out)
    return out


@helper
def capsule_distance(nodes: Array, capsule: int, x: float, y: float, z: float) -> float:
    a, b = CAPSULES[capsule, 0], CAPSULES[capsule, 1]
    x, y, z = x - nodes[a, 0], y - nodes[a, 1], z - nodes[a, 2]
    dx, dy, dz = nodes[b, 0] - nodes[a, 0], nodes[b, 1] - nodes[a, 1], nodes[b, 2] - nodes[a, 2]
    t = min(max((x * dx + y * dy + z * dz) / (dx * dx + dy * dy + dz * dz + f32(1e-6)), ZERO), ONE)
    radius = nodes[a, 3] + t * (nodes[b, 3] - nodes[a, 3])
    return np.sqrt((x - t * dx) ** 2 + (y - t * dy) ** 2 + (z - t * dz) ** 2) - radius


@kernel
def _skin_distances(nodes: Array, points: Array, out: Array) -> None:
    for i in range(len(points)):
        out[i] = np.inf
        for capsule in range(len(CAPSULES)):
            out[i] = min(out[i], capsule_distance(nodes, capsule, points[i, 0], points[i, 1], points[i, 2]))
