"""Fitting a state to known joints."""

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import NODES
from rbfhand.hand.kinematics import SLOPES, articulate, joints_of
from rbfhand.hand.residuals import add_residual, complete, flush, new_sums
from rbfhand.hand.solver import clear, descend, new_normal
from rbfhand.hand.state import ANGLES, FOREARM, SHAPE, STEP, TO_STEP, neutral, scale_of, to_hand
from rbfhand.kernels.jit import ONE, ZERO, f32, kernel

_STEPS, _QUICK_STEPS = 30, 6
_BENT = np.array([0, 0, 0.3, 0.3, *[0, 0.6, 0.8, 0.5] * 4], np.float32)  # between straight and folded [rad]


def fitted_to(joints: Array, starts: Array, steps: int = _STEPS, reshape: bool = True) -> Array:
    """The states (N, STATE), reached from `starts` and of their sides, whose joints are nearest to `joints` [mm]."""
    states = np.array(starts, np.float32)
    work = zeros(NODES, 4), zeros(*SLOPES), new_sums(), new_normal()
    _fit(np.ascontiguousarray(joints, np.float32), states, steps, reshape, *work)
    return states


def states_near(joints: Array, sides: slice = slice(0, 2)) -> tuple[Array, Array]:
    """The typical hands (N, STATE) nearest to joints (N, 21, 3), and their mean distances from them [mm].

    `sides` picks from right and left.
    """
    tries = np.stack([_start(joints, left) for left in [False, True][sides]])
    for hands in tries:
        hands[:] = fitted_to(joints, hands, _QUICK_STEPS, reshape=False)
    misses = np.linalg.norm(joints_of(tries) - joints, axis=-1).mean(-1)
    return tries[misses.argmin(0), np.arange(len(joints))], misses.min(0)


def _start(joints: Array, left: bool) -> Array:
    states = neutral(len(joints))
    states[:, ANGLES:FOREARM] = _BENT
    _align(np.ascontiguousarray(joints, np.float32), f32(-1 if left else 1), states)
    return states


@kernel
def _align(joints: Array, side: float, states: Array) -> None:
    """Lay each state's palm on the joints' wrist and knuckles."""
    for n in range(len(states)):
        hand = joints[n]
        a, b, c = hand[9, 0] - hand[0, 0], hand[9, 1] - hand[0, 1] + f32(1e-3), hand[9, 2] - hand[0, 2]
        inverse = ONE / np.sqrt(a * a + b * b + c * c)
        a, b, c = a * inverse, b * inverse, c * inverse
        x, y, z = hand[5, 0] - hand[17, 0] + f32(1e-3), hand[5, 1] - hand[17, 1], hand[5, 2] - hand[17, 2]
        along = x * a + y * b + z * c
        x, y, z = x - along * a, y - along * b, z - along * c
        inverse = ONE / np.sqrt(x * x + y * y + z * z + f32(1e-12))
        x, y, z = x * inverse, y * inverse, z * inverse
        normal = (y * c - z * b) * side, (z * a - x * c) * side, (x * b - y * a) * side
        placed = hand[0, 0], hand[0, 1], hand[0, 2], x, a, normal[0], y, b, normal[1], z, c, normal[2]
        for k in range(ANGLES):
            states[n, k] = placed[k]


@kernel
def _fit(
    joints: Array, states: Array, steps: int, reshape: bool, nodes: Array, slopes: Array, sums: Array, normal: Array
) -> None:
    for n in range(len(states)):
        state = states[n]
        for step in range(steps):
            articulate(state, nodes, slopes)
            complete(nodes, slopes)
            clear(normal)
            for joint in range(21):
                goal = to_hand(state, joints[n, joint, 0], joints[n, joint, 1], joints[n, joint, 2])
                for axis in range(3):
                    growth = f32(axis == 0), f32(axis == 1), f32(axis == 2), ZERO
                    miss = (nodes[joint, axis] - goal[axis]) * scale_of(state)
                    add_residual(sums, slopes, scale_of(state), (joint, joint, ZERO), growth, miss, ONE)
            flush(sums, normal)
            for held in range(STEP if reshape else SHAPE - TO_STEP, STEP):
                normal[held, held] = f32(1e20)
            descend(normal, state, f32(30 if 5 * step < steps else 3))
