"""Telling two hands from two attempts at one."""

import math
from collections.abc import Sequence

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.distance import skin_distances
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import centre_of, centres_of
from rbfhand.kernels.jit import helper, kernel
from rbfhand.search.pursuit import Attempt
from rbfhand.search.settings import PlaceSettings

_REACH = 130.0  # from a hand's middle to its fingertips, and a little more [mm]
_GRAZE, _SHARED = 3.0, 0.3  # [mm] joints lie deeper in their own hand; and the share of them that two hands never have
_NEARER = 1.5  # a finger passes for a hand that is at least this many times as far away


@helper
def covers(near: Array, far: Array) -> bool:
    """Whether one state is much nearer than another and covers it, so that the other may be its finger."""
    (x, y, z), (a, b, c) = centre_of(near), centre_of(far)
    close, distant = np.sqrt(x * x + y * y + z * z), np.sqrt(a * a + b * b + c * c)
    return close < distant / _NEARER and x * a + y * b + z * c > close * distant * np.cos(_REACH / max(close, 100))


@kernel
def _covers(near: Array, far: Array) -> bool:
    return covers(near, far)


def are_one(first: Array, second: Array, apart: float) -> bool:
    """Whether two states' middles are not `apart` [mm], or one lies largely in the other's skin."""
    between = math.dist(centres_of(first).tolist(), centres_of(second).tolist())
    pairs = ((first, second), (second, first)) if between < 3 * _REACH else ()
    return between < apart or any((skin_distances(a, joints_of(b)) < _GRAZE).mean() > _SHARED for a, b in pairs)


def distinct_hands(attempts: Sequence[Attempt], settings: PlaceSettings) -> list[Attempt]:
    """The attempts that are hands, the likeliest first. None is at another's place, or a part of another."""
    wholes, parts = list(attempts), set()
    for later, part in enumerate(attempts if settings.part_credit else ()):
        for earlier, whole in enumerate(attempts[:later] if part.hand_odds > settings.threshold else ()):
            odds = whole.hand_odds + settings.part_credit
            if odds > settings.threshold and _covers(whole.state, part.state):
                wholes[earlier] = whole._replace(hand_odds=odds)
                parts.add(later)
    hands: list[Attempt] = []
    likely = (
        whole for index, whole in enumerate(wholes) if whole.hand_odds > settings.threshold and index not in parts
    )
    for attempt in sorted(likely, key=lambda attempt: -attempt.hand_odds):
        if not any(are_one(attempt.state, other.state, settings.same_hand) for other in hands):
            hands.append(attempt)
    return hands
