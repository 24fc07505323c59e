"""Following one hand through consecutive frames, with any sensor."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.pose import is_left
from rbfhand.sensor import Finding, Frame, Sensor, Wanted
from rbfhand.smoothing import OneEuro

_SURE = 0.8  # the confidence from which a frame teaches the hand's shape and usual cost
_SUSPECT = 1.35  # a cost of this many times the usual calls for a full search
_LONGEST_TRUST = 30  # frames without one; a wrong pose can fit nearly as well as the right one
_LOYALTY = 0.93  # the search wins with at most this share of the followed hand's cost
_JUMP = 50.0  # a mean joint movement that is a fresh start, not motion to smooth [mm]
_MEMORY = 60  # frames over which the shape is averaged


class Tracker:
    """Starts each frame from the last pose, and searches the whole frame in the same call if that goes badly."""

    def __init__(self, sensor: Sensor, wanted: Wanted, fps: float) -> None:
        self._sensor, self._given, self._interval = sensor, wanted, 1 / fps
        self._last: Finding | None = None
        self._restart()

    def _restart(self) -> None:
        self._wanted, self._shape, self._taught, self._trusted = self._given, np.zeros(4, np.float32), 0, 0
        self._usual_cost = np.inf
        self._filter: OneEuro | None = None

    def __call__(self, frame: Frame) -> Finding | None:
        last = self._last
        if last and frame.camera not in (None, last.camera):
            last = None
        found = self._sensor.follow(frame, self._wanted, last) if last else None
        self._trusted += 1
        if found is None or found.cost > _SUSPECT * self._usual_cost or self._trusted > _LONGEST_TRUST * found.confidence**4:
            self._trusted = 0
            known = frame._replace(camera=found.camera) if found else frame
            fresh = self._sensor.locate(known, self._wanted if found else self._given)
            if fresh and (found is None or _better(fresh, found)):
                if found is None or _jumped(fresh.state, found.state):
                    self._restart()
                found = fresh
        self._last = found
        if found is None:
            return None
        self._learn(found)
        if self._filter is None:
            self._filter = OneEuro(found.state)
        return found._replace(state=self._filter(found.state, self._interval))

    def _learn(self, found: Finding) -> None:
        self._usual_cost = min(found.cost, self._usual_cost) if self._taught == 0 else self._usual_cost
        self._usual_cost += 0.2 * (found.cost - self._usual_cost)
        if found.confidence > _SURE:
            self._taught = min(self._taught + 1, _MEMORY)
            self._shape += (found.state[state.SHAPE :] - self._shape) / self._taught
            if self._given.shape is None:
                self._wanted = Wanted(self._given.sides, self._shape, 0.01 * self._taught / _MEMORY)


def _better(fresh: Finding, followed: Finding) -> bool:
    """Costs only compare at one place; between two things in the frame, confidence decides."""
    if np.linalg.norm(state.centres_of(fresh.state) - state.centres_of(followed.state)) > _JUMP:
        return followed.confidence < min(fresh.confidence, _SURE)
    return fresh.cost < _LOYALTY * followed.cost


def _jumped(first: Array, second: Array) -> bool:
    moved = np.linalg.norm(joints_of(first) - joints_of(second), axis=1).mean()
    return bool(moved > _JUMP or is_left(first) != is_left(second))
