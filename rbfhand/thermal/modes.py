"""The prior's modes: its Gaussians, each a way to hold the fingers, kept apart as hypotheses.

A network answers with the mean of all that could explain a frame, so a finger that may be raised or folded comes
out half bent. Joined with one mode, the answer gives a definite pose.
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
from rbfhand.kernels.jit import HALF, ZERO, f32, helper
from rbfhand.kernels.simd import LANES, STEPS, if_less, load, spread, total

_JOINTS = slice(ANGLES - TO_STEP, FOREARM - TO_STEP)  # their angles in a step


class Modes(NamedTuple):
    prior: Prior
    precision: Array  # (STEP, STEP) of the networks' answers
    joined: Array  # (modes, 20, 20) that of the angles between an answer and a mode
    gains: Array  # (modes, 20, STEP) the step that those angles call for
    raised: Array  # (modes,) how many digits each raises

    @classmethod
    def of(cls, tables: Mapping[str, Array], trust: float, shape_trust: float) -> Modes:
        """`trust` is what the networks' answers count, beside their precision on simulated frames."""
        precision = tables["specialist_precision"] * f32(trust)
        errors = np.pad(np.linalg.inv(precision[3:, 3:]), (3, 0))
        means, precisions, floors = (table.copy() for table in Prior.of(tables)[:3])
        precisions[:, -4:, -4:] *= shape_trust
        spreads = np.linalg.inv(precisions[:, :20, :20])
        joined = np.linalg.inv(spreads + errors[_JOINTS, _JOINTS])
        floors -= (np.linalg.slogdet(spreads)[1] + np.linalg.slogdet(joined)[1]) / 2
        hands = state.neutral(len(floors))
        hands[:, ANGLES:FOREARM] = means[:, :20]
        prior, raised = Prior(means, precisions, floors - floors.min()), raised_digits(joints_of(hands)).sum(1)
        return cls(prior, precision, joined, joined @ errors[_JOINTS], raised)


@helper
def mismatch(modes: Modes, guess: Array, mode: int, apart: Array) -> float:
    """How badly a mode goes with one of the networks' answers. `apart` is room to work in."""
    low = high = spread(0)
    for i in range(20):
        apart[i], at = modes.prior.means[mode, i] - guess[ANGLES + i], (20 * mode + i) * 20
        low, high = low + apart[i] * load(modes.joined, at), high + apart[i] * load(modes.joined, at + 20 - LANES)
    pulls = if_less(load(STEPS, 0), 20 - LANES, low * load(apart, 0), 0) + high * load(apart, 20 - LANES)
    return HALF * total(pulls) + modes.prior.floors[mode]


@helper
def join(modes: Modes, guess: Array, mode: int, step: Array) -> None:
    """Turn an answer into the likeliest state of a hand in a mode. `step` is room to work in."""
    step[:STEP] = ZERO
    for j in range(20):
        apart = modes.prior.means[mode, j] - guess[ANGLES + j]
        for i in range(STEP):
            step[i] += modes.gains[mode, j, i] * apart
    step_middle(guess, step)
    rescale(guess, SIZE)
