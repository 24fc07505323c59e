"""Following one hand through consecutive frames, with any sensor."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of, nodes_of
from rbfhand.hand.state import is_left
from rbfhand.kalman import Kalman
from rbfhand.sensor import Finding, Frame, Sensor, Wanted
from rbfhand.smoothing import OneEuro

_SURE = 0.7  # the confidence from which a frame teaches the hand's shape
_SUSPECT = 1.3  # a cost of this many times the usual calls for a full search
_LONGEST_TRUST = 90  # frames without one; a wrong pose can fit nearly as well as the right one
_JUMP = 50.0  # a mean joint movement that is a fresh start, not motion to smooth [mm]
_MEMORY = 60  # frames over which the shape is averaged
_TIP_NOISE = 2.5  # of a fingertip, for each unit of a sensor's jitter [mm]
_LEARNED = 0.25  # how far that average is trusted, beside a calibration


class Tracker:
    """Starts each frame from the last pose, and searches the whole frame in the same call if that goes badly."""

    def __init__(self, sensor: Sensor, wanted: Wanted) -> None:
        self._sensor, self._given = sensor, wanted
        self._track: _Track | None = None

    def __call__(self, frame: Frame, interval: float) -> Finding | None:
        """The hand in a frame that comes `interval` seconds after the last."""
        track, found = self._track, None
        if track and frame.camera in (None, track.last.camera):
            found = self._sensor.follow(frame, track.wanted, track.last)
        if track is None or found is None or track.doubts(found):
            if track and found and not track.is_worse(found):
                fresh = self._sensor.locate(frame._replace(camera=found.camera), track.wanted)
            else:  # it may be another hand
                fresh = self._sensor.locate(frame, self._given)
            if fresh and (found is None or _better(fresh, found, self._sensor.loyalty)):
                if found is None or _jumped(fresh.state, found.state):
                    track = None
                found = fresh
        if found is None:
            self._track = None
            return None
        if track is None or is_left(found.state) != track.is_left:
            track = _Track(found, self._given, self._sensor.jitter)
        self._track = track
        return self._track.extend(found, interval)


class _Track:
    """What has been learned of one hand since it was found."""

    def __init__(self, first: Finding, given: Wanted, jitter: float) -> None:
        self.last, self.wanted, self.is_left = first, given, is_left(first.state)
        self._calibrated = given.shape is not None
        self._filter, self._usual_cost = OneEuro(first.state, jitter), first.cost
        self._fingertip = Kalman(joints_of(first.state)[8], _TIP_NOISE * jitter)
        self._shape, self._taught, self._unchecked = np.zeros(4, np.float32), 0, 0

    def is_worse(self, followed: Finding) -> bool:
        return followed.cost > _SUSPECT * self._usual_cost

    def doubts(self, followed: Finding) -> bool:
        """Whether it is time for a full search: the sooner, the lower the confidence."""
        self._unchecked += 1
        doubt = self.is_worse(followed) or self._unchecked > _LONGEST_TRUST * followed.confidence**2
        self._unchecked *= not doubt
        return doubt

    def extend(self, found: Finding, interval: float) -> Finding:
        """Learn from the next finding, and return it steadied."""
        self.last = found
        self._usual_cost += 0.3 * (found.cost - self._usual_cost)
        if found.confidence > _SURE and not self._calibrated:
            self._taught = min(self._taught + 1, _MEMORY)
            self._shape += (found.state[state.SHAPE :] - self._shape) / self._taught
            self.wanted = Wanted(self.wanted.sides, self._shape, _LEARNED * self._taught / _MEMORY)
        steadied = self._filter(found.state, interval)
        measured, shown = nodes_of(np.array([found.state, steadied]))[:, 8, :3]
        fingertip = self._fingertip(measured, interval)
        fingertip[0] -= shown
        return found._replace(state=steadied, fingertip=fingertip)


def _better(fresh: Finding, followed: Finding, loyalty: float) -> bool:
    """Costs only compare at one place; between two things in the frame, confidence decides."""
    if np.linalg.norm(state.centres_of(fresh.state) - state.centres_of(followed.state)) > _JUMP:
        return followed.confidence < min(fresh.confidence, _SURE)
    return fresh.cost < loyalty * followed.cost


def _jumped(first: Array, second: Array) -> bool:
    moved = np.linalg.norm(joints_of(first) - joints_of(second), axis=1).mean()
    return bool(moved > _JUMP or is_left(first) != is_left(second))
