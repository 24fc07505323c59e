"""The localiser: a small network that walks a query to the hand that is near it.

A query is a typical hand that faces along its line of sight, at some place and roll. The localiser's response is how
nearly a hand lies like that. Times that, it answers how to shift, roll and move the query to meet it. Where the
walk ends depends on the frame alone, so the later networks see each view of a hand in only one position.
"""

from collections.abc import Callable, Mapping

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import CENTRE
from rbfhand.hand.state import ANGLES, AXES, STATE, centre_of, turn_to_camera
from rbfhand.kernels.jit import ONE, ZERO, f32, helper, kernel
from rbfhand.rbf.network import Network
from rbfhand.rbf.packed import Packed
from rbfhand.rbf.projection import Projection

UNITS = np.array([50, 50, 0.5, 0.3], np.float32)  # of the moves: across and along [mm], roll [rad], log distance
_GAIN = 1.1  # answers lean towards no move
_NEUTRAL = state.neutral(1)[0]


class Localiser:
    def __init__(self, tables: Mapping[str, Array]) -> None:
        self._projection = Projection.named(tables, "localiser")
        self._network = Packed(Network.named(tables, "localiser"))

    def step(self, features: Callable[[Array], Array], queries: Array) -> Array:
        """Move queries (N, STATE) in place. Returns the response to each, from about 0 to 1."""
        answers = self._network.predict(self._projection.project(features(queries)))
        _follow(queries, answers)
        return answers[:, 0]


def queries_at(centres: Array, rolls: Array) -> Array:
    """Queries (N, STATE) at points (N, 3) [mm], rolled (N,) [rad] from pointing down the image."""
    queries = np.empty((len(centres), STATE), np.float32)
    _place(np.asarray(centres, np.float32), np.asarray(rolls, np.float32), queries)
    return queries


def moves_to(queries: Array, hands: Array) -> Array:
    """The moves (N, 4), in `UNITS`, that take queries to hands."""
    axes, centres = state.axes_of(queries), state.centres_of(hands)
    offsets, fingers = (np.einsum("nij,ni->nj", axes, v) for v in (centres, state.axes_of(hands)[:, :, 1]))
    farther = np.linalg.norm(centres, axis=1) / np.linalg.norm(state.centres_of(queries), axis=1)
    return np.c_[offsets[:, :2], np.arctan2(fingers[:, 0], fingers[:, 1]), np.log(farther)] / UNITS


@helper
def _aim(query: Array, x: float, y: float, z: float, a: float, b: float, c: float) -> None:
    """Put a query at (x, y, z) with its fingers as nearly along (a, b, c) as can be."""
    inverse = ONE / np.sqrt(x * x + y * y + z * z)
    p, q, r = x * inverse, y * inverse, z * inverse
    along = a * p + b * q + c * r
    a, b, c = a - along * p, b - along * q, c - along * r
    inverse = ONE / np.sqrt(a * a + b * b + c * c)
    a, b, c = a * inverse, b * inverse, c * inverse
    axes = (b * r - c * q, a, p, c * p - a * r, b, q, a * q - b * p, c, r)
    for k in range(STATE):
        query[k] = axes[k - AXES] if AXES <= k < ANGLES else _NEUTRAL[k]
    a, b, c = turn_to_camera(query, CENTRE[0], CENTRE[1], CENTRE[2])
    query[0], query[1], query[2] = x - a, y - b, z - c


@kernel
def _place(centres: Array, rolls: Array, queries: Array) -> None:
    for n in range(len(queries)):
        x, y, z, a, b = centres[n, 0], centres[n, 1], centres[n, 2], -np.sin(rolls[n]), np.cos(rolls[n])
        _aim(queries[n], x, y, z, a, b, -(a * x + b * y) / (np.sqrt(x * x + y * y + z * z) + z))


@kernel
def _follow(queries: Array, answers: Array) -> None:
    for n in range(len(queries)):
        query, trust = queries[n], f32(_GAIN) / max(answers[n, 0], f32(0.3))
        x, y, z = centre_of(query)
        distance = np.sqrt(x * x + y * y + z * z) * np.exp(answers[n, 4] * trust * UNITS[3])
        distance = min(max(distance, f32(55)), f32(1500))
        x, y, z = turn_to_camera(query, answers[n, 1] * trust * UNITS[0], answers[n, 2] * trust * UNITS[1], distance)
        z = max(z, f32(0.2) * distance)
        shrink, roll = distance / np.sqrt(x * x + y * y + z * z), answers[n, 3] * trust * UNITS[2]
        a, b, c = turn_to_camera(query, np.sin(roll), np.cos(roll), ZERO)
        _aim(query, x * shrink, y * shrink, z * shrink, a, b, c)
