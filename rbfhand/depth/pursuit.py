"""The search for a hand's pose at one place in a depth frame: many starts, thinned by the networks and the fit."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.depth import verdict
from rbfhand.depth.energy import MOST_FITTED
from rbfhand.depth.fit import Fitter
from rbfhand.depth.view import DepthView
from rbfhand.hand import anatomy, state
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.solver import Prior
from rbfhand.jit import ZERO, kernel
from rbfhand.refine import Networks, Search
from rbfhand.sensor import Frame, Wanted

_STARTS = {1: 10, 2: 14}  # in one round, by the number of sides that are possible
_KEPT = 6, 3  # after the networks' first two steps, and after their next two
_SCORE_WEIGHT = 3.0  # what the initialiser's score is worth beside the cost of an unfitted hand [mm]
_MOST_ROUNDS = 4
TURNS, _AS_GOOD = 11, 1.25  # see `Chores`; the multiple of the last cost up to which a pose still fits as well
# Log odds that decide on another round: of a right pose, below which it is needed; and of a hand, after
# the search or before it, above which it is worth it.
_SURE, _HOPEFUL, _PROMISING = 2.0, -2.5, 0.7
_GOOD_FIT, _BETTER = 2.2, 0.9  # at this cost [mm], a round that does not cut it to this share is the last
_RIVAL = 35.0  # the mean joint distance from which a pose is another pose [mm]


class Attempt(NamedTuple):
    """The best hand that a search found at one place, whether or not there is one."""

    view: DepthView
    state: Array  # in the view's frame
    cost: float
    clues: Array  # see `verdict`


class Chores(NamedTuple):
    """What following a hand leaves to some frames only, as long as the last pose fits about as well."""

    turn: int  # 0 does everything; the others each retry one digit
    present: float  # the initialiser's last opinion


ALL_CHORES = Chores(0, 0.0)


class Pursuit:
    """Benchmarks can set `trace` to see each stage's best state, and `starts`."""

    def __init__(self, tables: Mapping[str, Array], networks: Networks, fit: bool) -> None:
        self.search, self.fitter, self.fit = Search(tables, networks), Fitter(tables), fit
        self.verdict = verdict.Verdict.load(fit)
        self.trace: Callable[[str, DepthView, Array], None] = lambda stage, view, best: None
        self.starts = _STARTS
        self._any_hand = self.fitter.prior(Wanted())

    def afresh(self, frame: Frame, camera: Camera, centre: Array, wanted: Wanted) -> Attempt | None:
        """The best starts; and, while they lead to what may be a hand but not to a sure pose, the next best."""
        first = DepthView(frame.pixels, frame.unit, camera, centre)
        opinion = self.search.ask(first, wanted.sides)
        scale = opinion.scale if wanted.shape is None else wanted.shape[0] / anatomy.SIZE
        view = DepthView(frame.pixels, frame.unit, camera, first.axes.dot(opinion.centre), scale)
        if view.is_empty:
            return None
        count = self.starts[len(opinion.scores)]
        rounds = self.search.start(view, opinion.scores, scale, wanted.sides, count)
        best = self._round(view, *next(rounds), wanted, opinion.present)
        for _ in range(_MOST_ROUNDS - 1):
            odds = self.verdict.odds(best.clues)
            if odds.right > _SURE or (odds.hand < _HOPEFUL and odds.promising < _PROMISING):
                break
            if (more := next(rounds, None)) is None:
                break
            other = self._round(view, *more, wanted, opinion.present)
            improved = other.cost < _BETTER * best.cost
            best, other = (other, best) if other.cost < best.cost else (best, other)
            lead = _lead(np.stack([best.state, other.state]), np.array([best.cost, other.cost], np.float32))
            best.clues[verdict.LEAD] = min(best.clues[verdict.LEAD], lead)
            if not improved and best.cost < _GOOD_FIT:
                break
        return best

    def onward(
        self, view: DepthView, last: Array, last_cost: float, wanted: Wanted, chores: Chores = ALL_CHORES
    ) -> Attempt:
        """From a state, in the view's frame, that was right a moment ago."""
        prior, hand = self.fitter.prior(wanted, last_cost), last.copy()
        if self.fit and chores.turn:
            cost = self.fitter.polish(view, hand[None], prior, 96, 2)[0]
            if cost < _AS_GOOD * last_cost:
                self.fitter.retry_digits(view, hand, prior, 96, [chores.turn % 5])
                self.fitter.polish(view, hand[None], prior, MOST_FITTED, 1)
                return self.judge(view, hand, chores.present, verdict.USUAL_LEAD)
        hand = self._finish(view, hand, wanted, prior, 96, 3)
        return self.judge(view, hand, self.search.glance(view).present, verdict.USUAL_LEAD)

    def judge(self, view: DepthView, hand: Array, present: float, lead: float) -> Attempt:
        """Score a hand and gather the verdict's clues."""
        cost = float(self.fitter.polish(view, hand[None], self._any_hand, MOST_FITTED, 0)[0])
        return Attempt(view, hand, cost, verdict.clues(view, present, lead, hand, self.fitter.work))

    def _round(self, view: DepthView, states: Array, scores: Array, wanted: Wanted, present: float) -> Attempt:
        self.trace("initialiser", view, states[0])
        for stage, first_step in enumerate((self.search.by_rotation, self.search.by_articulation)):
            first_step(view, states)
            self.search.by_rotation(view, states)
            points, steps = (64, 1) if self.fit else (128, 0)  # one step of the fit makes the costs far more telling
            costs = self.fitter.polish(view, states, self._any_hand, points, steps)
            order = (costs - _SCORE_WEIGHT * scores).argsort()[: _KEPT[stage]]
            states, scores = states.take(order, 0), scores.take(order)
        self.trace("specialists", view, states[0])
        prior = self.fitter.prior(wanted)
        if self.fit:
            costs = self.fitter.polish(view, states, prior, 96, 4)
            leader = costs.argmin()
            prior = self.fitter.prior(wanted, costs.item(leader))
            self.fitter.polish(view, states[leader, None], prior, 160, 3)
            costs = self.fitter.polish(view, states, prior, MOST_FITTED, 0)
            self.trace("fit", view, states[costs.argmin()])
        else:  # some of the time that the fit would take goes to the networks
            for _ in range(2):
                self.search.by_rotation(view, states, 3)
            costs = self.fitter.polish(view, states, self._any_hand, MOST_FITTED, 0)
            costs += _SCORE_WEIGHT * (scores.max() - scores)
        lead = _lead(states, costs)
        return self.judge(view, self._finish(view, states[costs.argmin()], wanted, prior, 128, 4), present, lead)

    def _finish(self, view: DepthView, hand: Array, wanted: Wanted, prior: Prior, points: int, steps: int) -> Array:
        """A hand that is nearly right is well aligned, so ask the specialists again, then retry each digit."""
        states = hand[None].repeat(2, 0)
        self.search.by_rotation(view, states[1:], 2)
        if self.fit:
            hand = states[self.fitter.polish(view, states, prior, points, steps).argmin()]
            self.fitter.retry_digits(view, hand, prior, points + 32)
            self.fitter.polish(view, hand[None], prior, MOST_FITTED, 2)
            return hand
        self.search.by_rotation(view, states[1:], 3)
        hand, shape = states[1], states[1, state.SHAPE :]
        if wanted.shape is not None:
            hand = state.reshaped(hand, shape + wanted.certainty * (wanted.shape - shape), state.centres_of(hand))
        return hand


def _lead(states: Array, costs: Array) -> float:
    """The logarithm of how many times more than the best state its best rival costs."""
    return _least_lead(nodes_of(states), costs, int(costs.argmin()))


@kernel
def _least_lead(nodes: Array, costs: Array, best: int) -> float:
    lead = verdict.MOST_LEAD
    for n in range(len(nodes)):
        apart = ZERO
        for joint in range(21):
            a, b = nodes[n, joint], nodes[best, joint]
            apart += np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
        if apart > 21 * _RIVAL:
            lead = min(lead, np.log(costs[n] / costs[best]))
    return lead
