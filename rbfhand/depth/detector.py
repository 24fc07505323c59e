"""The hand detector: the finder's seeds, ranked and re-centred by the localiser."""

import math
from collections.abc import Callable, Iterator, Sequence

from rbfhand.arrays import Array
from rbfhand.depth.encoder import Encoder, Encoding, aim_at, localised
from rbfhand.depth.finder import find_seeds
from rbfhand.depth.initialiser import Initialiser, Opinion
from rbfhand.depth.objective import DepthObjective
from rbfhand.depth.observation import DepthObservation
from rbfhand.depth.settings import DepthSettings
from rbfhand.depth.view import DepthView, Mask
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
    """A place's detail is the localiser's aim at it."""

    def __init__(self, networks: Networks, verdict: Verdict, settings: DepthSettings) -> None:
        self._settings, self._finder, self._encoder = settings, verdict.finder_layers, Encoder()
        self._initialiser = Initialiser(networks, settings.starts)
        self._objective = DepthObjective(networks.tables, settings)

    def places(self, frame: Frame, taken: Sequence[Array]) -> Iterator[Place]:
        settings, given, later = self._settings.glances, list[Place](), []
        for seed in find_seeds(frame, self._finder, self._settings.finder):
            if self._is_fresh(seed, given, taken):
                place = self._localised(frame, seed, settings.hopeless_further if taken else settings.hopeless)
                if place.odds < settings.likely:
                    later.append(place)
                elif self._is_fresh(place.centre, given, taken):
                    given.append(place)
                    yield place
        for place in sorted(later, key=lambda place: -place.odds):
            least = settings.possible if given or taken else settings.last_resort
            if place.odds > least and self._is_fresh(place.centre, given, taken):
                given.append(place)
                yield place

    def observe(self, frame: Frame, place: Place, wanted: Wanted) -> DepthObservation | None:
        settings = self._settings.encoder
        encoding = self._encoder.encode(frame, place.detail or self._localised(frame, place.centre).detail)
        if encoding.odds < (settings.no_further_hand if wanted.taken else settings.no_hand):
            return None
        opinion = self._initialiser.ask(encoding)
        size = opinion.hand[state.SIZE] if wanted.shape is None else wanted.shape[0]
        view = DepthView(frame, opinion.centre, size / anatomy.SIZE, wanted.taken, self._mask(encoding))
        return self._observation(view, lambda: opinion, None, wanted)

    def observe_again(self, frame: Frame, last: Attempt, wanted: Wanted) -> DepthObservation | None:
        """The encoder is asked at once only if its mask mattered a moment ago, or the hand fitted badly."""
        assert isinstance(last.observation, DepthObservation)
        scale = last.state.item(state.SIZE) / anatomy.SIZE
        aim = aim_at(last.centre, state.axes_of(last.state)[:, 1], scale)
        crowded = last.observation.view.overruled > self._settings.encoder.crowded or last.pose_odds < 0
        encoding = self._encoder.encode(frame, aim) if crowded else None
        view = DepthView(frame, last.centre, scale, wanted.taken, encoding and self._mask(encoding))
        return self._observation(
            view, lambda: self._initialiser.ask(encoding or self._encoder.encode(frame, aim)), last, wanted
        )

    def _mask(self, encoding: Encoding) -> Mask:
        return Mask(encoding.aim, encoding.mask, self._settings.encoder.mask_margin)

    def _observation(
        self, view: DepthView, opinion: Callable[[], Opinion], last: Attempt | None, wanted: Wanted
    ) -> DepthObservation | None:
        if view.is_empty:
            return None
        return DepthObservation(view, opinion, last, wanted, self._initialiser, self._objective)

    def _localised(self, frame: Frame, spot: Array, hopeless: float = -math.inf) -> Place:
        settings, aim = self._settings.glances, aim_at(spot)
        for _ in range(settings.most):
            start, (aim, odds) = aim, localised(self._encoder.localiser, frame, aim)
            if odds < hopeless or _apart(start.centre, aim.centre) < settings.settled:
                break
        return Place(aim.centre, odds, aim)

    def _is_fresh(self, centre: Array, given: Sequence[Place], taken: Sequence[Array]) -> bool:
        settings = self._settings.glances
        return all(_apart(centre, other.centre) > settings.same_place for other in given) and all(
            skin_distances(hand, centre[None]).item() > settings.on_hand for hand in taken
        )
