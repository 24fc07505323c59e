"""The hand detector: where in a thermal image a hand may be, and which way it may face."""

from collections.abc import Iterator, Sequence

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand.state import centre_of, centres_of
from rbfhand.kernels.jit import ZERO, fixed_kernel
from rbfhand.kernels.simd import argmax
from rbfhand.rbf.network import INITIALISER
from rbfhand.rbf.projection import Projection
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.duplicates import covers
from rbfhand.search.pursuit import Attempt
from rbfhand.search.sensor import Place
from rbfhand.search.specialists import Clustered, Networks
from rbfhand.thermal import orientations
from rbfhand.thermal.clean import clean
from rbfhand.thermal.localiser import Localiser, queries_at
from rbfhand.thermal.objective import ThermalObjective
from rbfhand.thermal.observation import Sighting, ThermalObservation
from rbfhand.thermal.patch import ThermalView
from rbfhand.thermal.seeds import seeds_of
from rbfhand.thermal.settings import LocaliserSettings, ThermalSettings

_MIRRORS = np.array([orientations.BACK, orientations.ORIENTATIONS + orientations.BACK])


class ThermalDetector:
    def __init__(self, networks: Networks, settings: ThermalSettings, shape: tuple[int, int]) -> None:
        self._seeds, self._settings, rolls = settings.seeds, settings.localiser, settings.localiser.rolls
        self._localiser = Localiser(networks.tables)
        self._objective = ThermalObjective(networks.tables, settings, shape)
        self._projection = Projection.named(networks.tables, "wide")
        self._initialisers = Clustered(networks, INITIALISER)
        self._rolls = np.tile(np.arange(rolls, dtype=np.float32) * 2 * np.pi / rolls, settings.seeds.most)
        self._firsts = np.arange(settings.seeds.most)[:, None] * rolls

    def places(self, frame: Frame, taken: Sequence[Array]) -> Iterator[Place]:
        """The distinct places that the localiser walks to from the image's blobs."""
        view, settings = _view(frame), self._settings
        queries = queries_at(seeds_of(view.image, view.lens, self._seeds)[0].repeat(settings.rolls, 0), self._rolls)
        responses = self._localiser.step(view.close_features, queries).reshape(-1, settings.rolls)
        queries = queries.take((responses.argsort()[:, : -settings.walkers - 1 : -1] + self._firsts).ravel(), 0)
        for _ in range(settings.steps):
            responses = self._localiser.step(view.close_features, queries)
        chances, order = self._chances(view, queries, settings.rough_committee), np.empty(len(queries), np.int64)
        for index in order[: _rank(queries, chances, settings, np.zeros((2, len(order)), np.float32), order)].tolist():
            sighting = self._sighting(view, queries[index], responses.item(index), settings.committee)
            yield Place(centres_of(sighting.query), detail=sighting)

    def observe(self, frame: Frame, place: Place, wanted: Wanted) -> ThermalObservation:
        return ThermalObservation(place.detail, wanted.sides, self._objective)

    def observe_again(self, frame: Frame, last: Attempt, wanted: Wanted) -> ThermalObservation:
        assert isinstance(last.observation, ThermalObservation)
        return ThermalObservation(self._near(_view(frame), last.observation.sighting), wanted.sides, self._objective)

    def _near(self, view: ThermalView, last: Sighting) -> Sighting:
        """Where the localiser walks to from the last frame's place. The orientations' chances are averaged over frames.

        While the localiser meets the hand at once, the initialiser is asked only now and then.
        """
        queries, settings = last.query[None].copy(), self._settings
        response = self._localiser.step(view.close_features, queries).item()
        if response > settings.steady * last.response and last.age < settings.oldest:
            return Sighting(view, queries[0], max(response, last.response), last.chances, last.age + 1)
        response = self._localiser.step(view.close_features, queries).item()
        now = self._sighting(view, queries[0], response, settings.rough_committee)
        memory = settings.memory ** (1 + last.age)
        earlier = memory * sum(now.chances.tolist()) / (sum(last.chances.tolist()) + 1e-6)  # which way, not whether
        return Sighting(view, now.query, response, earlier * last.chances + (1 - memory) * now.chances)

    def _chances(self, view: ThermalView, queries: Array, committee: int) -> Array:
        return self._initialisers.answer(self._projection.project(view.wide_features(queries)), committee)

    def _sighting(self, view: ThermalView, query: Array, response: float, committee: int) -> Sighting:
        """Ask the initialiser about a place and about its mirror image."""
        plain, mirrored = self._chances(view, orientations.turned(query[None], _MIRRORS), committee)
        return Sighting(view, query, response, np.maximum(plain + mirrored.take(orientations.OTHER_SIDE), 0) / 2)


def _view(frame: Frame) -> ThermalView:
    assert isinstance(frame.camera, Lens)
    return ThermalView(clean(frame.pixels[None]), frame.camera)


@fixed_kernel
def _rank(queries: Array, answers: Array, settings: LocaliserSettings, work: Array, order: Array) -> int:
    """List the distinct queries that the initialiser's answers make worth a search, the likeliest first."""
    chances, merits, count = work[0], work[1], 0
    for i in range(len(queries)):
        for orientation in range(answers.shape[1]):
            chances[i] += answers[i, orientation]
    for i in range(len(queries)):
        rival = ZERO
        for j in range(len(queries)):
            rival = max(rival, chances[j] * covers(queries[j], queries[i]))
        merits[i] = chances[i] * (1 - settings.swallows * rival)
    for _ in range(len(queries)):
        best = argmax(merits, len(merits))
        merits[best], (x, y, z) = -np.inf, centre_of(queries[best])
        if chances[best] > settings.unlikely:
            order[count], count = best, count + 1
            for i in range(len(queries)):
                a, b, c = centre_of(queries[i])
                chances[i] *= (a - x) ** 2 + (b - y) ** 2 + (c - z) ** 2 > settings.same**2 * (x * x + y * y + z * z)
    return count
