"""Fitting a state to known joints."""

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import NODES
from rbfhand.hand.kinematics import SLOPES, articulate
from rbfhand.hand.solver import add_residual, descend
from rbfhand.hand.state import STEP, scale_of, to_hand
from rbfhand.jit import ONE, ZERO, f32, kernel

_STEPS = 30


def fitted_to(joints: Array, starts: Array) -> Array:
    """The states (N, STATE), reached from `starts` and of their sides, whose joints are nearest to `joints` [mm]."""
    states = np.array(starts, np.float32)
    work = zeros(NODES, 4), zeros(NODES, SLOPES, 3), zeros(STEP + 2, STEP + 1)
    _fit(np.ascontiguousarray(joints, np.float32), states, *work)
    return states


@kernel
def _fit(joints: Array, states: Array, nodes: Array, slopes: Array, normal: Array) -> None:
    for n in range(len(states)):
        state = states[n]
        for step in range(_STEPS):
            articulate(state, nodes, slopes)
            normal[:] = ZERO
            for joint in range(21):
                goal = to_hand(state, joints[n, joint, 0], joints[n, joint, 1], joints[n, joint, 2])
                for axis in range(3):
                    direction = f32(axis == 0), f32(axis == 1), f32(axis == 2)
                    miss = (nodes[joint, axis] - goal[axis]) * scale_of(state)
                    add_residual(normal, state, nodes, slopes, joint, joint, ZERO, direction, ZERO, miss, ONE)
            descend(normal, state, f32(30 if step < 6 else 3))
