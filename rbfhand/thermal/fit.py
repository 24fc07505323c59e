"""Fitting hands to a thermal image by Gauss-Newton steps.

Each is held by one sign's prior, and near the networks' answer. Its size stays as it is: one frame cannot tell a
large hand from a near one.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import CENTRE, PROBES
from rbfhand.hand.solver import Prior, add_contacts, descend, new_normal, place_probes, start_with_prior
from rbfhand.hand.state import ANGLES, AXES, SIZE, STATE, STEP, TO_STEP, centre_of, turn_to_hand
from rbfhand.jit import HALF, ZERO, f32, helper, kernel
from rbfhand.thermal.appearance import PARTS, USUAL, Drawing, compare, render
from rbfhand.thermal.evidence import Evidence
from rbfhand.thermal.hypotheses import (
    ANSWER,
    IMAGE,
    POSE,
    RAISED,
    REPORT,
    SIGN,
    STRAYED,
    STRETCH,
    UNSEEN,
    WARMTH,
    Guesses,
    settle,
)
from rbfhand.thermal.jacobian import Linearisation, add_image
from rbfhand.thermal.signs import Signs
from rbfhand.thermal.visibility import count_digits

_SOFTNESS = 4  # in the last step; it doubles for each before, so that large misses pull at first
_DAMPING, _CONTACT_WEIGHT = 0.002, 0.1


class Work(NamedTuple):
    drawing: Drawing
    linearisation: Linearisation
    probes: Array
    normal: Array
    scratch: Array


class Fitter:
    def __init__(self) -> None:
        self.drawing = Drawing.empty()
        scratch = zeros(len(PROBES), 4), new_normal(), zeros(3, STEP)
        self._work = Work(self.drawing, Linearisation.empty(), *scratch)

    def polish(
        self, evidence: Evidence, tried: Array, guesses: Guesses, signs: Signs, weights: Array, steps: int
    ) -> Array:
        """Move the hypotheses' hands, and cost them by `weights` on their reports. Returns the last one's report.

        `drawing` then shows that one.
        """
        report = np.empty(REPORT, np.float32)
        _polish(tried, guesses, signs.precision, signs.prior, weights, evidence, steps, self._work, report)
        return report


@helper
def _add_anchor(normal: Array, state: Array, anchor: Array, precision: Array, scratch: Array) -> float:
    """Hold a state near another. The precision's entry for size stands for the logarithm of how much nearer it is."""
    apart, pulls, nearer, size = scratch[0], scratch[1], scratch[2], SIZE - TO_STEP
    for k in range(3):
        i, j, turn = AXES + (k + 1) % 3, AXES + (k + 2) % 3, ZERO
        for row in (0, 3, 6):
            turn += anchor[j + row] * state[i + row] - anchor[i + row] * state[j + row]
        apart[k], apart[3 + k] = ZERO, HALF * turn
    for i in range(ANGLES, STATE):
        apart[i - TO_STEP] = state[i] - anchor[i]
    x, y, z = centre_of(state)
    a, b, c = centre_of(anchor)
    squared = x * x + y * y + z * z
    apart[size] = HALF * np.log((a * a + b * b + c * c) / squared)
    x, y, z = turn_to_hand(state, -x / squared, -y / squared, -z / squared)
    nearer[0], nearer[1], nearer[2] = x, y, z
    nearer[3], nearer[4], nearer[5] = CENTRE[1] * z - CENTRE[2] * y, CENTRE[2] * x, -CENTRE[1] * x
    cost = ZERO
    for i in range(STEP):
        pull = ZERO
        for j in range(len(precision)):
            pull += precision[i, j] * apart[j]
            normal[i, j] += precision[i, j]
        pulls[i], cost = pull, cost + HALF * pull * apart[i]
        normal[STEP, i] += pull
    for j in range(6):
        normal[STEP, j] += nearer[j] * pulls[size]
        for i in range(STEP):
            normal[i, j] += precision[i, size] * nearer[j]
        for i in range(6):
            normal[i, j] += nearer[i] * (precision[size, j] + precision[size, size] * nearer[j])
    return cost


@kernel
def _polish(
    tried: Array,
    guesses: Guesses,
    precision: Array,
    prior: Prior,
    weights: Array,
    evidence: Evidence,
    steps: int,
    work: Work,
    report: Array,
) -> None:
    drawing, normal = work.drawing, work.normal
    for n in range(len(tried)):
        state, k, size = tried[n], int(tried[n, SIGN]), tried[n, SIZE]
        sign = Prior(prior.means[k : k + 1], prior.precisions[k : k + 1], prior.floors[k : k + 1], 1.0, 0.0)
        for part in range(PARTS):
            drawing.warmth[part] = USUAL[part]
        for left in range(steps, -1, -1):
            render(state, state[STRETCH], evidence, drawing)
            report[IMAGE], report[WARMTH] = compare(evidence, drawing, f32(_SOFTNESS << left))
            place_probes(drawing.nodes, work.probes, 0)
            report[POSE] = start_with_prior(normal, state, sign)
            report[POSE] += add_contacts(
                normal, state, drawing.nodes, drawing.slopes, work.probes, f32(_CONTACT_WEIGHT)
            )
            report[STRAYED] = _add_anchor(normal, state, guesses.answers[int(state[ANSWER])], precision, work.scratch)
            if left:
                add_image(normal, state, evidence, drawing, work.linearisation)
                normal[SIZE - TO_STEP, SIZE - TO_STEP] = 1e12
                descend(normal, state, f32(_DAMPING))
                state[SIZE] = size
        report[UNSEEN], report[RAISED] = count_digits(evidence, drawing)
        settle(state, report, weights, guesses)
