"""Coarse orientations: a right or a left hand that shows its palm, its back or either edge.

The initialiser gives the chance of each.
"""

import math

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.hand import state
from rbfhand.hand.anatomy import CENTRE
from rbfhand.kernels.jit import fixed_kernel, kernel
from rbfhand.kernels.simd import argmax
from rbfhand.thermal.settings import OrientationSettings

SIGHTS = np.array([(0, 0, -1), (0, 0, 1), (-1, 0, 0), (1, 0, 0)], np.float32)  # in the hand's frame
PALM, BACK, ORIENTATIONS = 0, 1, len(SIGHTS)
AS_IS_AND_MIRRORED = np.array([BACK, ORIENTATIONS + BACK])  # the orientations of a query and of its mirror image
OTHER_SIDE = np.roll(np.arange(2 * ORIENTATIONS), ORIENTATIONS)
_SAME_OUTLINE = np.array([5, 4, 2, 3, 1, 0, 6, 7])  # the other hand's back for a palm, and so on
_AXES = np.concatenate([rotations.upright(SIGHTS), state.MIRROR[:, None] * rotations.upright(SIGHTS)])
_FLAT = np.array([1.6, 1.6, 1, 1])  # a hand counts as edge-on only when it has turned about 60°


def orientation_of(sights: Array) -> Array:
    """The orientation (N,) that lines of sight (N, 3) in the hand's frame show."""
    return (sights @ SIGHTS.T * _FLAT).argmax(1)


def with_sights(features: Array, chosen: Array) -> Array:
    """The specialists' raw features: the encoder's (N, FEATURES) in `chosen` orientations, and their lines of sight."""
    return np.concatenate([features, SIGHTS[chosen % ORIENTATIONS]], axis=1)


def with_memory(chances: Array, earlier: float, settings: OrientationSettings) -> tuple[Array, float]:
    """One frame's chances, given the `earlier` log odds of a left hand; and those log odds as they are now."""
    chances = np.maximum(chances, settings.least_chance)
    right, left = chances.reshape(2, -1).sum(1).tolist()
    earlier *= settings.memory
    chances[ORIENTATIONS:] *= math.exp(earlier)
    return chances, earlier + settings.novelty * math.log(left / right)


def likeliest(chances: Array, sides: slice, most: int, settings: OrientationSettings) -> tuple[Array, Array]:
    """Up to `most` orientations of the hands that are wanted, the likeliest first, and their chances' logarithms."""
    chosen, work = np.empty(most, np.int64), np.zeros(2 * ORIENTATIONS + most, np.float32)
    count = _prefer(chances, sides.start * ORIENTATIONS, sides.stop * ORIENTATIONS, settings, work, chosen)
    return chosen[:count], work[2 * ORIENTATIONS :][:count]


@fixed_kernel
def _prefer(chances: Array, first: int, end: int, settings: OrientationSettings, work: Array, chosen: Array) -> int:
    total, power = 0.0, 1 if end - first == 2 * ORIENTATIONS else settings.one_side_power
    for k in range(first, end):
        own, other = chances[k], chances[_SAME_OUTLINE[k]]
        work[k] = (own + settings.same_outline * other) * settings.preference[k % ORIENTATIONS] ** power
        total += work[k]
    for n in range(len(chosen)):
        best = chosen[n] = argmax(work, 2 * ORIENTATIONS)
        if n and not work[best] > settings.hopeless * total:
            return n
        work[2 * ORIENTATIONS + n], work[best] = np.log(work[best] / total), 0
    return len(chosen)


def turned(queries: Array, chosen: Array) -> Array:
    """Typical hands (N, STATE) where queries (N or 1, STATE) are, in `chosen` orientations: the right's first."""
    hands = np.empty((len(chosen), state.STATE), np.float32)
    _turn(np.ascontiguousarray(queries, np.float32), chosen, hands)
    return hands


@kernel
def _turn(queries: Array, chosen: Array, hands: Array) -> None:
    for n in range(len(hands)):
        query, hand, turn = queries[min(n, len(queries) - 1)], hands[n], _AXES[chosen[n]]
        for k in range(len(hand)):
            hand[k] = query[k]
        for k in range(3):
            axis = state.turn_to_camera(query, turn[0, k], turn[1, k], turn[2, k])
            for row in range(3):
                hand[state.AXES + 3 * row + k] = axis[row]
                hand[row] += (query[state.AXES + 3 * row + k] - axis[row]) * CENTRE[k]
