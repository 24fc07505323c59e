"""The hand finder: seeds, ranked and re-centred by the initialiser."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.depth import verdict
from rbfhand.depth.seeds import find_seeds
from rbfhand.depth.view import DepthView
from rbfhand.refine import Search
from rbfhand.sensor import Frame

_CONCEIVABLE = 0.05  # the initialiser's answer at a seed that earns a second look
# The log odds of a hand that earn a search: at once, after the likely places, and if there is no better place.
_LIKELY, _POSSIBLE, _LAST_RESORT = 0.0, -3.5, -6.5
_SAME_PLACE, _UNSETTLED = 70.0, 25.0  # the second is a move that calls for one more look [mm]


class Place(NamedTuple):
    centre: Array  # (3,) [mm]
    odds: float  # log odds that it is a hand


def _apart(first: Array, second: Array) -> float:
    return math.dist(first.tolist(), second.tolist())


def places(frame: Frame, camera: Camera, search: Search, judge: verdict.Verdict) -> Iterator[Place]:
    """What may be hands, likely ones first. They are found as they are asked for."""
    given: list[Place] = []

    def fresh(centre: Array) -> bool:
        return all(_apart(centre, other.centre) > _SAME_PLACE for other in given)

    def look(centre: Array) -> tuple[float, Place]:
        view = DepthView(frame.pixels, frame.unit, camera, centre)
        if view.is_empty:
            return 0.0, Place(centre, -np.inf)
        opinion = search.glance(view)
        odds = judge.odds(verdict.first_clues(view, opinion.present)).promising
        return opinion.present, Place(view.axes.dot(opinion.centre), odds)

    def give(place: Place) -> Iterator[Place]:
        if fresh(place.centre):
            given.append(place)
            yield place

    later = []
    for seed in filter(fresh, find_seeds(frame.pixels, frame.unit, camera)):
        present, place = look(seed)
        if present > _CONCEIVABLE and fresh(place.centre):
            first, place = place, look(place.centre)[1]
            if place.odds > _LAST_RESORT - 2 and _apart(place.centre, first.centre) > _UNSETTLED:
                place = look(place.centre)[1]
            if place.odds > _LIKELY:
                yield from give(place)
            else:
                later.append(place)
    for place in sorted(later, key=lambda place: -place.odds):
        if place.odds > (_POSSIBLE if given else _LAST_RESORT):
            yield from give(place)
