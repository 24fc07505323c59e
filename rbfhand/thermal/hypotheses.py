"""Thermal hypotheses: making them from the specialists' answers, and merging the last.

The sensor's own numbers in a row are the index of the answer that it belongs to, its mode, and its stretch (see
`appearance.render`). An answer's score is the logarithm of its orientation's chance.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.state import STATE, blend
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, fixed_kernel, helper, kernel
from rbfhand.kernels.simd import argmax
from rbfhand.search.hypotheses import COLUMNS, COST, OWN, SCORE
from rbfhand.thermal.modes import Modes, join, mismatch

ANSWER, MODE, STRETCH = range(OWN, COLUMNS)
# What a fit reports. Costs: of the image, of unusual temperatures, of an unusual pose, and of leaving the specialists'
# answer. Then counts: the raised digits that do not show, and all raised digits.
IMAGE, WARMTH, POSE, STRAYED, UNSEEN, RAISED, REPORT = range(7)


class Answers(NamedTuple):
    """What is known before the fit."""

    rows: Array  # the specialists' hypothesis for each orientation that is tried
    ridges: int
    miscount: float  # see `Regime`


def propose(answers: Answers, modes: Modes, mode_weight: float, count: int, stretch: float) -> Array:
    """The best `count` pairs of an answer and a mode."""
    tried = np.empty((count, COLUMNS), np.float32)
    work = np.empty((len(answers.rows) + 1) * max(len(modes.raised), STATE), np.float32)
    _propose(answers, modes, mode_weight, stretch, work, tried)
    return tried


def merge(tried: Array, answers: Array, share: float) -> tuple[Array, float]:
    """The mean (1, COLUMNS) of the best answer's hypotheses with a `share` of that answer; and its votes, of 1."""
    result = np.empty((1, COLUMNS), np.float32)
    rows = np.empty((len(tried) + 1, COLUMNS), np.float32)
    return result, _merge(tried, answers, share, rows, np.zeros(len(rows) + len(answers), np.float32), result[0])


@helper
def miscount(answers: Answers, raised: float) -> float:
    return answers.miscount * abs(min(raised - answers.ridges, 2))  # fingers held together make no ridges


@fixed_kernel
def _propose(answers: Answers, modes: Modes, mode_weight: float, stretch: float, work: Array, tried: Array) -> None:
    kinds = len(modes.raised)
    scores, scratch = work[: len(answers.rows) * kinds], work[len(answers.rows) * kinds :]
    for at in range(len(scores)):
        answer, mode = answers.rows[at // kinds], at % kinds
        cost = mode_weight * mismatch(modes, answer, mode, scratch) - answer[SCORE]
        scores[at] = -cost - HALF * miscount(answers, modes.raised[mode])
    for n in range(len(tried)):
        row, best = tried[n], argmax(scores, len(scores))
        index, mode, scores[best] = best // kinds, best % kinds, -np.inf
        for i in range(STATE):
            row[i] = answers.rows[index, i]
        join(modes, row, mode, scratch)
        row[SCORE] = answers.rows[index, SCORE]
        row[COST] = n
        row[ANSWER] = index
        row[MODE] = mode
        row[STRETCH] = stretch


@kernel
def _merge(tried: Array, answers: Array, share: float, rows: Array, work: Array, result: Array) -> float:
    weights, votes, least, total = work[: len(rows)], work[len(rows) :], f32(np.inf), ZERO
    for n in range(len(tried)):
        least = min(least, tried[n, COST])
    for n in range(len(tried)):
        weights[n] = np.exp(least - tried[n, COST])
        votes[int(tried[n, ANSWER])] += weights[n]
        total += weights[n]
    best, stretch = argmax(votes, len(votes)), ZERO
    for n in range(len(tried)):
        weights[n] *= (tried[n, ANSWER] == best) / votes[best]
        stretch += weights[n] * tried[n, STRETCH]
    result[SCORE], result[COST], result[ANSWER] = answers[best, SCORE], least, best
    result[MODE], result[STRETCH] = tried[argmax(weights, len(tried)), MODE], stretch
    for n in range(len(rows)):
        weights[n] = weights[n] * (ONE - share) if n < len(tried) else share
        for i in range(STATE):
            rows[n, i] = tried[n, i] if n < len(tried) else answers[best, i]
    blend(rows, weights, result)
    return votes[best] / total
