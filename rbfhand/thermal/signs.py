"""The signs that a hand may be making, kept apart as hypotheses.

A network answers with the mean of all that could explain a frame, so a finger that may be raised or folded comes
out half bent. Each Gaussian of the bank's prior is one sign; joined with the answer, it gives a definite pose.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.hand.digits import raised_digits
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.solver import Prior
from rbfhand.hand.state import ANGLES, FOREARM, STEP, TO_STEP, rescale, step_middle
from rbfhand.jit import HALF, ZERO, f32, helper
from rbfhand.simd import LANES, STEPS, if_less, load, spread, total

_SHAPE_TRUST = 0.3  # the networks' answer holds the shape too
_JOINTS = slice(ANGLES - TO_STEP, FOREARM - TO_STEP)  # their angles in a step


class Signs(NamedTuple):
    prior: Prior
    precision: Array  # (STEP, STEP) of the networks' answers
    joined: Array  # (signs, 20, 20) that of the angles between an answer and a sign
    gains: Array  # (signs, 20, STEP) the step that those angles call for
    raised: Array  # (signs,) how many digits each raises

    @classmethod
    def of(cls, tables: Mapping[str, Array], trust: float) -> "Signs":
        """`trust` is what the networks' answers count, beside their precision on simulated frames."""
        precision = tables["look_precision"] * f32(trust)
        errors = np.pad(np.linalg.inv(precision[3:, 3:]), (3, 0))
        means, precisions, floors = (table.copy() for table in Prior.of(tables)[:3])
        precisions[:, -4:, -4:] *= _SHAPE_TRUST
        spreads = np.linalg.inv(precisions[:, :20, :20])
        joined = np.linalg.inv(spreads + errors[_JOINTS, _JOINTS])
        floors -= (np.linalg.slogdet(spreads)[1] + np.linalg.slogdet(joined)[1]) / 2
        hands = state.neutral(len(floors))
        hands[:, ANGLES:FOREARM] = means[:, :20]
        prior, raised = Prior(means, precisions, floors - floors.min()), raised_digits(joints_of(hands)).sum(1)
        return cls(prior, precision, joined, joined @ errors[_JOINTS], raised)


@helper
def mismatch(signs: Signs, guess: Array, sign: int, apart: Array) -> float:
    """How badly a sign goes with one of the networks' answers. `apart` is room to work in."""
    low = high = spread(0)
    for i in range(20):
        apart[i], at = signs.prior.means[sign, i] - guess[ANGLES + i], (20 * sign + i) * 20
        low, high = low + apart[i] * load(signs.joined, at), high + apart[i] * load(signs.joined, at + 20 - LANES)
    pulls = if_less(load(STEPS, 0), 20 - LANES, low * load(apart, 0), 0) + high * load(apart, 20 - LANES)
    return HALF * total(pulls) + signs.prior.floors[sign]


@helper
def make(signs: Signs, guess: Array, sign: int, step: Array) -> None:
    """Turn an answer into the likeliest state of a hand that makes a sign. `step` is room to work in."""
    step[:STEP] = ZERO
    for j in range(20):
        apart = signs.prior.means[sign, j] - guess[ANGLES + j]
        for i in range(STEP):
            step[i] += signs.gains[sign, j, i] * apart
    step_middle(guess, step)
    rescale(guess, SIZE)
