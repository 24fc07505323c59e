"""The hands that a search keeps apart: making them, costing them, thinning them and merging the last.

A hypothesis is a row: a state, the index of the networks' answer that it belongs to, the sign that it makes, its
stretch (see `appearance.render`) and its cost. Costs are in units of log likelihood; the model is never exact, so
they count less than 1.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.state import STATE, blend
from rbfhand.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.simd import argmax
from rbfhand.thermal.signs import Signs, make, mismatch

ANSWER, SIGN, STRETCH, COST, COLUMNS = range(STATE, STATE + 5)
# What a fit reports. Costs: of the image, of unusual temperatures, of an unusual pose, and of leaving the networks'
# answer. Then counts: the raised digits that do not show, and all raised digits.
IMAGE, WARMTH, POSE, STRAYED, UNSEEN, RAISED, REPORT = range(7)
_DIVERGED = 1e9


class Guesses(NamedTuple):
    """What is known before the fit."""

    answers: Array  # (F, STATE) the networks', one for each face that is tried
    doubts: Array  # (F,) each face's cost
    ridges: int
    miscount: float  # the cost of each raised digit more or fewer than there are ridges


def propose(guesses: Guesses, signs: Signs, choosy: float, count: int, stretch: float, last: Array | None) -> Array:
    """The best `count` pairs of an answer and a sign, whose cost counts `choosy`. The `last` hand is one, if any."""
    tried = np.empty((count, COLUMNS), np.float32)
    work = np.empty((len(guesses.answers) + 1) * max(len(signs.raised), STATE), np.float32)
    _propose(guesses, signs, choosy, stretch, guesses.answers[:0] if last is None else last[None], work, tried)
    return tried


def keep(tried: Array, count: int, stretches: tuple[float, float] | None = None) -> Array:
    """Copies of the cheapest; with `stretches`, each once for each."""
    kept = tried.take(tried[:, COST].argsort()[:count].repeat(2 if stretches else 1), 0)
    if stretches:
        kept[::2, STRETCH], kept[1::2, STRETCH] = stretches
    return kept


def merge(tried: Array, answers: Array, share: float) -> tuple[Array, float]:
    """The mean (1, COLUMNS) of the best face's hypotheses with a `share` of its answer; and that face's votes, of 1."""
    result = np.empty((1, COLUMNS), np.float32)
    rows = np.empty((len(tried) + 1, COLUMNS), np.float32)
    return result, _merge(tried, answers, share, rows, np.zeros(len(rows) + len(answers), np.float32), result[0])


@helper
def _miscount(guesses: Guesses, raised: float) -> float:
    return guesses.miscount * abs(min(raised - guesses.ridges, 2))  # fingers held together make no ridges


@kernel
def _propose(
    guesses: Guesses, signs: Signs, choosy: float, stretch: float, known: Array, work: Array, tried: Array
) -> None:
    kinds, faces = len(signs.raised), len(guesses.answers)
    scores, scratch = work[: faces * kinds], work[faces * kinds :]
    for at in range(len(scores)):
        face, sign = at // kinds, at % kinds
        cost = choosy * mismatch(signs, guesses.answers[face], sign, scratch) + guesses.doubts[face]
        scores[at] = -cost - HALF * _miscount(guesses, signs.raised[sign])
    for n in range(len(tried)):
        row, best = tried[n], argmax(scores, len(scores))
        face, sign, scores[best] = best // kinds, best % kinds, -np.inf
        is_known = n >= len(tried) - len(known)
        for i in range(STATE):
            row[i] = known[0, i] if is_known else guesses.answers[face, i]
        if is_known:
            for k in range(kinds):
                scores[k] = -mismatch(signs, row, k, scratch)
            sign = argmax(scores, kinds)
        else:
            make(signs, row, sign, scratch)
        row[ANSWER], row[SIGN], row[STRETCH], row[COST] = face, sign, stretch, n


@helper
def settle(row: Array, report: Array, weights: Array, guesses: Guesses) -> None:
    """Cost a hypothesis by its fit's report. One that has diverged goes back to its answer."""
    face, check = int(row[ANSWER]), ZERO
    cost = guesses.doubts[face] + _miscount(guesses, report[RAISED])
    for k in range(REPORT):
        cost += weights[k] * report[k]
    for i in range(STATE):
        check += row[i]
    row[COST] = cost
    if not np.isfinite(cost + check):
        for i in range(STATE):
            row[i] = guesses.answers[face, i]
        row[COST] = _DIVERGED


@kernel
def _merge(tried: Array, answers: Array, share: float, rows: Array, work: Array, result: Array) -> float:
    weights, votes, least, total = work[: len(rows)], work[len(rows) :], f32(np.inf), ZERO
    for n in range(len(tried)):
        least = min(least, tried[n, COST])
    for n in range(len(tried)):
        weights[n] = np.exp(least - tried[n, COST])
        votes[int(tried[n, ANSWER])] += weights[n]
        total += weights[n]
    face, stretch = argmax(votes, len(votes)), ZERO
    for n in range(len(tried)):
        weights[n] *= (tried[n, ANSWER] == face) / votes[face]
        stretch += weights[n] * tried[n, STRETCH]
    result[ANSWER], result[SIGN], result[STRETCH] = face, tried[argmax(weights, len(tried)), SIGN], stretch
    for n in range(len(rows)):
        weights[n] = weights[n] * (ONE - share) if n < len(tried) else share
        for i in range(STATE):
            rows[n, i] = tried[n, i] if n < len(tried) else answers[face, i]
    blend(rows, weights, result)
    return votes[face] / total
