"""The hand detector: where in a thermal image a hand may be, and which way it may face."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand.state import centres_of
from rbfhand.rbf.network import INITIALISER
from rbfhand.rbf.projection import Projection
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.pursuit import Attempt
from rbfhand.search.sensor import Place
from rbfhand.search.specialists import Clustered, Networks
from rbfhand.thermal import orientations
from rbfhand.thermal.encoder import WEIGHTS, Encoder
from rbfhand.thermal.localiser import ODDS, Localiser, queries_of
from rbfhand.thermal.objective import ThermalObjective
from rbfhand.thermal.observation import Sighting, ThermalObservation
from rbfhand.thermal.patch import patches_of
from rbfhand.thermal.planes import Planes
from rbfhand.thermal.queries import misses
from rbfhand.thermal.settings import ThermalSettings

_FIRST = np.zeros(2, np.int64)


class _Survey(NamedTuple):
    """One frame, and its places. Their details are the localiser's queries."""

    frame: Frame
    planes: Planes
    places: list[Place]


class ThermalDetector:
    def __init__(self, networks: Networks, settings: ThermalSettings, shape: tuple[int, int]) -> None:
        with np.load(WEIGHTS) as weights:
            self._localiser, self._encoder = Localiser(weights, shape), Encoder(weights)
        self._settings, self._objective = settings.detector, ThermalObjective(networks.tables, settings, shape)
        self._initialisers = Clustered(networks, INITIALISER)
        self._projection = Projection.named(networks.tables, "wide")
        self._latest: _Survey | None = None

    def places(self, frame: Frame, taken: Sequence[Array]) -> Iterator[Place]:
        for place in self._survey(frame).places:
            if _miss(place, taken) > self._settings.same:
                yield place

    def observe(self, frame: Frame, place: Place, wanted: Wanted) -> ThermalObservation | None:
        survey = self._survey(frame)
        if place.detail is None:
            place = min(survey.places, key=lambda other: math.dist(other.centre, place.centre))
        return self._observation(survey, place, wanted, None)

    def observe_again(self, frame: Frame, last: Attempt, wanted: Wanted) -> ThermalObservation | None:
        """At the nearest place that is no nearer to another hand; or, if the localiser has lost it, where it was."""
        assert isinstance(last.observation, ThermalObservation)
        survey, before = self._survey(frame), last.observation.sighting
        place, least = Place(last.centre, self._settings.unlikely, before.query), self._settings.reach
        for other in survey.places:
            miss = _miss(other, [last.state]) + self._settings.doubt * max(-other.odds, 0)
            if miss < min(least, _miss(other, wanted.taken)):
                place, least = other, miss
        return self._observation(survey, place, wanted, before)

    def _survey(self, frame: Frame) -> _Survey:
        """It is kept for the frame's other hands."""
        if not self._latest or self._latest.frame is not frame:
            assert isinstance(frame.camera, Lens)
            planes = Planes.of(frame.pixels[None], frame.camera)
            peaks = self._localiser(planes.channels[0], self._settings.peaks, self._settings.unlikely)
            queries = queries_of(peaks, frame.camera)
            self._latest = _Survey(
                frame, planes, [*map(Place, centres_of(queries), peaks[:, ODDS].tolist(), queries, strict=True)]
            )
        return self._latest

    def _observation(
        self, survey: _Survey, place: Place, wanted: Wanted, before: Sighting | None
    ) -> ThermalObservation | None:
        """The encoder sees a place and its mirror image, since the mean of the two errs less."""
        queries = orientations.turned(place.detail[None], orientations.AS_IS_AND_MIRRORED)
        seen, settings = self._encoder(patches_of(survey.planes, _FIRST, queries)), self._settings
        opinions = place.odds, *(sum(pair.tolist()) / 2 for pair in (seen.odds, seen.log_errors))
        if opinions[1] < settings.no_hand:
            return None
        chances = self._initialisers.answer(self._projection.project(seen.start_features), settings.committee)
        chances, features = (
            (plain + mirrored.take(orientations.OTHER_SIDE, 0)) / 2 for plain, mirrored in (chances, seen.features)
        )
        sides = orientations.with_memory(
            chances, before.leftness if before else 0, self._objective.settings.orientations
        )
        sighting = Sighting(survey.planes.images[0], survey.planes.lens, place.detail, opinions, *sides, features)
        return ThermalObservation(sighting, wanted.sides, self._objective)


def _miss(place: Place, hands: Sequence[Array]) -> float:
    return misses(place.detail[None], np.array([hands])).min() if hands else math.inf
