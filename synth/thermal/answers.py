"""The right answers of the thermal networks, and the queries that they are asked at."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.geometry.rotations import towards
from rbfhand.hand import anatomy, state
from rbfhand.hand.kinematics import joints_of
from rbfhand.thermal import localiser, orientations
from rbfhand.thermal.planes import USUAL_PIXEL
from rbfhand.thermal.queries import queries_at

_OWN, _FADE = 0.25, 0.6  # a cell is a hand's within this share of its size, and not from this share farther on


class Corrections(NamedTuple):
    """What the specialists should say of hands at queries. A nearer hand is answered as a larger one."""

    orientations: Array  # (N,) a mirrored query sees the other side
    steps: Array  # (N, STEP) from a typical hand in that orientation
    joints: Array  # (N, 21, 3) in that hand's frame, from its middle [mm]


def typical(hands: Array) -> Array:
    """Hands (..., STATE) of the typical size that look the same."""
    hands = hands.copy()
    state.resize(hands, anatomy.SIZE)
    return hands


def _ups(hands: Array) -> Array:
    return np.vecmat(state.axes_of(hands)[..., 1], towards(state.centres_of(hands)))[..., :2]


def near_queries(hands: Array, rng: Generator) -> Array:
    """At typical hands (N, STATE), with the localiser's errors."""
    n, centres = len(hands), state.centres_of(hands)
    miss = 0.5 + 2 * rng.random((n, 1)) ** 5
    ups = _ups(hands) + rng.normal(size=(n, 2)) * (0.15 * miss + 3 * (rng.random((n, 1)) < 0.02))
    centres = (centres + rng.normal(0, 9, (n, 3)) * miss) * np.exp(rng.normal(0, 0.09, (n, 1)) * miss)
    return queries_at(np.maximum(centres, (-np.inf, -np.inf, 30)), ups)


def mirrored_at_random(queries: Array, rng: Generator) -> Array:
    return orientations.turned(queries, rng.choice(orientations.AS_IS_AND_MIRRORED, len(queries)))


def corrections(queries: Array, hands: Array) -> Corrections:
    hands, centres = typical(hands), state.centres_of(queries)
    distances = np.linalg.norm(own := state.centres_of(hands), axis=1, keepdims=True)
    seen = orientations.orientation_of(np.vecmat(own / distances, state.axes_of(hands)))
    seen += orientations.ORIENTATIONS * (state.is_left(hands) != state.is_left(queries))
    axes, nearer = (
        state.axes_of(orientations.turned(queries, seen)),
        np.linalg.norm(centres, axis=1)[:, None] / distances,
    )
    joints = (joints_of(hands) * nearer[:, None] - centres[:, None]) @ axes
    turns = Rotation.from_matrix(axes.swapaxes(1, 2) @ state.axes_of(hands), assume_valid=True).as_rotvec()
    hands[:, [state.SIZE]] = np.log(nearer)
    return Corrections(seen, np.c_[np.vecmat(own * nearer - centres, axes), turns, hands[:, state.ANGLES :]], joints)


def cell_answers(hands: Array, lens: Lens) -> Array:
    """The localiser's (N, cells, ANSWERS + 1) for typical hands (N, K, STATE), which may be NaN.

    Chances stand for the log odds. The last is what the others but the chance count.
    """
    centres, middles = state.centres_of(hands), localiser.cell_middles(lens.shape)
    positions, pixels = lens.project(centres), np.linalg.norm(centres, axis=-1, keepdims=True) * lens.pitch
    apart = np.linalg.norm(positions.clip(middles[0], middles[-1])[:, :, None] - middles, axis=-1)
    apart = np.nan_to_num(apart / np.maximum(_OWN * anatomy.SIZE / pixels, 0.72 * localiser.CELL), nan=np.inf)
    rows = np.concatenate([pixels, positions, _ups(hands), np.log(pixels / USUAL_PIXEL), pixels], axis=-1)
    answers = np.take_along_axis(rows, apart.argmin(1)[..., None], axis=1)
    answers[..., localiser.OFFSET : localiser.UP] -= middles
    answers[..., localiser.OFFSET : localiser.UP] /= localiser.CELL
    answers[..., localiser.ODDS] = chances = ((1 + _FADE - apart.min(1)) / _FADE).clip(0, 1)
    answers[..., -1] = chances / np.maximum(chances.sum(1, keepdims=True), 1)
    return np.nan_to_num(answers)
