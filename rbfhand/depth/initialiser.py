"""The depth initialiser: whether there is a hand at a place, and the rotations to start from.

Asked for one pose, a network averages all that could explain a frame. So the initialiser instead
scores a fixed set of upright rotations of a right hand. It is asked once for each roll about the line
of sight, and again in a mirror, which covers every rotation of either hand. It also says whether there
is a hand at all, where its middle is, and how large it is.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.settings import StartSettings
from rbfhand.depth.view import DepthView
from rbfhand.geometry.rotations import rolls, upright
from rbfhand.hand import state
from rbfhand.hand.anatomy import CENTRE
from rbfhand.hand.state import ANGLES, AXES, SIZE, STATE, turn_to_camera
from rbfhand.kernels.jit import ZERO, f32, kernel
from rbfhand.kernels.simd import LANES, argmax, if_less, load, spread, store
from rbfhand.rbf.network import INITIALISER
from rbfhand.rbf.projection import Projection
from rbfhand.search.hypotheses import COLUMNS, SCORE
from rbfhand.search.specialists import Networks

VIEWS, ROLLS = 64, 12
PRESENT, OFFSET, LOG_SCALE, SCORES = 0, 1, 4, 5  # where each answer starts
OUTPUTS = SCORES + VIEWS
OFFSET_UNIT = 100.0  # [mm]


def _spiral(count: int) -> Array:
    y, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.c_[np.sqrt(1 - y * y) * np.cos(turn), y, np.sqrt(1 - y * y) * np.sin(turn)]


UPRIGHT = upright(_spiral(VIEWS))
_ROLLED = rolls(np.arange(ROLLS) * 2 * np.pi / ROLLS)
QUERIES = np.stack([_ROLLED, _ROLLED * state.MIRROR])  # (side, roll, 3, 3), right then left


def nearly_upright(sights: Array) -> Array:
    """Rotations (N, 3, 3) with these lines of sight, each as close as can be to one that the initialiser scores."""
    axes = upright(sights)
    left = UPRIGHT[(sights @ UPRIGHT[:, 2].T).argmax(1)] @ axes.swapaxes(1, 2)
    return rolls(np.arctan2(left[:, 1, 0] - left[:, 0, 1], left[:, 0, 0] + left[:, 1, 1])) @ axes


def posed(axes: Array) -> Array:
    """States (N, STATE) of typical hands with these axes and their middles at the origin."""
    states = state.neutral(len(axes))
    states[:, : state.AXES], state.axes_of(states)[:] = -axes @ CENTRE, axes
    return states


_QUERIES = posed(QUERIES.reshape(-1, 3, 3)).reshape(2, ROLLS, STATE)
_GLANCED = np.ascontiguousarray(_QUERIES[:1, :: ROLLS // 2])
_STARTS = posed((QUERIES[:, :, None] @ UPRIGHT).reshape(-1, 3, 3)).reshape(2, -1, STATE)
_START_AXES = np.ascontiguousarray(_STARTS.reshape(-1, STATE)[:, AXES:ANGLES].T)


class Opinion(NamedTuple):
    """What the initialiser makes of a view."""

    present: float  # about 1 if there is a hand, about 0 if not
    centre: Array  # (3,) the hand's middle in the view's frame [mm]
    scale: float  # its size as a multiple of 180 mm
    scores: Array  # (sides, rolls, VIEWS)


class Initialiser:
    def __init__(self, networks: Networks, settings: StartSettings) -> None:
        self._networks, self._projection = networks, Projection.named(networks.tables, "wide")
        self._least, self._trace = settings.least_presence, 1 + 2 * math.cos(math.radians(settings.apart))

    def ask(self, view: DepthView, sides: slice) -> Opinion:
        """At every roll, about right (0) or left (1) hands or both."""
        return self._ask(view, _QUERIES[sides], OUTPUTS)

    def glance(self, view: DepthView) -> Opinion:
        """A quick opinion, with no scores."""
        return self._ask(view, _GLANCED, SCORES)

    def _ask(self, view: DepthView, queries: Array, outputs: int) -> Opinion:
        asked, centre = queries.reshape(-1, STATE), np.empty(3, np.float32)
        answers = self._networks.get(INITIALISER).predict(self._projection.project(view.wide_features(asked)), outputs)
        present, scale = _pool(asked, answers, view.distance, self._least, centre)
        return Opinion(present, centre, scale, answers[:, SCORES:].reshape(*queries.shape[:2], -1))

    def starts(self, view: DepthView, opinion: Opinion, sides: slice, count: int) -> Iterator[Array]:
        """Hypotheses with distinct rotations, `count` at a time: those of the best scores, the next best..."""
        first = sides.start * _STARTS.shape[1]
        left = opinion.scores.flatten()
        where = (f32(opinion.scale), view.distance)
        while True:
            rows = np.zeros((count, COLUMNS), np.float32)
            if not (found := _pick(_STARTS[sides], _START_AXES, first, left, where, self._trace, rows)):
                return
            yield rows[:found]


@kernel
def _pool(asked: Array, answers: Array, distance: float, least: float, centre: Array) -> tuple[float, float]:
    """The answers' mean presence and scale. `centre` gets the hand's middle."""
    present = log_scale = x = y = z = ZERO
    for n in range(len(asked)):
        at = OFFSET
        a, b, c = turn_to_camera(asked[n], answers[n, at], answers[n, at + 1], answers[n, at + 2])
        x, y, z = x + a, y + b, z + c
        present, log_scale = present + answers[n, PRESENT], log_scale + answers[n, LOG_SCALE]
    trust = 1 / max(present, least * len(asked))  # all answers are scaled by how sure it is of a hand
    unit = OFFSET_UNIT * trust
    centre[0], centre[1], centre[2] = x * unit, y * unit, z * unit + distance
    return present / len(asked), math.exp(log_scale * trust)


@kernel
def _pick(
    candidates: Array, axes: Array, first: int, scores: Array, where: tuple[float, float], distinct: float, rows: Array
) -> int:
    """The candidates' `axes` (9, all of them) start at column `first`. `where` is the hand's scale and its distance.

    The rotation between two starts has a trace below `distinct`.
    """
    for n in range(len(rows)):
        chosen, row = argmax(scores, len(scores)), rows[n]
        if not scores[chosen] > -np.inf:
            return n
        row[SCORE], start = scores[chosen], candidates[chosen // candidates.shape[1], chosen % candidates.shape[1]]
        for i in range(STATE):
            row[i] = start[i] * where[0] if i < AXES or i == SIZE else start[i]
        row[2] += where[1]
        for at in range(0, len(scores), LANES):
            trace = spread(0)
            for k in range(9):
                trace += start[AXES + k] * load(axes, k * axes.shape[1] + first + at)
            store(scores, at, if_less(trace, distinct, load(scores, at), -np.inf))
    return len(rows)
