"""The signs that a hand may be making, kept apart as hypotheses.

A network answers with the mean of all that could explain a frame, so a finger that may be raised or folded comes
out half bent. Each Gaussian of the bank's prior is one sign; joined with the answer, it gives a definite pose.
"""

from collections.abc import Mapping

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.hand.digits import raised_digits
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.solver import Prior
from rbfhand.hand.state import ANGLES, FOREARM, STEP, TO_STEP, step_middle
from rbfhand.jit import HALF, ZERO, f32, kernel

_SHAPE_TRUST = 0.3  # the networks' answer holds the shape too
_JOINTS = slice(ANGLES - TO_STEP, FOREARM - TO_STEP)  # their angles in a step


class Signs:
    """`trust` is what the networks' answers count, beside their precision on simulated frames."""

    def __init__(self, tables: Mapping[str, Array], trust: float) -> None:
        self.precision = tables["look_precision"] * f32(trust)
        errors = np.pad(np.linalg.inv(self.precision[3:, 3:]), (3, 0))
        prior = Prior.weighted(tables, 1)
        prior.precisions[:, -4:, -4:] *= _SHAPE_TRUST
        spreads = np.linalg.inv(prior.precisions[:, :20, :20])
        self._joined = np.linalg.inv(spreads + errors[_JOINTS, _JOINTS])
        self._gains = errors[:, _JOINTS] @ self._joined
        floors = prior.floors - (np.linalg.slogdet(spreads)[1] + np.linalg.slogdet(self._joined)[1]) / 2
        hands = state.neutral(len(floors))
        hands[:, ANGLES:FOREARM] = prior.means[:, :20]
        self.raised = raised_digits(joints_of(hands)).sum(1)  # how many digits each sign raises
        self.prior = prior._replace(floors=floors - floors.min())

    def costs(self, guesses: Array) -> Array:
        """(N, signs): how badly each sign goes with each of the networks' answers (N, STATE)."""
        out = np.empty((len(guesses), len(self._joined)), np.float32)
        _costs(guesses, self.prior, self._joined, np.empty(20, np.float32), out)
        return out

    def made(self, guesses: Array, signs: Array) -> Array:
        """The likeliest states, given that each answer (N, STATE) is of a hand that makes its sign (N,)."""
        hands = guesses.copy()
        _make(hands, signs, self.prior.means, self._gains, np.empty(STEP, np.float32))
        state.resize(hands, SIZE)
        return hands


@kernel
def _costs(guesses: Array, prior: Prior, joined: Array, apart: Array, out: Array) -> None:
    for n in range(len(guesses)):
        for k in range(len(joined)):
            for i in range(len(apart)):
                apart[i] = prior.means[k, i] - guesses[n, ANGLES + i]
            cost = ZERO
            for i in range(20):
                for j in range(20):
                    cost += apart[i] * joined[k, i, j] * apart[j]
            out[n, k] = HALF * cost + prior.floors[k]


@kernel
def _make(hands: Array, signs: Array, means: Array, gains: Array, step: Array) -> None:
    for n in range(len(hands)):
        for i in range(STEP):
            step[i] = ZERO
            for j in range(20):
                step[i] += gains[signs[n], i, j] * (means[signs[n], j] - hands[n, ANGLES + j])
        step_middle(hands[n], step)
