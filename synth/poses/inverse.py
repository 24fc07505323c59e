"""Inverse kinematics: the angles at which our hand looks like another's 21 joints.

Only the directions of the other hand's bones count, so its size and proportions do not. A digit bends
in one plane, which gives its spread in closed form; then each bone in turn aims at its joint.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.anatomy import ANGLE_LIMITS, BASES, BONES, REST_AXES

PALM_JOINTS = [0, 1, 5, 9, 13, 17]
REST_PALM = np.concatenate([np.zeros((1, 3), np.float32), BASES[:5]])  # those joints in the hand's frame [mm]
_LENGTHS = BONES[:5]
_LOW, _HIGH = ANGLE_LIMITS.T.reshape(2, 5, 4)
_STEADY = 30.0  # keeps the spread near zero when a digit points along the axis that it spreads about [mm²]
_PALM_SLACK = 3.0  # palms differ this many times more between people and trackers than fitted digits do
_STRETCH = 3.0  # no bone is this many times longer or shorter than ours


def unit(vectors: Array) -> Array:
    """Vectors (..., 3) at length 1. Zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def bones_of(joints: Array) -> Array:
    """The vectors (..., 5, 3, 3) along each digit's three bones, of joints (..., 21, 3)."""
    return np.diff(joints[..., 1:, :].reshape(*joints.shape[:-2], 5, 4, 3), axis=-2)


def _palm_axes(palm: Array) -> Array:
    along = unit(palm[..., 2:, :].mean(-2) - palm[..., 0, :])
    out = unit(np.cross(palm[..., 2, :] - palm[..., 5, :], along))
    return np.stack([np.cross(along, out), along, out], axis=-1)


def to_hand(joints: Array, left: bool) -> Array:
    """Matrices (N, 3, 3) that take rows of `joints - wrist` (N, 21, 3) to our right hand's frame [mm].

    The fingertips are not used.
    """
    palm = joints[:, PALM_JOINTS] - joints[:, :1]
    size = np.linalg.norm(palm[:, 2:], axis=-1).sum(1)
    size += np.linalg.norm(bones_of(joints)[:, 1:, :2], axis=-1).sum((1, 2))
    scale = (np.linalg.norm(REST_PALM[2:], axis=-1).sum() + _LENGTHS[1:, :2].sum()) / np.maximum(size, 1e-20)
    ours = _palm_axes(REST_PALM) * np.array([1, 1, -1 if left else 1], np.float32)
    return _palm_axes(palm) @ ours.T * scale[:, None, None]


def fit_angles(joints: Array, left: bool) -> tuple[Array, Array]:
    """Angles (N, 20) [rad] within limits, and how badly they fit (N,) [mm], for joints (N, 21, 3) of one side."""
    local = (joints - joints[:, :1]) @ to_hand(joints, left)
    bones = bones_of(local) @ np.swapaxes(REST_AXES[:5], 1, 2)
    stretch = np.maximum(np.linalg.norm(bones, axis=-1) / _LENGTHS, 1e-6)
    side, along, inward = np.moveaxis(np.cumsum(bones / stretch[..., None], axis=2), -1, 0)

    angles = np.empty((len(joints), 5, 4), np.float32)
    spread = np.arctan2(2 * (side * along).sum(-1), (along**2 - side**2).sum(-1) + _STEADY) / 2
    angles[..., 0] = np.clip(spread, _LOW[:, 0], _HIGH[:, 0])
    cos, sin = np.cos(angles[..., :1]), np.sin(angles[..., :1])
    misses = ((side * cos - along * sin) ** 2).sum(-1)
    goals = along * cos + side * sin + 1j * inward  # in the plane of bending
    reached, heading = np.zeros_like(goals[..., 0]), np.ones_like(goals[..., 0])
    for bone in range(3):
        turn = np.angle((goals[..., bone] - reached) * heading.conj())
        turn = angles[..., bone + 1] = np.clip(turn, _LOW[:, bone + 1], _HIGH[:, bone + 1])
        heading = heading * (np.cos(turn) + 1j * np.sin(turn))
        reached = reached + _LENGTHS[:, bone] * heading
        misses += np.abs(goals[..., bone] - reached) ** 2

    palm = ((local[:, PALM_JOINTS[1:]] - REST_PALM[1:]) ** 2).sum(-1).mean(1) / _PALM_SLACK**2
    errors = np.sqrt(misses.mean(1) / 3 + palm)
    errors[np.abs(np.log(stretch)).max((1, 2)) > np.log(_STRETCH)] = np.inf
    return angles.reshape(-1, 20), errors
