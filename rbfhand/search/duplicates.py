"""Telling two hands from two attempts at one."""

import math
from collections.abc import Sequence

from rbfhand.arrays import Array
from rbfhand.hand.distance import skin_distances
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import centres_of
from rbfhand.search.pursuit import Attempt
from rbfhand.search.settings import PlaceSettings

_REACH = 130.0  # from a hand's middle to its fingertips, and a little more [mm]
_GRAZE, _SHARED = 3.0, 0.3  # [mm] joints lie deeper in their own hand; and the share of them that two hands never have


def are_one(first: Array, second: Array, apart: float) -> bool:
    """Whether two states' middles are not `apart` [mm], or one lies largely in the other's skin."""
    between = math.dist(centres_of(first).tolist(), centres_of(second).tolist())
    pairs = ((first, second), (second, first)) if between < 3 * _REACH else ()
    return between < apart or any((skin_distances(a, joints_of(b)) < _GRAZE).mean() > _SHARED for a, b in pairs)


def distinct_hands(attempts: Sequence[Attempt], settings: PlaceSettings) -> list[Attempt]:
    """The attempts that are hands, the likeliest first. None is at another's place."""
    hands: list[Attempt] = []
    likely = (attempt for attempt in attempts if attempt.hand_odds > settings.threshold)
    for attempt in sorted(likely, key=lambda attempt: -attempt.hand_odds):
        if not any(are_one(attempt.state, other.state, settings.same_hand) for other in hands):
            hands.append(attempt)
    return hands
