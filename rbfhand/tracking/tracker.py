"""Following one hand through consecutive frames, with any method."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of, nodes_of
from rbfhand.hand.state import is_left
from rbfhand.search.detection import Detection, Frame, Method, Wanted
from rbfhand.search.settings import TrackingSettings
from rbfhand.tracking.kalman import Kalman
from rbfhand.tracking.one_euro import OneEuro


class Tracker:
    """Starts each frame from the last pose, and searches the whole frame in the same call if that goes badly."""

    def __init__(self, method: Method, wanted: Wanted) -> None:
        self._method, self._given, self._settings = method, wanted, method.tracking
        self._track: _Track | None = None

    def __call__(self, frame: Frame, interval: float) -> list[Detection]:
        """The hand, if any, in a frame that comes `interval` seconds after the last."""
        track, found = self._track, None
        if track and frame.camera in (None, track.last.camera):
            found = self._method.follow(frame, track.wanted, track.last)
        if track is None or found is None or track.doubts(found):
            if track and found and not track.is_worse(found):
                fresh = self._method.detect(frame._replace(camera=found.camera), track.wanted)
            else:  # it may be another hand
                fresh = self._method.detect(frame, self._given)
            if fresh and (found is None or self._better(fresh[0], found)):
                if found is None or self._jumped(fresh[0].state, found.state):
                    track = None
                found = fresh[0]
        if found is None:
            self._track = None
            return []
        if track is None or is_left(found.state) != track.is_left:
            track = _Track(found, self._given, self._settings)
        self._track = track
        return [track.extend(found, interval)]

    def _better(self, fresh: Detection, followed: Detection) -> bool:
        """Costs only compare at one place; between two things in the frame, confidence decides."""
        if np.linalg.norm(state.centres_of(fresh.state) - state.centres_of(followed.state)) > self._settings.jump:
            return followed.confidence < min(fresh.confidence, self._settings.sure)
        return fresh.cost < self._settings.switch_ratio * followed.cost

    def _jumped(self, first: Array, second: Array) -> bool:
        moved = np.linalg.norm(joints_of(first) - joints_of(second), axis=1).mean()
        return bool(moved > self._settings.jump or is_left(first) != is_left(second))


class _Track:
    """What has been learned of one hand since it was found."""

    def __init__(self, first: Detection, given: Wanted, settings: TrackingSettings) -> None:
        self.last, self.wanted, self.is_left = first, given, is_left(first.state)
        self._settings, self._calibrated = settings, given.shape is not None
        self._filter, self._usual_cost = OneEuro(first.state, settings), first.cost
        self._fingertip = Kalman(joints_of(first.state)[8], settings.tip_noise * settings.jitter, settings.tip_agility)
        self._shape, self._taught, self._unchecked = np.zeros(4, np.float32), 0, 0

    def is_worse(self, followed: Detection) -> bool:
        return followed.cost > self._settings.suspect * self._usual_cost

    def doubts(self, followed: Detection) -> bool:
        """Whether it is time for a full search: the sooner, the lower the confidence."""
        self._unchecked += 1
        doubt = self.is_worse(followed) or self._unchecked > self._settings.longest_trust * followed.confidence**2
        self._unchecked *= not doubt
        return doubt

    def extend(self, found: Detection, interval: float) -> Detection:
        """Learn from the next detection, and return it steadied."""
        self.last, settings = found, self._settings
        self._usual_cost += settings.cost_gain * (found.cost - self._usual_cost)
        if found.confidence > settings.sure and not self._calibrated:
            self._taught = min(self._taught + 1, settings.shape_frames)
            self._shape += (found.state[state.SHAPE :] - self._shape) / self._taught
            self.wanted = Wanted(
                self.wanted.sides, self._shape, settings.shape_trust * self._taught / settings.shape_frames
            )
        steadied = self._filter(found.state, interval)
        measured, shown = nodes_of(np.array([found.state, steadied]))[:, 8, :3]
        fingertip = self._fingertip(measured, interval)
        fingertip[0] -= shown
        return found._replace(state=steadied, fingertip=fingertip)
