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
from rbfhand.refine import Networks, Search
from rbfhand.sensor import Finding, Frame, Wanted
import os
P = lambda k, d: type(d)(os.environ.get(k, d))

_STARTS = {1: P("N0", 12), 2: P("N0A", 18)}  # by the number of sides that are possible
_KEPT = P("N1", 8), P("N2", 6), P("N3", 3)  # after the networks' first and second round, and the fit's first
_SCORE_WEIGHT = P("SW", 3.0)  # what the initialiser's score is worth beside the cost of an unfitted hand [mm]
_MOST_SEARCHES = 3
_DOUBTFUL, _CLEAR = P("DOUBT", -2.0), P("CLEAR", 2.5)  # log odds of a hand below which there is none, and above which the search stops
_HOPELESS, _SURE = -4.0, P("SURE", 0.5)  # log odds: of a hand, not worth more starts; of a right pose, not in need of them
_UPSET = 2.5  # by how much a search can raise the log odds of a place
_WORST_FIT = 3.5  # a cost that real hands rarely exceed [mm]
_FOCAL_GUESSES = (0.74, 0.5, 1.1, 1.7, 2.6)  # tried in turn, as multiples of the frame's longer side


class Attempt(NamedTuple):
    """The best hand that a search found at one place, whether or not there is one."""

    view: DepthView
    state: Array  # in the view's frame
    cost: float
    clues: Array


class DepthSensor:
    """Not for use from several threads at once. Benchmarks can set `trace` to see each stage's best state."""

    def __init__(self, tables: Mapping[str, Array], networks: Networks, fit: bool = True) -> None:
        self.search, self.fitter, self.fit = Search(tables, networks), Fitter(tables), fit
        self.trace: Callable[[str, DepthView, Array], None] = lambda stage, view, best: None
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
        best = states[self.fitter.polish(view, states, self.fitter.prior(wanted, last.cost), 96, 4).argmin() if self.fit else 1]
        return self._finding(self._finish(view, best, wanted, last.cost, self.search.glance(view).present))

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
        """The best starts; and, if they lead to what may be a hand but not to a sure pose, as many more."""
        first = DepthView(frame.pixels, frame.unit, camera, centre)
        opinion = self.search.ask(first, wanted.sides)
        scale = opinion.scale if wanted.shape is None else wanted.shape[0] / anatomy.SIZE
        view = DepthView(frame.pixels, frame.unit, camera, first.axes @ opinion.centre, scale)
        if view.is_empty:
            return None
        count = _STARTS[len(opinion.scores)]
        states, scores = self.search.start(view, opinion.scores, scale, wanted.sides, 2 * count)
        best = self._refine(view, states[:count], scores[:count], wanted, opinion.present)
        if self.weights[IS_RIGHT] @ best.clues < _SURE and self._is_hand(best) > _HOPELESS:
            second = self._refine(view, states[count:], scores[count:], wanted, opinion.present)
            best = second if second.cost < best.cost else best
        return best

    def _refine(self, view: DepthView, states: Array, scores: Array, wanted: Wanted, present: float) -> Attempt:
        """Thin the starts as first the networks and then the fit improve them."""
        self.trace("initialiser", view, states[0])
        any_hand = self.fitter.prior(Wanted())
        for stage, first_step in enumerate((self.search.by_rotation, self.search.by_articulation)):
            first_step(view, states)
            self.search.by_rotation(view, states, 1 + stage * P("COM", 1))
            costs = self.fitter.polish(view, states, any_hand, 128, 0)
            order = np.argsort(costs - _SCORE_WEIGHT * scores)[: _KEPT[stage]]
            states, scores = states[order], scores[order]
        self.trace("specialists", view, states[0])
        if self.fit:
            costs = self.fitter.polish(view, states, self.fitter.prior(wanted), 96, P("I1", 4))
            states, cost = states[np.argsort(costs)[: _KEPT[2]]], float(costs.min())
            best = states[self.fitter.polish(view, states, self.fitter.prior(wanted, cost), 160, P("I2", 6)).argmin()]
            self.trace("fit", view, best)
        else:  # the time that the fit would take goes to more of the same
            for _ in range(2):
                self.search.by_rotation(view, states, 3)
            best, cost = states[(self.fitter.polish(view, states, any_hand, MOST_FITTED, 0) - _SCORE_WEIGHT * scores).argmin()], 1.0
        return self._finish(view, best, wanted, cost, present)

    def _finish(self, view: DepthView, best: Array, wanted: Wanted, cost: float, present: float) -> Attempt:
        if self.fit:
            prior = self.fitter.prior(wanted, cost)
            self.fitter.retry_digits(view, best, prior, 192)
            self.fitter.polish(view, best[None], prior, MOST_FITTED, 3)
        elif wanted.shape is not None:
            centre = state.centres_of(best)
            best[state.SHAPE :] += wanted.certainty * (wanted.shape - best[state.SHAPE :])
            best[: state.AXES] += centre - state.centres_of(best)
        return self._judge(view, best, present)

    def _judge(self, view: DepthView, hand: Array, present: float) -> Attempt:
        cost = float(self.fitter.polish(view, hand[None], self.fitter.prior(Wanted()), MOST_FITTED, 0)[0])
        return Attempt(view, hand, cost, verdict.clues(view, present, hand, self.fitter.work))

    def _with_any_focal(self, frame: Frame, wanted: Wanted) -> Iterator[Attempt]:
        """A hand's depth is measured and its size is about known, so its extent in pixels gives the focal length."""
        size = anatomy.SIZE if wanted.shape is None else float(wanted.shape[0])
        for guess in _FOCAL_GUESSES:
            camera = Camera.centred(frame.pixels.shape, guess * max(frame.pixels.shape), estimated=True)
            rough = self._best(self.attempts(frame, camera, Wanted(wanted.sides)))
            if rough:
                growth = float(rough.state[state.SIZE]) / size
                camera = Camera.centred(frame.pixels.shape, camera.fx * growth, estimated=True)
                centre = rough.view.axes @ state.centres_of(rough.state) / (growth, growth, 1)
                if attempt := self._search(frame, camera, centre, wanted):
                    yield attempt

    def _finding(self, attempt: Attempt | None) -> Finding | None:
        if attempt is None or not self._is_hand(attempt) > _DOUBTFUL:
            return None
        (view, hand, cost, _), odds = self._conclude(attempt)
        confidence = float(1 + np.tanh(odds / 2)) / 2
        return Finding(state.turned(hand, view.axes), confidence, cost, verdict.hidden_joints(view, hand), view.camera)

    def _conclude(self, attempt: Attempt) -> tuple[Attempt, float]:
        """The pose to report for what is a hand, and the log odds that it is right."""
        return attempt, self.weights[IS_RIGHT] @ attempt.clues
