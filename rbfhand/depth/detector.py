"""The hand detector: seeds, ranked and re-centred by the initialiser."""

import math
from collections.abc import Iterator

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.clues import early_clues
from rbfhand.depth.initialiser import Initialiser
from rbfhand.depth.objective import DepthObjective
from rbfhand.depth.observation import DepthObservation
from rbfhand.depth.seeds import find_seeds
from rbfhand.depth.settings import DepthSettings
from rbfhand.depth.view import DepthView
from rbfhand.hand import anatomy, state
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.pursuit import Attempt
from rbfhand.search.sensor import Place
from rbfhand.search.specialists import Networks
from rbfhand.search.verdict import Verdict


def _apart(first: Array, second: Array) -> float:
    return math.dist(first.tolist(), second.tolist())


class DepthDetector:
    def __init__(self, networks: Networks, settings: DepthSettings) -> None:
        self._settings, self._initialiser = settings, Initialiser(networks, settings.starts)
        self._objective = DepthObjective(networks.tables, settings)

    def places(self, frame: Frame, verdict: Verdict) -> Iterator[Place]:
        settings, given, later = self._settings.glances, list[Place](), []

        def fresh(centre: Array) -> bool:
            return all(_apart(centre, other.centre) > settings.same_place for other in given)

        def glance(centre: Array) -> tuple[float, Place]:
            view = DepthView(frame, centre)
            if view.is_empty:
                return 0.0, Place(centre, -np.inf)
            opinion = self._initialiser.glance(view)
            odds = verdict.on_place(early_clues(view, opinion.present), float(view.distance))
            return opinion.present, Place(view.axes.dot(opinion.centre), odds)

        def give(place: Place) -> Iterator[Place]:
            if fresh(place.centre):
                given.append(place)
                yield place

        for seed in filter(fresh, find_seeds(frame, self._settings.seeds)):
            present, place = glance(seed)
            if present > settings.conceivable and fresh(place.centre):
                first, place = place, glance(place.centre)[1]
                if place.odds > settings.hopeless and _apart(place.centre, first.centre) > settings.unsettled:
                    place = glance(place.centre)[1]
                if place.odds > settings.likely:
                    yield from give(place)
                else:
                    later.append(place)
        for place in sorted(later, key=lambda place: -place.odds):
            if place.odds > (settings.possible if given else settings.last_resort):
                yield from give(place)

    def observe(self, frame: Frame, place: Place, wanted: Wanted) -> DepthObservation | None:
        first = DepthView(frame, place.centre)
        opinion = self._initialiser.ask(first, wanted.sides)
        if wanted.shape is not None:
            opinion = opinion._replace(scale=wanted.shape[0] / anatomy.SIZE)
        view = DepthView(frame, first.axes.dot(opinion.centre), opinion.scale)
        return None if view.is_empty else DepthObservation(view, opinion, wanted, self._initialiser, self._objective)

    def observe_again(self, frame: Frame, last: Attempt, wanted: Wanted) -> DepthObservation | None:
        view = DepthView(frame, last.centre, last.state[state.SIZE] / anatomy.SIZE)
        if view.is_empty:
            return None
        start = state.turned(last.state, view.axes.T), last.cost
        return DepthObservation(view, start, wanted, self._initialiser, self._objective)
