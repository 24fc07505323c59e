"""The public form of a hand (27 pose numbers, side and shape), to and from the state vector."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.rotations import to_matrices, to_quaternions


def is_left(states: Array) -> Array:
    """Whether each state (..., STATE) is a left hand."""
    return np.linalg.det(state.axes_of(states)) < 0


def _sides(left: Array) -> Array:
    return np.where(left[..., None, None], state.MIRROR, np.float32(1))


def poses_of(states: Array) -> Array:
    """Poses (..., 27): wrist position [mm], quaternion (x, y, z, w), 20 angles [rad]."""
    quaternions = to_quaternions(state.axes_of(states) * _sides(is_left(states)))
    return np.concatenate([states[..., : state.AXES], quaternions, states[..., state.ANGLES : state.FOREARM]], axis=-1)


def states_of(poses: Array, left: Array | bool = False, shapes: Array = state.TYPICAL_SHAPE) -> Array:
    """States (..., STATE), each with a straight forearm, of poses (..., 27) with their sides and shapes (..., 4)."""
    poses = np.asarray(poses, np.float32)
    states = np.tile(state.neutral(1)[0], (*poses.shape[:-1], 1))
    states[..., : state.AXES] = poses[..., :3]
    state.axes_of(states)[...] = to_matrices(poses[..., 3:7]) * _sides(np.asarray(left))
    states[..., state.ANGLES : state.FOREARM] = poses[..., 7:]
    states[..., state.SHAPE :] = shapes
    return states


def forward_kinematics(pose: Array, is_left: Array | bool = False, shape: Array = state.TYPICAL_SHAPE) -> Array:
    """The joints (..., 21, 3) [mm] of poses (..., 27), with the sides and shapes that results carry."""
    return joints_of(states_of(pose, is_left, shape))
