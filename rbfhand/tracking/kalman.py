"""The Kalman filter that TAPOR puts on the index fingertip (its section 5.5), at constant velocity."""

import numpy as np

from rbfhand.arrays import Array

_FIRST_SPEED = 500.0  # [mm/s]


class Kalman:
    """Follows a point, measured to `noise` [mm] along each axis, whose velocity wanders by `agility` [mm²/s³].

    The axes share one covariance.
    """

    def __init__(self, first: Array, noise: float, agility: float) -> None:
        self._motion = tuple(first.tolist()), (0.0, 0.0, 0.0)  # position [mm] and velocity [mm/s]
        self._noise, self._agility, self._covariance = noise**2, agility, (noise**2, 0.0, _FIRST_SPEED**2)

    def __call__(self, point: Array, interval: float) -> Array:
        """The motion (2, 3) after a measurement `interval` seconds later."""
        (a, b, c), t, agility = self._covariance, interval, self._agility
        a, b, c = a + t * (2 * b + t * (c + agility * t / 3)), b + t * (c + agility * t / 2), c + agility * t
        near, fast = a / (a + self._noise), b / (a + self._noise)
        self._covariance = a - near * a, b - near * b, c - fast * b
        (x, y, z), (u, v, w), (p, q, r) = *self._motion, point.tolist()
        x, y, z = x + t * u, y + t * v, z + t * w
        p, q, r = p - x, q - y, r - z
        self._motion = (x + near * p, y + near * q, z + near * r), (u + fast * p, v + fast * q, w + fast * r)
        return np.array(self._motion, np.float32)
