"""The built-in gestures. Each sensor's perceptrons learned from poses that were estimated on simulated frames, so they
know how those err. `python -m rbfhand.refit` fits them."""

from functools import cache

import numpy as np

from rbfhand.arrays import Array
from rbfhand.gestures import GESTURES
from rbfhand.hand.state import ANGLES, AXES, FOREARM, sight_of, to_hand
from rbfhand.kernels import perceptron
from rbfhand.kernels.jit import f32, helper, kernel
from rbfhand.search.sensor import Sensor

NETWORK = "gestures"  # its name among a sensor's weights
_UNIT = 50.0  # of the fingertips [mm]
_PAIRS = np.array([(4, 6), (4, 8), (4, 10), (4, 12), (4, 17), (8, 12), (7, 11), (12, 16), (16, 20)])
FEATURES = 15 + 20 + len(_PAIRS) + 3 + 3 + 1


def features_of(states: Array, joints: Array) -> Array:
    """(N, FEATURES): the fingertips, the angles, some distances; where up and the camera are; how the thumb rises."""
    out = np.empty((len(states), FEATURES), np.float32)
    _describe(states, joints, out)
    return out


@helper
def _apart(joints: Array, a: int, b: int) -> float:
    x, y, z = joints[a, 0] - joints[b, 0], joints[a, 1] - joints[b, 1], joints[a, 2] - joints[b, 2]
    return np.sqrt(x * x + y * y + z * z)


@kernel
def _describe(states: Array, hands: Array, features: Array) -> None:
    for n in range(len(states)):
        state, joints, out = states[n], hands[n], features[n]
        for digit in range(5):
            tip = to_hand(state, joints[4 + 4 * digit, 0], joints[4 + 4 * digit, 1], joints[4 + 4 * digit, 2])
            for axis in range(3):
                out[3 * digit + axis] = tip[axis] / f32(_UNIT)
        for angle in range(FOREARM - ANGLES):
            out[15 + angle] = state[ANGLES + angle]
        for pair in range(len(_PAIRS)):
            out[35 + pair] = f32(3) * _apart(joints, _PAIRS[pair, 0], _PAIRS[pair, 1]) / _apart(joints, 0, 9)
        sight = sight_of(state)
        for axis in range(3):
            out[FEATURES - 7 + axis], out[FEATURES - 4 + axis] = state[AXES + 3 + axis], sight[axis]
        out[FEATURES - 1] = f32(2) * (joints[2, 1] - joints[4, 1]) / _apart(joints, 2, 4)


@cache
def _layers(sensor: Sensor) -> list[Array]:
    return perceptron.load_layers(sensor.weights, NETWORK)


def built_in(hand: Array, joints: Array, sensor: Sensor) -> str:
    """The gesture of one state with these joints."""
    return GESTURES[perceptron.outputs(_layers(sensor), features_of(hand[None], joints[None])[0]).argmax()]
