"""One hand's identity, and what has been learned of it."""

import math

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of, nodes_of
from rbfhand.hand.state import is_left
from rbfhand.search.detection import Detection, Wanted
from rbfhand.search.settings import NEVER, TrackingSettings
from rbfhand.tracking.kalman import Kalman
from rbfhand.tracking.one_euro import OneEuro
from rbfhand.tracking.outline_filter import OutlineFilter

_COASTS = 0.2  # [s] for which a lost hand is taken to keep its velocity


class Track:
    def __init__(self, number: int, first: Detection, given: Wanted, settings: TrackingSettings) -> None:
        self.id, self._given, self._settings, self.is_left = number, given, settings, is_left(first.state)
        self.unseen = 0.0  # for how long it has been lost [s]
        self._votes, self._quaternion = 0.0, np.zeros(4, np.float32)
        self.restart(first)

    def restart(self, first: Detection) -> Detection:
        """Forget all but the identity, since the hand has jumped."""
        settings, self.last, self.wanted = self._settings, first, self._given
        self._votes = self._votes * (self.is_left == is_left(first.state)) + (first.confidence > settings.sure)
        self._filter = (
            OutlineFilter(first.state, settings.outline) if settings.outline else OneEuro(first.state, settings)
        )
        self._usual_cost, self.is_left = first.cost, is_left(first.state)
        self._fingertip = Kalman(joints_of(first.state)[8], settings.tip_noise * settings.jitter, settings.tip_agility)
        self._shape, self._taught, self._unchecked = np.zeros(4, np.float32), 0, 0
        self._velocity: Array = np.zeros(3, np.float32)
        return first

    @property
    def is_firm(self) -> bool:
        """Whether full searches have settled its side. A followed pose says nothing of the other side."""
        return self._votes >= self._settings.firm

    def is_worse(self, followed: Detection) -> bool:
        return followed.cost > self._settings.suspect * self._usual_cost

    def doubts(self, followed: Detection) -> bool:
        """Whether it is time for a full search: the sooner, the lower the confidence."""
        self._unchecked += 1
        trust = min(
            self._settings.longest_trust * followed.confidence**2, NEVER if self.is_firm else self._settings.probation
        )
        doubt = self.is_worse(followed) or self._unchecked > trust
        self._unchecked *= not doubt
        return doubt

    def better(self, followed: Detection, fresh: Detection) -> Detection:
        """Of two poses at its place."""
        settings, flips = self._settings, is_left(fresh.state) != self.is_left
        if fresh.confidence > settings.sure:
            self._votes = max(self._votes - 1, 0) if flips else min(self._votes + 1, settings.firm + 1)
        if fresh.cost >= (settings.flip_ratio if flips and self.is_firm else settings.switch_ratio) * followed.cost:
            return followed
        moved = np.linalg.norm(joints_of(fresh.state) - joints_of(followed.state), axis=1).mean()
        return self.restart(fresh) if flips or moved > settings.jump else fresh

    def miss(self, hand: Detection, interval: float) -> float:
        """How far a hand is from where this lost one was heading. Below 1 it may be this; the other side adds ½."""
        settings, unseen = self._settings, self.unseen + interval
        expected = state.centres_of(self.last.state) + min(unseen, _COASTS) * self._velocity
        apart = math.dist(expected.tolist(), state.centres_of(hand.state).tolist())
        return apart / (settings.reach + settings.speed * unseen) + (is_left(hand.state) != self.is_left) / 2

    def extend(self, found: Detection | None, interval: float) -> Detection | None:
        """Learn from the next frame's detection, and return it steadied."""
        self.unseen = 0.0 if found else self.unseen + interval
        if found is None:
            return None
        if is_left(found.state) != self.is_left:  # a CNN follows a hand to either side
            self.restart(found)
        self.last, settings = found, self._settings
        self._usual_cost += settings.cost_gain * (found.cost - self._usual_cost)
        if found.confidence > settings.sure and self._given.shape is None:
            self._taught = min(self._taught + 1, settings.shape_frames)
            self._shape += (found.state[state.SHAPE :] - self._shape) / self._taught
            certainty = settings.shape_trust * self._taught / settings.shape_frames
            self.wanted = Wanted(self.wanted.sides, self._shape, certainty)
        steadied = self._filter(found.state, interval)
        measured, shown = nodes_of(np.array([found.state, steadied]))[:, 8, :3]
        fingertip = self._fingertip(measured, interval)
        fingertip[0] -= shown
        self._velocity = fingertip[1]
        return found._replace(state=steadied, fingertip=fingertip, id=self.id)

    def keep_sign(self, quaternion: Array) -> None:
        if quaternion @ self._quaternion < 0:
            quaternion *= -1
        self._quaternion = quaternion.copy()
