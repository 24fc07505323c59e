"""The Kalman filter that TAPOR puts on the index fingertip (its section 5.5), at constant velocity."""

import numpy as np

from rbfhand.arrays import Array

_AGILITY = 3e5  # how fast a fingertip's velocity wanders [mm²/s³]
_FIRST_SPEED = 500.0  # [mm/s]


class Kalman:
    """Follows a point that is measured to `noise` [mm] along each axis. The axes share one covariance."""

    def __init__(self, first: Array, noise: float) -> None:
        self._motion = tuple(first.tolist()), (0.0, 0.0, 0.0)  # position [mm] and velocity [mm/s]
        self._noise, self._covariance = noise**2, (noise**2, 0.0, _FIRST_SPEED**2)

    def __call__(self, point: Array, interval: float) -> Array:
        """The motion (2, 3) after a measurement `interval` seconds later."""
        (a, b, c), t = self._covariance, interval
        a, b, c = a + t * (2 * b + t * (c + _AGILITY * t / 3)), b + t * (c + _AGILITY * t / 2), c + _AGILITY * t
        near, fast = a / (a + self._noise), b / (a + self._noise)
        self._covariance = a - near * a, b - near * b, c - fast * b
        (x, y, z), (u, v, w), (p, q, r) = *self._motion, point.tolist()
        x, y, z = x + t * u, y + t * v, z + t * w
        p, q, r = p - x, q - y, r - z
        self._motion = (x + near * p, y + near * q, z + near * r), (u + fast * p, v + fast * q, w + fast * r)
        return np.array(self._motion, np.float32)
