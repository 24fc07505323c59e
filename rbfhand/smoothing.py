"""The One Euro filter (Casiez, Roussel and Vogel, 2012) on a hand's state: steady at rest, prompt in motion."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state

_REST_CUTOFF, _SPEED_CUTOFF = 1.0, 3.0  # [Hz]
_BETA = 0.1  # how fast the cutoff rises with speed [Hz / (mm/s)]
# About how far each number of a state moves the joints [mm for each unit], and the groups that share one speed.
_LEVERS = np.array([*[1] * 3, *[70] * 9, *[70, 80, 45, 20] * 5, *[0] * 7], np.float32)
_GROUPS = np.array([0] * state.ANGLES + [digit for digit in range(1, 6) for _ in range(4)] + [0] * 7)


class OneEuro:
    """Filters consecutive states of one hand. The palm and each digit have a speed of their own."""

    def __init__(self, first: Array, jitter: float = 1.0) -> None:
        self._beta = _BETA / jitter
        self._value, self._velocity = first, np.zeros_like(first)

    def __call__(self, hand: Array, interval: float) -> Array:
        """The steadied state, `interval` seconds after the last."""
        change = hand - self._value
        self._velocity += _gain(_SPEED_CUTOFF, interval) * (change / interval - self._velocity)
        speeds = np.sqrt(np.bincount(_GROUPS, np.square(self._velocity * _LEVERS)))
        speeds[1:] += speeds[0]  # a digit's angles make up for the palm's errors, so they must not lag behind it
        gains = _gain(_REST_CUTOFF + self._beta * speeds, interval)
        value = (self._value + gains[_GROUPS] * change).astype(np.float32)
        u, _, vt = np.linalg.svd(state.axes_of(value))
        state.axes_of(value)[:] = u @ vt
        self._value = value
        return value.copy()


def _gain(cutoff: Array | float, interval: float) -> Array:
    return 1 / (1 + 1 / (2 * np.pi * interval * np.asarray(cutoff)))
