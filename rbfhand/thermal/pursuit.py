"""The search for a hand's pose at one place in a thermal image.

The specialists answer for each likely face. Each answer is joined with the signs that suit it, and the fit thins
those hypotheses. The result is the mean of the best face's survivors and its answer: one frame leaves much open,
and their mean errs less than the best of them.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.hand.state import is_left
from rbfhand.refine import Search
from rbfhand.thermal import faces, fit, hypotheses, verdict
from rbfhand.thermal.evidence import PIXEL, Scratch, evidence_of
from rbfhand.thermal.hypotheses import Guesses
from rbfhand.thermal.patch import ThermalView
from rbfhand.thermal.places import Place
from rbfhand.thermal.ridges import count_ridges
from rbfhand.thermal.signs import Signs
from rbfhand.thermal.visibility import hidden_joints

_COMMITTEE = 7
_ONWARD_COMMITTEE, _ONWARD_ROUNDS = 3, ((4, 1), (1, 2))  # while following a hand
_OBLONG = 1.05  # the squareness from which the two shapes of pixel differ
_RESOLVED = 7.5  # with smaller pixels, single fingers show, but the networks often see only part of a hand [mm]


class _Plan(NamedTuple):
    """How to search."""

    trust: float  # see `Signs`
    share: float  # of the networks' answer in the result
    choosy: float  # what a sign's cost counts when hypotheses are chosen
    miscount: float  # see `Guesses`
    weights: Array  # of a fit's report
    rounds: tuple[tuple[int, int], ...]  # hypotheses and steps


_FAR = _Plan(1.6, 0.25, 0.3, 1.0, np.array([0.17, 0.17, 0.5, 0.5, 3, 0], np.float32), ((18, 1), (4, 2)))
_NEAR = _Plan(0.5, 0.0, 0.1, 7.0, np.array([0.15, 0.15, 0.4, 0.4, 1, 0], np.float32), ((12, 2), (3, 2), (2, 2)))


class Attempt(NamedTuple):
    """The best hand that a search found at one place, whether or not there is one."""

    place: Place
    state: Array  # 180 mm long
    cost: float
    hidden: Array
    clues: Array  # see `verdict`


class Pursuit:
    def __init__(self, tables: Mapping[str, Array], search: Search, fitting: bool) -> None:
        self._search, self._fitter, self._fitting = search, fit.Fitter(), fitting
        self._scratch = Scratch.empty()
        self._signs = {plan.trust: Signs.of(tables, plan.trust) for plan in (_FAR, _NEAR)}

    def __call__(self, view: ThermalView, place: Place, sides: slice, last: Array | None = None) -> Attempt:
        """With the `last` frame's hand, only the likeliest face is tried, and that hand is among the hypotheses."""
        likely, doubts = faces.likeliest(place.chances, sides, 3 if self._fitting and last is None else 1)
        answers, image, squareness = faces.turned(place.question[None], likely), view.image[0], view.lens.squareness
        self._search.by_look(view, answers, _COMMITTEE if last is None else _ONWARD_COMMITTEE)
        state.resize(answers, SIZE)
        evidence = evidence_of(image, view.lens, answers[0], self._scratch)
        ridges = count_ridges(image, view.lens, place.question, evidence.levels)
        plan = _NEAR if evidence.levels.item(PIXEL) < _RESOLVED else _FAR
        rounds = ((1, 0),) if not self._fitting else plan.rounds if last is None else _ONWARD_ROUNDS
        guesses, signs = Guesses(answers, doubts, ridges, plan.miscount), self._signs[plan.trust]
        known = (
            last if last is not None and self._fitting and is_left(last) == (likely.item(0) >= faces.FACES) else None
        )
        tried = hypotheses.propose(guesses, signs, plan.choosy, rounds[0][0], squareness**0.5, known)
        for index, (count, steps) in enumerate(rounds):
            if index:  # the last round tries each hypothesis with both shapes of pixel
                forks = rounds is plan.rounds and index == len(rounds) - 1 and squareness > _OBLONG
                tried = hypotheses.keep(tried, count, (1, squareness) if forks else None)
            self._fitter.polish(evidence, tried, guesses, signs, plan.weights, steps)
        result, votes = hypotheses.merge(tried, answers, plan.share if self._fitting else 1.0)
        report = self._fitter.polish(evidence, result, guesses, signs, plan.weights, 0)
        hand, drawing = result[0, : state.STATE], self._fitter.drawing
        hidden = hidden_joints(evidence, drawing)
        agreement = math.exp(-doubts.item(int(result.item(hypotheses.ANSWER)))), votes
        clues = verdict.clues(place, agreement, ridges, hand, hidden, report, evidence, drawing)
        return Attempt(place, hand, sum(report.tolist()[: hypotheses.STRAYED]), hidden, clues)
