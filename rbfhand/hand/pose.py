"""The public form of a hand (27 pose numbers, side and shape), to and from the state vector."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.kernels.jit import ONE, kernel


def _sides(left: Array) -> Array:
    return np.where(left[..., None, None], state.MIRROR, np.float32(1))


def poses_of(states: Array) -> Array:
    """Poses (..., 27): wrist position [mm], quaternion (x, y, z, w), 20 angles [rad]."""
    flat = np.ascontiguousarray(states, np.float32).reshape(-1, state.STATE)
    poses = np.empty((len(flat), 27), np.float32)
    _poses(flat, poses)
    return poses.reshape(*states.shape[:-1], 27)


@kernel
def _poses(states: Array, poses: Array) -> None:
    """Each row of the form is a multiple of the quaternion; the one with the largest diagonal is the most exact."""
    for n in range(len(states)):
        hand, pose = states[n], poses[n]
        a, b, c, d, e, f, g, h, i = hand[state.AXES : state.ANGLES]
        if state.side_of(hand) < 0:
            a, d, g = -a, -d, -g
        form = (
            (ONE + a - e - i, b + d, c + g, h - f),
            (b + d, ONE - a + e - i, f + h, c - g),
            (c + g, f + h, ONE - a - e + i, d - b),
            (h - f, c - g, d - b, ONE + a + e + i),
        )
        best = 0
        for k in range(1, 4):
            best = k if form[k][k] > form[best][best] else best
        x, y, z, w = form[best]
        scale = (-ONE if w < 0 else ONE) / np.sqrt(x * x + y * y + z * z + w * w)
        for k in range(27):
            pose[k] = hand[k] if k < 3 else scale * form[best][k - 3] if k < 7 else hand[state.ANGLES + k - 7]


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
