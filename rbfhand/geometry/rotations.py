"""Rotations as quaternions (x, y, z, w) and as matrices.

SciPy's `Rotation` does the same, but importing it takes a quarter of the time that a whole command may.
"""

import math

import numpy as np

from rbfhand.arrays import Array


def _basis() -> Array:
    """B (4, 4, 3, 3), symmetric in its first two axes, such that the matrix of q is the sum of B[a, b] q[a] q[b]."""
    eye, basis = np.eye(3), np.zeros((4, 4, 3, 3))
    outer = np.einsum("ai,bj->abij", eye, eye)
    basis[:3, :3] = outer + outer.transpose(1, 0, 2, 3) - np.einsum("ab,ij->abij", eye, eye)
    basis[3, :3] = basis[:3, 3] = np.cross(eye[None], eye[:, None])
    basis[3, 3] = eye
    return basis.astype(np.float32)


_BASIS = _basis().reshape(16, 9)


def to_matrices(quaternions: Array) -> Array:
    """Rotation matrices (..., 3, 3) of quaternions (..., 4) of any length."""
    unit = quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True)
    outer = (unit[..., :, None] * unit[..., None, :]).reshape(*unit.shape[:-1], 16)
    return (outer @ _BASIS).reshape(*unit.shape[:-1], 3, 3)


def to_quaternions(matrices: Array) -> Array:
    """Unit quaternions (..., 4), with w >= 0, of the rotations nearest to matrices (..., 3, 3)."""
    batch = matrices.shape[:-2]
    form = (matrices.reshape(*batch, 9) @ _BASIS.T).reshape(*batch, 4, 4)
    quaternions = np.linalg.eigh(form)[1][..., -1]
    return np.where(quaternions[..., 3:] < 0, -quaternions, quaternions)


def from_vectors(vectors: Array) -> Array:
    """Rotation matrices (..., 3, 3) of rotation vectors (..., 3) [rad]."""
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    return to_matrices(np.concatenate([vectors / 2 * np.sinc(half / np.pi), np.cos(half)], axis=-1))


def rolls(angles: Array) -> Array:
    """Rotations (N, 3, 3) about the line of sight."""
    return from_vectors(angles[:, None] * (0, 0, 1)).astype(np.float32)


def upright(sights: Array) -> Array:
    """For lines of sight (N, 3) in the hand's frame, the rotations (N, 3, 3) that show its fingers along y."""
    across: Array = np.cross((0, 1, 0), sights)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(sights, across), sights], axis=1).astype(np.float32)


def axes_towards(point: Array) -> tuple[Array, float]:
    """The smallest rotation (3, 3) that turns the z axis to a point in front of the camera, and its distance."""
    x, y, z = point.tolist()
    distance = math.hypot(x, y, z)
    x, y, z = x / distance, y / distance, z / distance
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]], np.float32), distance


def towards(points: Array) -> Array:
    """The rotations of `axes_towards` for many points (..., 3)."""
    middle = points / np.linalg.norm(points, axis=-1, keepdims=True) + (0, 0, 1)
    return (np.eye(3) - middle[..., :, None] * middle[..., None, :] / middle[..., 2:, None]) * (1, 1, -1)


def quaternion_distance(first: Array, second: Array) -> Array:
    """The paper's equation 1 with its sign corrected, since q and -q are one rotation: 1 - |q1·q2|."""
    return 1 - np.abs((first * second).sum(-1))
