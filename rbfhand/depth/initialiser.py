"""The depth initialiser: from the encoder's features to the hands that a search starts with. See `answers`."""

import math
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.answers import CLASS, OFFSET, REST, SIGHTS
from rbfhand.depth.encoder import OFFSET_UNIT, Encoding
from rbfhand.depth.settings import StartSettings
from rbfhand.geometry.rotations import upright
from rbfhand.hand import anatomy, state
from rbfhand.hand.state import ANGLES, AXES, LIMITS, SIZE, STATE, centre_of, side_of, straighten
from rbfhand.kernels.jit import ZERO, f32, fixed_kernel
from rbfhand.rbf.network import INITIALISER
from rbfhand.rbf.projection import Projection
from rbfhand.search.hypotheses import COLUMNS, SCORE
from rbfhand.search.specialists import Networks

_TILTED = SIGHTS - np.outer(np.abs(SIGHTS[:, 1]), (0, 0, 0.2))  # along the fingers, no roll is upright
_UPRIGHT = upright(_TILTED / np.linalg.norm(_TILTED, axis=1, keepdims=True)) * np.array([[-1], [-1], [1]], np.float32)
_TYPICAL = state.neutral(2 * len(SIGHTS))  # a hand of each class
state.axes_of(_TYPICAL)[:] = np.concatenate([_UPRIGHT, _UPRIGHT * state.MIRROR[:, None]])


class Opinion(NamedTuple):
    """What the initialiser makes of an encoding."""

    encoding: Encoding
    centre: Array  # (3,) the hand's middle in the camera frame [mm]
    hand: Array  # (STATE,) of which only what follows the axes is set
    classes: Array  # (classes, CLASS)


class Initialiser:
    def __init__(self, networks: Networks, settings: StartSettings) -> None:
        self._networks, self.settings = networks, settings
        self._projection = Projection.named(networks.tables, "wide")

    def ask(self, encoding: Encoding) -> Opinion:
        answer = self._networks.get(INITIALISER).predict(self._projection.project(encoding.features[None]))[0]
        aim, hand = encoding.aim, np.zeros(STATE, np.float32)
        hand[ANGLES:] = answer[REST:]
        hand[SIZE] = anatomy.SIZE * aim.scale * math.exp(hand.item(SIZE))
        centre = aim.centre + aim.axes.dot(answer[OFFSET:REST]) * (OFFSET_UNIT * aim.scale)
        hand = np.minimum(np.maximum(hand, LIMITS[:, 0]), LIMITS[:, 1])
        return Opinion(encoding, centre, hand, answer[:OFFSET].reshape(-1, CLASS))

    def starts(self, opinion: Opinion, axes: Array, sides: slice) -> Array:
        """Hypotheses with distinct rotations, in a frame with these axes. Their scores are log chances, best first."""
        classes = slice(sides.start * len(SIGHTS), sides.stop * len(SIGHTS))
        rows, turn = (
            np.zeros((classes.stop - classes.start, COLUMNS), np.float32),
            axes.T.dot(opinion.encoding.aim.axes),
        )
        rows[:, :STATE] = opinion.hand
        where = turn, opinion.centre.dot(axes)
        rows = rows[: _merge(opinion.classes[classes].copy(), _TYPICAL[classes], where, self.settings, rows)]
        return rows.take((-rows[:, SCORE]).argsort(), 0)


@fixed_kernel
def _merge(classes: Array, typical: Array, where: tuple[Array, Array], settings: StartSettings, rows: Array) -> int:
    """A start from the likeliest class that is left, and from those of its side that agree with it."""
    (turn, centre), alike = where, (1 + 2 * np.cos(np.radians(settings.apart))) / 3
    for k in range(len(classes)):
        classes[k, 0] = max(classes[k, 0], ZERO)
        for i in range(9):
            classes[k, 1 + i] += f32(settings.doubt) * typical[k, AXES + i]
    for n in range(len(rows)):
        row, best = rows[n], 0
        for k in range(len(classes)):  # loading a kernel with NumPy's argmax would import the compiler
            if classes[k, 0] > classes[best, 0]:
                best = k
        if classes[best, 0] < 0:
            return n
        first = best - best % len(SIGHTS)
        for k in range(first, first + len(SIGHTS)):
            product = own = other = ZERO
            for i in range(1, CLASS):
                a, b = classes[best, i], classes[k, i]
                product, own, other = product + a * b, own + a * a, other + b * b
            if classes[k, 0] >= 0 and (k == best or product > alike * np.sqrt(own * other)):
                row[SCORE], classes[k, 0] = row[SCORE] + classes[k, 0], -1
                for i in range(9):
                    row[AXES + i] += classes[k, 1 + i]
        chance = row[SCORE] + f32(settings.doubt)
        for i in range(9):
            row[AXES + i] /= chance
        row[SCORE] = np.log(chance)
        straighten(row)
        if not side_of(row) * side_of(typical[best]) > 0.9:  # a blend of opposite rotations
            for i in range(9):
                row[AXES + i] = typical[best, AXES + i]
        for column in range(AXES, AXES + 3):
            x, y, z = row[column], row[column + 3], row[column + 6]
            for i in range(3):
                row[column + 3 * i] = turn[i, 0] * x + turn[i, 1] * y + turn[i, 2] * z
        x, y, z = centre_of(row)
        row[0], row[1], row[2] = centre[0] - x, centre[1] - y, centre[2] - z
    return len(rows)
