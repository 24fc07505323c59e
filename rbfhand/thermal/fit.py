"""Fitting hands to a thermal image by Gauss-Newton steps.

Each is held by one sign's prior, and near the networks' answer. Its size stays as it is: one frame cannot tell a
large hand from a near one.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import CENTRE, PROBES
from rbfhand.hand.solver import Prior, add_contacts, descend, place_probes, start_with_prior
from rbfhand.hand.state import ANGLES, AXES, SIZE, STATE, STEP, TO_STEP, to_camera, turn_to_hand
from rbfhand.jit import HALF, ZERO, f32, helper, kernel
from rbfhand.thermal.appearance import PARTS, USUAL, Drawing, compare, render
from rbfhand.thermal.evidence import Evidence
from rbfhand.thermal.jacobian import Linearisation, add_image
from rbfhand.thermal.signs import Signs
from rbfhand.thermal.visibility import count_digits

# What a fit reports. Costs: of the image, of unusual temperatures, of an unusual pose, and of leaving the networks'
# answer. Then counts: the raised digits that do not show, and all raised digits.
IMAGE, WARMTH, POSE, STRAYED, UNSEEN, RAISED, REPORT = range(7)
_SOFTNESS = 4  # in the last step; it doubles for each before, so that large misses pull at first
_DAMPING, _CONTACT_WEIGHT = 0.002, 0.1


class Hypotheses(NamedTuple):
    answers: Array  # (F, STATE) the networks', one for each face that is tried
    hands: Array  # (N, STATE)
    faces: Array  # (N,) which answer each belongs to
    signs: Array  # (N,) the sign that it makes
    stretches: Array  # (N,) see `render`

    def only(self, kept: Array) -> "Hypotheses":
        return Hypotheses(self.answers, *(column[kept] for column in self[1:]))


class Work(NamedTuple):
    drawing: Drawing
    linearisation: Linearisation
    probes: Array
    normal: Array
    scratch: Array


class Fitter:
    def __init__(self) -> None:
        self.drawing = Drawing.empty()
        scratch = zeros(len(PROBES), 4), zeros(STEP + 2, STEP + 1), zeros(3, STEP)
        self._work = Work(self.drawing, Linearisation.empty(), *scratch)

    def polish(self, evidence: Evidence, tried: Hypotheses, signs: Signs, steps: int) -> Array:
        """Move the hypotheses' hands. Returns a report (N, REPORT) on each.

        `drawing` then shows the last of them.
        """
        reports = np.empty((len(tried.hands), REPORT), np.float32)
        _polish(tried, signs.precision, evidence, signs.prior, steps, self._work, reports)
        return reports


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
    x, y, z = to_camera(state, CENTRE[0], CENTRE[1], CENTRE[2])
    a, b, c = to_camera(anchor, CENTRE[0], CENTRE[1], CENTRE[2])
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
    tried: Hypotheses,
    precision: Array,
    evidence: Evidence,
    prior: Prior,
    steps: int,
    work: Work,
    reports: Array,
) -> None:
    drawing, normal = work.drawing, work.normal
    for n in range(len(reports)):
        state, report, k, size = tried.hands[n], reports[n], tried.signs[n], tried.hands[n, SIZE]
        sign = Prior(prior.means[k : k + 1], prior.precisions[k : k + 1], prior.floors[k : k + 1])
        for part in range(PARTS):
            drawing.warmth[part] = USUAL[part]
        for left in range(steps, -1, -1):
            render(state, tried.stretches[n], evidence, drawing)
            report[IMAGE], report[WARMTH] = compare(evidence, drawing, f32(_SOFTNESS << left))
            place_probes(drawing.nodes, work.probes)
            report[POSE] = start_with_prior(normal, state, sign)
            report[POSE] += add_contacts(
                normal, state, drawing.nodes, drawing.slopes, work.probes, f32(_CONTACT_WEIGHT)
            )
            report[STRAYED] = _add_anchor(normal, state, tried.answers[tried.faces[n]], precision, work.scratch)
            if left:
                add_image(normal, state, evidence, drawing, work.linearisation)
                normal[SIZE - TO_STEP, SIZE - TO_STEP] = 1e12
                descend(normal, state, f32(_DAMPING))
                state[SIZE] = size
        report[UNSEEN], report[RAISED] = count_digits(evidence, drawing)
