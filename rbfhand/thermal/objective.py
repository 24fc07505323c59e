"""The fit of hypotheses to a thermal image.

Each is held by one mode's prior, and near the specialists' answer. Its size stays as it is: one frame cannot tell a
large hand from a near one.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand import anatomy
from rbfhand.hand.anatomy import CENTRE, PROBES
from rbfhand.hand.solver import Prior, new_normal, start_with_hand
from rbfhand.hand.state import ANGLES, AXES, SIZE, STATE, STEP, TO_STEP, centre_of, turn_to_hand
from rbfhand.kernels.jit import HALF, ZERO, f32, fixed_kernel, helper
from rbfhand.search.fit import fitter
from rbfhand.search.hypotheses import COLUMNS, SCORE
from rbfhand.search.settings import Descent
from rbfhand.thermal.appearance import PARTS, Drawing, compare, render
from rbfhand.thermal.evidence import Evidence, EvidenceReader
from rbfhand.thermal.hypotheses import (
    ANSWER,
    IMAGE,
    MODE,
    POSE,
    RAISED,
    REPORT,
    STRAYED,
    STRETCH,
    UNSEEN,
    WARMTH,
    Answers,
    miscount,
)
from rbfhand.thermal.jacobian import Linearisation, add_image
from rbfhand.thermal.modes import Modes
from rbfhand.thermal.settings import DigitSettings, Regime, ThermalSettings
from rbfhand.thermal.visibility import count_digits


class _Work(NamedTuple):
    drawing: Drawing
    linearisation: Linearisation
    probes: Array
    normal: Array
    scratch: Array
    trial: Array
    report: Array


class _Terms(NamedTuple):
    """One regime's weights, and the settings that go with them."""

    prior: Prior
    precision: Array  # see `Modes`
    weights: Array  # of a report
    expected: Array  # see `compare`
    softness: float
    contact_weight: float
    digits: DigitSettings


class ThermalObjective:
    """After a fit, `drawing` shows its last hypothesis, and `report` is that one's."""

    def __init__(self, tables: Mapping[str, Array], settings: ThermalSettings, shape: tuple[int, int]) -> None:
        self.settings, self.read_evidence = settings, EvidenceReader(shape, settings.evidence)
        self.drawing, self.report, fit = Drawing.empty(shape), zeros(REPORT), settings.fit
        scratch = zeros(len(PROBES), 4), new_normal(), zeros(3, STEP), zeros(COLUMNS)
        self._work = _Work(self.drawing, Linearisation.empty(shape), *scratch, self.report)
        self.modes = {
            regime: Modes.of(tables, regime.trust, fit.shape_trust)
            for regime in (settings.far, settings.near, settings.crowded)
        }
        shared = np.array([fit.usual, fit.spreads], np.float32), fit.softness, fit.contact_weight, settings.digits
        self._terms = {
            regime: _Terms(modes.prior, modes.precision, np.array(regime.weights, np.float32), *shared)
            for regime, modes in self.modes.items()
        }

    def fit(self, evidence: Evidence, hypotheses: Array, answers: Answers, regime: Regime, steps: int) -> None:
        """Improve hypotheses in place, and note their costs."""
        _fit_thermal(hypotheses, steps, self.settings.fit.descent, evidence, answers, self._terms[regime], self._work)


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


@helper
def _evaluate(state: Array, steps_left: int, problem: tuple[Evidence, Answers, _Terms, _Work, int]) -> float:
    """The residuals' loss sharpens from step to step, so only the last has a cost."""
    evidence, answers, terms, work, steps = problem
    drawing, normal, report, prior, k = work.drawing, work.normal, work.report, terms.prior, int(state[MODE])
    mode = Prior(prior.means[k : k + 1], prior.precisions[k : k + 1], prior.floors[k : k + 1], 1.0, 0.0)
    for part in range(PARTS if steps_left == steps else 0):
        drawing.warmth[part] = terms.expected[0, part]
    state[SIZE] = anatomy.SIZE
    render(state, state[STRETCH], evidence, drawing)
    softness = f32(terms.softness * (1 << steps_left))
    report[IMAGE], report[WARMTH] = compare(evidence, drawing, softness, terms.expected, not steps_left)
    skin = drawing.nodes, drawing.slopes, work.probes
    report[POSE] = start_with_hand(normal, state, mode, skin, f32(terms.contact_weight))
    report[STRAYED] = _add_anchor(normal, state, answers.rows[int(state[ANSWER])], terms.precision, work.scratch)
    if steps_left:
        add_image(normal, state, evidence, drawing, work.linearisation)
        normal[SIZE - TO_STEP, SIZE - TO_STEP] = 1e12
        return f32(np.inf)
    report[UNSEEN], report[RAISED] = count_digits(evidence, drawing, terms.digits)
    cost = f32(miscount(answers, report[RAISED])) - state[SCORE]
    for i in range(REPORT):
        cost += terms.weights[i] * report[i]
    return cost


_fit = fitter(_evaluate)


@fixed_kernel
def _fit_thermal(
    rows: Array, steps: int, descent: Descent, evidence: Evidence, answers: Answers, terms: _Terms, work: _Work
) -> None:
    _fit(rows, steps, descent, work.normal, work.trial, (evidence, answers, terms, work, steps))
