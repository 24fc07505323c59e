"""The hand detector: the finder's seeds, ranked and re-centred by the initialiser."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.clues import early_clues
from rbfhand.depth.finder import PEAK, find_seeds
from rbfhand.depth.initialiser import Initialiser, Opinion
from rbfhand.depth.objective import DepthObjective
from rbfhand.depth.observation import DepthObservation
from rbfhand.depth.settings import DepthSettings
from rbfhand.depth.view import DepthView
from rbfhand.hand import anatomy, state
from rbfhand.hand.distance import skin_distances
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.pursuit import Attempt
from rbfhand.search.sensor import Place
from rbfhand.search.specialists import Networks
from rbfhand.search.verdict import Verdict


def _apart(first: Array, second: Array) -> float:
    return math.dist(first.tolist(), second.tolist())


class DepthDetector:
    """A place's detail is the finder's opinion of it."""

    def __init__(self, networks: Networks, verdict: Verdict, settings: DepthSettings) -> None:
        self._settings, self._verdict, self._initialiser = settings, verdict, Initialiser(networks, settings.starts)
        self._objective = DepthObjective(networks.tables, settings)

    def places(self, frame: Frame, taken: Sequence[Array]) -> Iterator[Place]:
        settings, given, later = self._settings.glances, list[Place](), []

        def is_fresh(centre: Array) -> bool:
            return all(_apart(centre, other.centre) > settings.same_place for other in given) and all(
                skin_distances(hand, centre[None]).item() > settings.on_hand for hand in taken
            )

        def is_beyond(centre: Array, reach: float) -> bool:
            return bool(taken) and all(_apart(centre, state.centres_of(hand)) > reach for hand in taken)

        def glance(centre: Array, found: Array) -> Place:
            view = DepthView(frame, centre, others=taken)
            if view.is_empty:
                return Place(centre, -np.inf)
            opinion = self._initialiser.glance(view)
            odds = self._verdict.on_place(early_clues(view, opinion.present, found), float(view.distance))
            return Place(view.axes.dot(opinion.centre), odds, found)

        def give(place: Place) -> Iterator[Place]:
            if is_fresh(place.centre):
                given.append(place)
                yield place

        for seed in find_seeds(frame, self._verdict.finder_layers, self._settings.finder):
            if (seed[PEAK] > settings.stranger or not is_beyond(seed[:PEAK], settings.span)) and is_fresh(seed[:PEAK]):
                place = glance(seed[:PEAK], seed[PEAK:])
                hopeless = settings.hopeless_further if taken else settings.hopeless
                if place.odds > hopeless and _apart(place.centre, seed[:PEAK]) > settings.unsettled:
                    place = glance(place.centre, seed[PEAK:])
                if place.odds > settings.likely:
                    yield from give(place)
                else:
                    later.append(place)
        for place in sorted(later, key=lambda place: -place.odds):
            least = settings.possible if given or taken else settings.last_resort
            if place.odds > least and not is_beyond(place.centre, settings.beside):
                yield from give(place)

    def observe(self, frame: Frame, place: Place, wanted: Wanted) -> DepthObservation | None:
        first = DepthView(frame, place.centre, others=wanted.taken)
        opinion = self._initialiser.ask(first, wanted.sides)
        if wanted.shape is not None:
            opinion = opinion._replace(scale=wanted.shape[0] / anatomy.SIZE)
        view = DepthView(frame, first.axes.dot(opinion.centre), opinion.scale, wanted.taken)
        found = partial(self._found_near, frame, place.centre) if place.detail is None else lambda: place.detail
        return self._observation(view, opinion, wanted, found)

    def observe_again(self, frame: Frame, last: Attempt, wanted: Wanted) -> DepthObservation | None:
        view = DepthView(frame, last.centre, last.state[state.SIZE] / anatomy.SIZE, wanted.taken)
        start = state.turned(last.state, view.axes.T), last.cost
        return self._observation(view, start, wanted, partial(self._found_near, frame, last.centre))

    def _observation(
        self,
        view: DepthView,
        origin: Opinion | tuple[Array, float],
        wanted: Wanted,
        found: Callable[[], Array],
    ) -> DepthObservation | None:
        if view.is_empty:
            return None
        return DepthObservation(view, origin, found, wanted, self._initialiser, self._objective)

    def _found_near(self, frame: Frame, centre: Array) -> Array:
        settings = self._settings.finder
        seeds = find_seeds(frame, self._verdict.finder_layers, settings, centre)
        return seeds[0, PEAK:] if len(seeds) else np.full(2, settings.unlikely, np.float32)
