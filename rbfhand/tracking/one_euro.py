"""The One Euro filter (Casiez, Roussel and Vogel, 2012) on a hand's state: steady at rest, prompt in motion."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.state import straighten
from rbfhand.kernels.jit import helper, kernel
from rbfhand.search.settings import TrackingSettings

# About how far each number of a state moves the joints [mm for each unit], and the groups that share one speed.
_LEVERS = np.array([*[1] * 3, *[70] * 9, *[70, 80, 45, 20] * 5, *[0] * 7], np.float32)
_GROUPS = np.array([0] * state.ANGLES + [digit for digit in range(1, 6) for _ in range(4)] + [0] * 7)


class OneEuro:
    """Filters consecutive states of one hand. The palm and each digit have a speed of their own."""

    def __init__(self, first: Array, settings: TrackingSettings) -> None:
        self._tuning = settings.rest_cutoff, settings.speed_cutoff, settings.beta / settings.jitter
        self._value, self._velocity = first.copy(), np.zeros_like(first)
        self._speeds = np.empty(6, np.float32)

    def __call__(self, hand: Array, interval: float) -> Array:
        """The steadied state, `interval` seconds after the last."""
        _steady(hand, interval, self._tuning, self._value, self._velocity, self._speeds)
        return self._value.copy()


@helper
def gain(cutoff: float, interval: float) -> float:
    return 1 / (1 + 1 / (2 * np.pi * interval * cutoff))


@kernel
def _steady(
    hand: Array, interval: float, tuning: tuple[float, float, float], value: Array, velocity: Array, speeds: Array
) -> None:
    rest_cutoff, speed_cutoff, beta = tuning
    speeds[:] = 0
    for i in range(len(hand)):
        velocity[i] += gain(speed_cutoff, interval) * ((hand[i] - value[i]) / interval - velocity[i])
        speeds[_GROUPS[i]] += (velocity[i] * _LEVERS[i]) ** 2
    for i in range(len(hand)):
        # A digit's angles make up for the palm's errors, so they must not lag behind it.
        speed = np.sqrt(speeds[0]) + (np.sqrt(speeds[_GROUPS[i]]) if _GROUPS[i] else 0)
        value[i] += gain(rest_cutoff + beta * speed, interval) * (hand[i] - value[i])
    straighten(value)
