"""The search for a hand's pose at one place in a thermal image.

The specialists answer for each likely face. Each answer is joined with the signs that suit it, and the fit thins
those hypotheses. The result is the mean of the best face's survivors and its answer: one frame leaves much open,
and their mean errs less than the best of them.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.hand.pose import is_left
from rbfhand.refine import Search
from rbfhand.thermal import faces, fit, verdict
from rbfhand.thermal.evidence import PIXEL, Evidence, Scratch, evidence_of
from rbfhand.thermal.patch import ThermalView
from rbfhand.thermal.places import Place
from rbfhand.thermal.ridges import count_ridges
from rbfhand.thermal.signs import Signs
from rbfhand.thermal.visibility import hidden_joints

_COMMITTEE = 5
_ONWARD_COMMITTEE, _ONWARD_ROUNDS = 3, ((3, 1),)  # while following a hand
_HOPELESS = 0.02  # the chance of a face that is not worth asking about
_OBLONG = 1.05  # the squareness from which the two shapes of pixel differ
_RESOLVED = 7.5  # with smaller pixels, single fingers show, but the networks often see only part of a hand [mm]


class _Plan(NamedTuple):
    """How to search. Costs are in units of log likelihood; the model is never exact, so they count less than 1."""

    trust: float  # see `Signs`
    share: float  # of the networks' answer in the result
    choosy: float  # what a sign's cost counts when hypotheses are chosen
    miscount: float  # the cost of each raised digit more or fewer than there are ridges
    weights: Array  # of a fit's report
    rounds: tuple[tuple[int, int], ...]  # hypotheses and steps
    forks: bool = True  # the last round tries each hypothesis with both shapes of pixel

    def miscounts(self, raised: Array, ridges: int) -> Array:
        return self.miscount * np.abs(np.minimum(raised - ridges, 2))  # fingers held together make no ridges


_FAR = _Plan(1.6, 0.25, 0.3, 1, np.array([0.17, 0.17, 0.5, 0.5, 3, 0], np.float32), ((14, 1), (3, 3)))
_NEAR = _Plan(0.5, 0, 0.1, 7, np.array([0.15, 0.15, 0.4, 0.4, 1, 0], np.float32), ((12, 2), (3, 2), (2, 2)))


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
        self._signs = {plan.trust: Signs(tables, plan.trust) for plan in (_FAR, _NEAR)}

    def __call__(self, view: ThermalView, place: Place, sides: slice, last: Array | None = None) -> Attempt:
        """With the `last` frame's hand, only the likeliest face is tried, and that hand is among the hypotheses."""
        chances = faces.preferred(place.chances, sides)
        likely = np.argsort(-chances)[: 3 if self._fitting and last is None else 1]
        likely = likely[chances[likely] > _HOPELESS]
        answers = faces.turned(place.question[None], likely)
        self._search.by_look(view, answers, _COMMITTEE if last is None else _ONWARD_COMMITTEE)
        state.resize(answers, SIZE)
        evidence = evidence_of(view.image[0], view.lens, answers[0], self._scratch)
        ridges = count_ridges(view.image[0], view.lens, place.question, evidence.levels)
        plan = _NEAR if evidence.levels[PIXEL] < _RESOLVED else _FAR
        if not self._fitting:
            plan = plan._replace(share=1, rounds=((1, 0),), forks=False)
        elif last is not None:
            plan = plan._replace(rounds=_ONWARD_ROUNDS, forks=False)
        signs, doubts = self._signs[plan.trust], -np.log(chances[likely])
        costs = plan.choosy * signs.costs(answers) + doubts[:, None] + plan.miscounts(signs.raised, ridges) / 2
        face, made = np.divmod(np.argsort(costs.ravel())[: plan.rounds[0][0]], costs.shape[1])
        stretches = np.full(len(face), view.lens.squareness**0.5, np.float32)
        tried = fit.Hypotheses(answers, signs.made(answers[face], made), face, made, stretches)
        if last is not None and self._fitting and is_left(last) == (likely[0] >= faces.FACES):
            tried.hands[-1], made[-1] = last, signs.costs(last[None]).argmin()
        tried, weights = self._thin(tried, plan, evidence, view.lens.squareness, doubts, ridges)
        votes = np.bincount(tried.faces, weights)
        best = votes.argmax()
        result = _mean(tried, weights * (tried.faces == best) / votes[best], plan.share)
        report = self._fitter.polish(evidence, result, signs, 0)[0]
        hand, drawing = result.hands[0], self._fitter.drawing
        hidden, agreement = hidden_joints(evidence, drawing), (chances[likely[best]], votes[best] / votes.sum())
        clues = verdict.clues(place, agreement, ridges, hand, hidden, report, evidence, drawing)
        return Attempt(place, hand, float(report[: fit.STRAYED].sum()), hidden, clues)

    def _thin(
        self, tried: fit.Hypotheses, plan: _Plan, evidence: Evidence, squareness: float, doubts: Array, ridges: int
    ) -> tuple[fit.Hypotheses, Array]:
        """Fit ever fewer hypotheses. Returns the last, and how likely each is beside the likeliest."""
        costs = np.arange(len(tried.hands), dtype=float)
        for index, (count, steps) in enumerate(plan.rounds, 1):
            forks = plan.forks and index == len(plan.rounds) and squareness > _OBLONG
            tried = tried.only(np.argsort(costs)[:count].repeat(1 + forks))
            if forks:
                tried.stretches[::2], tried.stretches[1::2] = 1, squareness
            reports = self._fitter.polish(evidence, tried, self._signs[plan.trust], steps)
            costs = reports @ plan.weights + doubts[tried.faces] + plan.miscounts(reports[:, fit.RAISED], ridges)
        if (diverged := ~np.isfinite(costs + tried.hands.sum(1))).any():
            tried.hands[diverged], costs[diverged] = tried.answers[tried.faces[diverged]], 1e9
        return tried, np.exp(costs.min() - costs)


def _mean(tried: fit.Hypotheses, weights: Array, share: float) -> fit.Hypotheses:
    """One hypothesis from those of one face, with a `share` of that face's answer."""
    result = tried.only(weights.argmax(0, keepdims=True))
    hands = np.concatenate([tried.hands, tried.answers[result.faces]])
    result.hands[0], result.stretches[0] = (
        state.mean(hands, np.append(weights * (1 - share), share)),
        weights @ tried.stretches,
    )
    return result
