"""From a whole depth frame to a hand: how long to search where, and which result to keep."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.depth import verdict
from rbfhand.depth.energy import MOST_FITTED
from rbfhand.depth.fit import Fitter
from rbfhand.depth.places import far_odds, places
from rbfhand.depth.verdict import IS_HAND, IS_PROMISING, IS_RIGHT
from rbfhand.depth.view import DepthView
from rbfhand.hand import anatomy, state
from rbfhand.hand.solver import Prior
from rbfhand.refine import Networks, Search
from rbfhand.sensor import Finding, Frame, Wanted

_STARTS = {1: 12, 2: 18}  # by the number of sides that are possible
_KEPT = 8, 6, 3  # after the networks' first and second round, and the fit's first
_SCORE_WEIGHT = 3.0  # what the initialiser's score is worth beside the cost of an unfitted hand [mm]
_MOST_SEARCHES, _MOST_ROUNDS = 3, 3  # places in a frame, and sets of starts at a place
_GOOD_FIT, _BETTER = 2.2, 0.9  # at this cost [mm], a round that does not cut it to this share is the last
_DOUBTFUL, _CLEAR = -2.0, 2.5  # log odds of a hand below which there is none, and above which the search stops
_HOPELESS, _SURE = -4.0, 1.0  # log odds: of a hand, not worth more starts; of a right pose, not in need of them
_UPSET = 2.5  # by how much a search can raise the log odds of a place
_WORST_FIT = 3.5  # a cost that real hands rarely exceed [mm]
_FOCAL_GUESSES = (0.74, 0.5, 1.1, 1.7, 2.6)  # tried in turn, as multiples of the frame's longer side
_FOCAL_STEPS, _NEW_SEARCH = 3, 0.1  # corrections of each guess, and the share by which one calls for a new search


class Attempt(NamedTuple):
    """The best hand that a search found at one place, whether or not there is one."""

    view: DepthView
    state: Array  # in the view's frame
    cost: float
    present: float  # the initialiser's opinion of the place
    clues: Array


class DepthSensor:
    """Not for use from several threads at once. Benchmarks can set `trace` to see each stage's best state."""

    def __init__(self, tables: Mapping[str, Array], networks: Networks, fit: bool = True) -> None:
        self.search, self.fitter, self.fit = Search(tables, networks), Fitter(tables), fit
        self.trace: Callable[[str, DepthView, Array], None] = lambda stage, view, best: None
        self._any_hand = self.fitter.prior(Wanted())
        self.weights = verdict.load(fit)

    def locate(self, frame: Frame, wanted: Wanted) -> Finding | None:
        attempts = self.attempts(frame, frame.camera, wanted) if frame.camera else self._with_any_focal(frame, wanted)
        return self._finding(self._best(attempts))

    def follow(self, frame: Frame, wanted: Wanted, last: Finding) -> Finding | None:
        centre, scale = state.centres_of(last.state), last.state[state.SIZE] / anatomy.SIZE
        view = DepthView(frame.pixels, frame.unit, last.camera, centre, scale)
        if view.is_empty:
            return None
        states = np.tile(state.turned(last.state, view.axes.T), (2, 1))  # as it was, and as the networks would move it
        for _ in range(2):
            self.search.by_rotation(view, states[1:])
        best, prior = states[1], self.fitter.prior(wanted, last.cost)
        if self.fit:
            best = states[self.fitter.polish(view, states, prior, 96, 3).argmin()]
        return self._finding(self._finish(view, best, wanted, prior, 128, self.search.glance(view).present))

    def attempts(self, frame: Frame, camera: Camera, wanted: Wanted) -> Iterator[Attempt]:
        """Searches of the likeliest places, one by one, for as long as the next could still be the better hand."""
        bar = -np.inf
        for place in islice(places(frame, camera, self.search, self.weights[IS_PROMISING]), _MOST_SEARCHES):
            if place.odds < bar:
                return
            if attempt := self._search(frame, camera, place.centre, wanted):
                yield attempt
                bar = max(bar, self._is_hand(attempt) - _UPSET)

    def _is_hand(self, attempt: Attempt) -> float:
        """Log odds. The regression has not seen things that fit as badly as real clutter can, or as far away."""
        misfit = attempt.cost - (_WORST_FIT if self.fit else 2.5 * _WORST_FIT)
        return self.weights[IS_HAND] @ attempt.clues - 3 * max(misfit, 0) + far_odds(attempt.view.distance)

    def _best(self, attempts: Iterable[Attempt]) -> Attempt | None:
        best, most = None, _DOUBTFUL
        for attempt in attempts:
            if (odds := self._is_hand(attempt)) > most:
                best, most = attempt, odds
            if most > _CLEAR:
                break
        return best

    def _search(self, frame: Frame, camera: Camera, centre: Array, wanted: Wanted) -> Attempt | None:
        """The best starts; and, if they lead to what may be a hand but not to a sure pose, the next best."""
        first = DepthView(frame.pixels, frame.unit, camera, centre)
        opinion = self.search.ask(first, wanted.sides)
        scale = opinion.scale if wanted.shape is None else wanted.shape[0] / anatomy.SIZE
        view = DepthView(frame.pixels, frame.unit, camera, first.axes @ opinion.centre, scale)
        if view.is_empty:
            return None
        count = _STARTS[len(opinion.scores)]
        states, scores = self.search.start(view, opinion.scores, scale, wanted.sides, _MOST_ROUNDS * count)
        best = None
        for at in range(0, len(states), count):
            attempt = self._refine(view, states[at : at + count], scores[at : at + count], wanted, opinion.present)
            improved = best is None or attempt.cost < _BETTER * best.cost
            best = attempt if best is None or attempt.cost < best.cost else best
            hopeful = self._is_hand(best) > _HOPELESS or self.weights[IS_PROMISING] @ best.clues > -1
            if self.weights[IS_RIGHT] @ best.clues > _SURE or not hopeful or (not improved and best.cost < _GOOD_FIT):
                break
        return best

    def _refine(self, view: DepthView, states: Array, scores: Array, wanted: Wanted, present: float) -> Attempt:
        """Thin the starts as first the networks and then the fit improve them."""
        self.trace("initialiser", view, states[0])
        for stage, first_step in enumerate((self.search.by_rotation, self.search.by_articulation)):
            first_step(view, states)
            self.search.by_rotation(view, states)
            costs = self.fitter.polish(view, states, self._any_hand, 128, 0)
            order = np.argsort(costs - _SCORE_WEIGHT * scores)[: _KEPT[stage]]
            states, scores = states[order], scores[order]
        self.trace("specialists", view, states[0])
        prior = self.fitter.prior(wanted)
        if self.fit:
            costs = self.fitter.polish(view, states, prior, 96, 4)
            states, prior = states[np.argsort(costs)[: _KEPT[2]]], self.fitter.prior(wanted, float(costs.min()))
            costs = self.fitter.polish(view, states, prior, 160, 5)
            self.trace("fit", view, states[costs.argmin()])
        else:  # some of the time that the fit would take goes to the networks
            for _ in range(2):
                self.search.by_rotation(view, states, 3)
            costs = self.fitter.polish(view, states, self._any_hand, MOST_FITTED, 0) - _SCORE_WEIGHT * scores
        return self._finish(view, states[costs.argmin()], wanted, prior, 192, present)

    def _finish(
        self, view: DepthView, best: Array, wanted: Wanted, prior: Prior, points: int, present: float
    ) -> Attempt:
        if self.fit:
            self.fitter.retry_digits(view, best, prior, points)
            self.fitter.polish(view, best[None], prior, MOST_FITTED, points // 64)
        elif wanted.shape is not None:
            shape = best[state.SHAPE :] + wanted.certainty * (wanted.shape - best[state.SHAPE :])
            best = state.reshaped(best, shape, state.centres_of(best))
        return self._judge(view, best, present)

    def _judge(self, view: DepthView, hand: Array, present: float) -> Attempt:
        cost = float(self.fitter.polish(view, hand[None], self._any_hand, MOST_FITTED, 0)[0])
        return Attempt(view, hand, cost, present, verdict.clues(view, present, hand, self.fitter.work))

    def _with_any_focal(self, frame: Frame, wanted: Wanted) -> Iterator[Attempt]:
        """A hand's depth is measured and its size is about known, so its extent in pixels gives the focal length."""
        for guess in _FOCAL_GUESSES:
            camera = Camera.centred(frame.pixels.shape, guess * max(frame.pixels.shape), estimated=True)
            attempt = self._best(self.attempts(frame, camera, Wanted(wanted.sides)))
            for _ in range(_FOCAL_STEPS):
                attempt = attempt and self._refocus(frame, attempt, wanted)
            if attempt:
                prior = self.fitter.prior(wanted, attempt.cost)
                yield self._finish(attempt.view, attempt.state, wanted, prior, 128, attempt.present)

    def _refocus(self, frame: Frame, attempt: Attempt, wanted: Wanted) -> Attempt | None:
        """The same hand with the focal length that would give it the expected size, and its size free again."""
        hand = state.turned(attempt.state, attempt.view.axes)
        size = anatomy.SIZE if wanted.shape is None else float(wanted.shape[0])
        growth = float(hand[state.SIZE]) / size
        camera = Camera.centred(frame.pixels.shape, attempt.view.camera.fx * growth, estimated=True)
        centre = state.centres_of(hand) / (growth, growth, 1)
        if abs(growth - 1) > _NEW_SEARCH:
            return self._search(frame, camera, centre, Wanted(wanted.sides))
        view = DepthView(frame.pixels, frame.unit, camera, centre, size / anatomy.SIZE)
        if view.is_empty:
            return None
        hand = state.turned(state.reshaped(hand, np.r_[size, hand[state.THICKNESS :]], centre), view.axes.T)
        if self.fit:
            self.fitter.polish(view, hand[None], self._any_hand, 160, 4)
        else:
            self.search.by_rotation(view, hand[None], 3)
        return self._judge(view, hand, attempt.present)

    def _finding(self, attempt: Attempt | None) -> Finding | None:
        if attempt is None or not self._is_hand(attempt) > _DOUBTFUL:
            return None
        (view, hand, cost, *_), odds = self._conclude(attempt)
        confidence = float(1 + np.tanh(odds / 2)) / 2
        return Finding(state.turned(hand, view.axes), confidence, cost, verdict.hidden_joints(view, hand), view.camera)

    def _conclude(self, attempt: Attempt) -> tuple[Attempt, float]:
        """The pose to report for what is a hand, and the log odds that it is right."""
        return attempt, self.weights[IS_RIGHT] @ attempt.clues
