"""From a whole thermal frame to a hand: which places to search, and which result to keep."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.refine import Networks, Search
from rbfhand.sensor import Finding, Frame, Wanted, chance
from rbfhand.thermal.clean import clean
from rbfhand.thermal.lens import Lens
from rbfhand.thermal.patch import ThermalView
from rbfhand.thermal.places import Finder, covers
from rbfhand.thermal.pursuit import Attempt, Pursuit
from rbfhand.thermal.scout import Scout
from rbfhand.thermal.verdict import Verdict

_MOST_PLACES = 2
_HAND = 0.6  # the log odds from which there is a hand
_CONTINUITY = 2.0  # what it adds to them that one was there a moment ago
_FINGER = 1.5  # and that a part of it, such as a finger, passes for a hand by itself


class ThermalSensor:
    """Not for use from several threads at once."""

    jitter, loyalty = 6.0, 0.7

    def __init__(self, tables: Mapping[str, Array], networks: Networks, fit: bool = True) -> None:
        search = Search(tables, networks)
        self._finder, self._pursuit = Finder(Scout(tables), search), Pursuit(tables, search, fit)
        self._fit = fit

    @cached_property
    def _verdict(self) -> Verdict:
        return Verdict(self._fit)

    def locate(self, frame: Frame, wanted: Wanted) -> Finding | None:
        first = None
        for attempt in self.attempts(frame, wanted):
            if found := self._finding(attempt, frame, wanted, 0):
                if first and covers(first.state, attempt.state):
                    return self._finding(first, frame, wanted, _FINGER) or found
                return found
            first = attempt
        return None

    def follow(self, frame: Frame, wanted: Wanted, last: Finding) -> Finding | None:
        view = _view(frame)
        place = self._finder.near(view, last.memory.place)
        attempt = self._pursuit(view, place, wanted.sides, last.memory.state)
        return self._finding(attempt, frame, wanted, _CONTINUITY)

    def attempts(self, frame: Frame, wanted: Wanted) -> Iterator[Attempt]:
        """Searches of the likeliest places, one by one."""
        view = _view(frame)
        for place in islice(self._finder.anywhere(view), _MOST_PLACES):
            yield self._pursuit(view, place, wanted.sides)

    def _finding(self, attempt: Attempt, frame: Frame, wanted: Wanted, credit: float) -> Finding | None:
        is_hand, is_right = self._verdict.odds(attempt.clues)
        if not is_hand + credit > _HAND:
            return None
        hand = attempt.state.copy()
        state.resize(hand, SIZE if wanted.shape is None else wanted.shape[0])
        confidence = chance(is_hand + credit) * chance(is_right)
        assert frame.camera
        return Finding(hand, confidence, attempt.cost, attempt.hidden, frame.camera, attempt)


def _view(frame: Frame) -> ThermalView:
    assert isinstance(frame.camera, Lens)
    return ThermalView(clean(frame.pixels[None]), frame.camera)
