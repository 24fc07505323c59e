"""Hypotheses: the hands that a search keeps apart at one place, as the rows of an array.

A row holds a state; the initialiser's score of the start that it came from; what its last fit cost; and three numbers
that are the sensor's own.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import ANGLES, AXES, STATE
from rbfhand.kernels.jit import ZERO, kernel

SCORE, COST, OWN = range(STATE, STATE + 3)
COLUMNS = OWN + 3


def hypotheses_of(states: Array, scores: Array | float = 0.0) -> Array:
    """(N, COLUMNS) of states (N, STATE)."""
    rows = np.zeros((len(states), COLUMNS), np.float32)
    rows[:, :STATE], rows[:, SCORE] = states, scores
    return rows


def lead_of(states: Array, costs: Array, rival: float, most: float) -> float:
    """The logarithm, up to `most`, of how many times more than the best state its best rival costs.

    A rival's joints are farther than `rival` [mm] from the best one's, on average.
    """
    return _least_lead(nodes_of(states), np.ascontiguousarray(costs), int(costs.argmin()), rival, most)


@kernel
def _least_lead(nodes: Array, costs: Array, best: int, rival: float, lead: float) -> float:
    for n in range(len(nodes)):
        apart = ZERO
        for joint in range(21):
            a, b = nodes[n, joint], nodes[best, joint]
            apart += np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
        if apart > 21 * rival:
            lead = min(lead, np.log(costs[n] / costs[best]))
    return lead


@kernel
def thin(hypotheses: Array, most: int, apart: float) -> int:
    """Move to the front those that are `apart` [degrees] from all earlier ones of their side. Returns how many."""
    kept, alike = 0, 1 + 2 * np.cos(np.radians(apart))
    for n in range(len(hypotheses)):
        row, distinct = hypotheses[n], kept < most
        for other in hypotheses[:kept]:
            trace = ZERO
            for i in range(AXES, ANGLES):
                trace += row[i] * other[i]
            distinct &= trace < alike  # against a mirror image it is 1 at most
        if distinct:
            for i in range(COLUMNS):
                hypotheses[kept, i] = row[i]
            kept += 1
    return kept
