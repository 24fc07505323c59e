"""From a whole depth frame to a hand: which places to search, and which result to keep."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.depth import focal, verdict
from rbfhand.depth.places import places
from rbfhand.depth.pursuit import ALL_CHORES, TURNS, Attempt, Chores, Pursuit
from rbfhand.depth.view import DepthView
from rbfhand.hand import anatomy, state
from rbfhand.refine import Networks
from rbfhand.sensor import Finding, Frame, Wanted, chance

_MOST_PLACES = 3
# Log odds of a hand. Below the first there is none; above the second the search stops.
# At the first, about one simulated scene of clutter in fifty shows a false hand.
_DOUBTFUL, _CLEAR = -1.5, 2.5
_UPSET = 2.5  # by how much a search can raise the log odds of a place
_CONTINUITY = 2.5  # what it adds to them that a hand was there a moment ago, and fitted little better


class DepthSensor:
    """Not for use from several threads at once."""

    jitter, loyalty = 1.0, 0.93

    def __init__(self, tables: Mapping[str, Array], networks: Networks, fit: bool = True) -> None:
        self.pursuit = Pursuit(tables, networks, fit)

    def locate(self, frame: Frame, wanted: Wanted) -> Finding | None:
        attempts = self.attempts(frame, frame.camera, wanted) if frame.camera else self._with_any_focal(frame, wanted)
        best = self._best(attempts)
        return best and self._finding(best)

    def follow(self, frame: Frame, wanted: Wanted, last: Finding) -> Finding | None:
        centre, scale = state.centres_of(last.state), last.state[state.SIZE] / anatomy.SIZE
        view = DepthView(frame.pixels, frame.unit, last.camera, centre, scale)
        if view.is_empty:
            return None
        chores = last.memory or ALL_CHORES
        attempt = self.pursuit.onward(view, state.turned(last.state, view.axes.T), last.cost, wanted, chores)
        odds = self._is_hand(attempt) + _CONTINUITY * (attempt.cost < 1.2 * last.cost)
        chores = Chores((chores.turn + 1) % TURNS, attempt.clues[verdict.PRESENT])
        return self._finding(attempt)._replace(memory=chores) if odds > _DOUBTFUL else None

    def attempts(self, frame: Frame, camera: Camera, wanted: Wanted) -> Iterator[Attempt]:
        """Searches of the likeliest places, one by one, for as long as the next could still be the better hand."""
        bar = -np.inf
        for place in islice(places(frame, camera, self.pursuit.search, self.pursuit.verdict), _MOST_PLACES):
            if place.odds < bar:
                return
            if attempt := self.pursuit.afresh(frame, camera, place.centre, wanted):
                yield attempt
                bar = max(bar, self._is_hand(attempt) - _UPSET)

    def _with_any_focal(self, frame: Frame, wanted: Wanted) -> Iterator[Attempt]:
        for camera in focal.guesses(frame):
            rough = self._best(self.attempts(frame, camera, Wanted(wanted.sides)))
            if rough and (attempt := focal.focused(self.pursuit, frame, rough, wanted)):
                yield attempt

    def _is_hand(self, attempt: Attempt) -> float:
        return self.pursuit.verdict.odds(attempt.clues).hand

    def _best(self, attempts: Iterable[Attempt]) -> Attempt | None:
        best, most = None, _DOUBTFUL
        for attempt in attempts:
            if (odds := self._is_hand(attempt)) > most:
                best, most = attempt, odds
            if most > _CLEAR:
                break
        return best

    def _finding(self, attempt: Attempt) -> Finding:
        return finding(attempt, self.pursuit.verdict)


def finding(attempt: Attempt, judge: verdict.Verdict) -> Finding:
    """An attempt that is taken for a hand, in the camera frame."""
    view, hand, cost, clues = attempt
    confidence = chance(judge.odds(clues).right)
    return Finding(state.turned(hand, view.axes), confidence, cost, verdict.hidden_joints(view, hand), view.camera)
