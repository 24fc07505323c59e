"""A One Euro filter for a sensor that sees outlines: exact across its line of sight, and unsure along it.

Each joint is followed promptly across that line and slowly along it, and the hand is fitted to the result.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.joint_fit import fitted_to
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import FOREARM
from rbfhand.kernels.jit import ZERO, f32, fixed_kernel, helper
from rbfhand.search.settings import Cutoff, OutlineSettings
from rbfhand.tracking.one_euro import gain

_STEPS = 2  # of the fit, which starts from its last result
_MIDDLE = 21  # the row after the joints
_USUAL = 350.0  # [mm] the distance at which the middle's speeds count


class OutlineFilter:
    """Filters consecutive states of one hand."""

    def __init__(self, first: Array, settings: OutlineSettings) -> None:
        self._settings, self._hand, self._memory = settings, first, np.zeros((3, _MIDDLE + 1, 4), np.float32)
        self._fresh = True

    def __call__(self, hand: Array, interval: float) -> Array:
        """The steadied state, `interval` seconds after the last."""
        joints = joints_of(hand)
        kept = _steady(joints, float(interval), self._fresh, self._settings, self._memory)
        start, self._fresh = (hand if kept < 0.5 else self._hand).copy(), False
        start[FOREARM:] = kept * self._hand[FOREARM:] + (1 - kept) * hand[FOREARM:]
        self._hand = fitted_to(joints[None], start[None], _STEPS, reshape=False)[0]
        return self._hand.copy()


@helper
def _speed(velocity: Array) -> float:
    return np.sqrt(velocity[0] ** 2 + velocity[1] ** 2 + velocity[2] ** 2)


@helper
def _gain(cutoff: Cutoff, speed: float, interval: float) -> float:
    return gain(cutoff.rest + (speed / cutoff.brisk) ** 2, interval)


@fixed_kernel
def _steady(joints: Array, interval: float, fresh: bool, settings: OutlineSettings, memory: Array) -> float:
    """Filter joints in place. Returns the least share that a digit keeps of where it was.

    A row has a joint's way from the middle across the line of sight, and then along it; or the middle's direction,
    and then the logarithm of its distance.
    """
    seen, value, velocity, x, y, z = memory[0], memory[1], memory[2], ZERO, ZERO, ZERO
    for joint in joints:
        x, y, z = x + joint[0] / f32(21), y + joint[1] / f32(21), z + joint[2] / f32(21)
    middle, distance = (x, y, z), np.sqrt(x * x + y * y + z * z)
    for n in range(21):
        seen[n, 3] = (joints[n, 0] * x + joints[n, 1] * y + joints[n, 2] * z) / distance - distance
        for k in range(3):
            seen[n, k] = joints[n, k] - middle[k] * (1 + seen[n, 3] / distance)
            seen[_MIDDLE, k] = middle[k] * _USUAL / distance
    seen[_MIDDLE, 3] = _USUAL * np.log(distance)
    for n in range(len(seen)):
        for k in range(4):
            value[n, k] = seen[n, k] if fresh else value[n, k]
            velocity[n, k] += gain(settings.speed_cutoff, interval) * (
                (seen[n, k] - value[n, k]) / interval - velocity[n, k]
            )
    kept = 1.0
    for n in range(len(seen)):
        speed, first = _speed(velocity[n]), n - (n - 1) % 4
        if n == _MIDDLE:
            across, along = _gain(settings.place, speed, interval), _gain(settings.distance, velocity[n, 3], interval)
        else:
            speed = (_speed(velocity[first + 1]) + _speed(velocity[first + 3])) / 2 if n else speed
            across, along = _gain(settings.across, speed, interval), _gain(settings.along, speed, interval)
            kept = min(kept, 1 - across)
        for k in range(4):
            value[n, k] += (across if k < 3 else along) * (seen[n, k] - value[n, k])
    distance, length = np.exp(value[_MIDDLE, 3] / _USUAL), _speed(value[_MIDDLE])
    for n in range(21):
        for k in range(3):
            joints[n, k] = value[n, k] + value[_MIDDLE, k] / length * (distance + value[n, 3])
    return kept
