"""How hands move: a little between a frame's subpages, or through a whole take."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.geometry.rotations import from_vectors
from rbfhand.hand import state
from rbfhand.hand.anatomy import ELBOW
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth.thermal.stage import between, unit

_PACE = 0.45  # a take has a key for each span of this length, more than it can use [s]


def drifting(hands: Array, phases: Array, lens: Lens, rng: Generator) -> Array:
    """States (N, T, 2, STATE) of hands (N, 2, STATE), at `phases` (T,) in units of the time between two subpages."""
    shape = len(hands), 1, 2
    pixels = np.interp(rng.random((*shape, 1)), (0, 0.6, 0.93, 1), (0, 0.4, 1, 3)) * rng.normal(0, 0.75, (*shape, 3))
    out = hands[:, None].repeat(len(phases), axis=1)
    out[..., :3] += phases[:, None, None] * pixels * lens.pitch * np.linalg.norm(out[..., :3], axis=-1, keepdims=True)
    return out


def performing(hands: Array, pool: Array, times: Array, lens: Lens, rng: Generator) -> Array:
    """States (N, T, 2, STATE) at `times` (N, T) [s] of hands that hover near `hands` (N, 2, STATE).

    They change to other signs of the `pool`, turn over, leave, come back, and swipe through the view.
    """
    flat, times = hands.reshape(-1, state.STATE), times.repeat(2, axis=0)
    n, keys = len(flat), int(times.max() / _PACE) + 4
    out, centres = flat[:, None].repeat(times.shape[1], axis=1), state.centres_of(flat)
    ranges = np.linalg.norm(centres, axis=1)[:, None, None]
    signs = rng.choice(pool, (n, keys))
    signs[:, :2] = flat[:, None, state.ANGLES : state.FOREARM]
    out[..., state.ANGLES : state.FOREARM] = _through(signs, times, (0.4, 2.5), (0.12, 0.6), rng)
    lively = between(rng, 0.15, 1.5, (n, 1, 1))
    wander = _through(rng.normal(size=(n, keys, 8)), times, (0.02, 0.6), (0.4, 1.2), rng) * lively
    wander += 0.04 * _through(rng.normal(size=(n, 3 * keys, 8)), times, (0.01, 0.02), (0.12, 0.3), rng)
    over = _through(np.pi * (rng.random((n, keys, 1)) < 0.08), times, (0.7, 2.5), (0.3, 0.7), rng)
    out[..., state.FOREARM : state.GIRTH] += 0.1 * wander[..., 6:]
    axes = from_vectors(0.18 * wander[..., :3]) @ state.axes_of(out) @ from_vectors(over * (0, 1, 0))
    places = centres[:, None] + ranges * wander[..., 3:6] * (2 * lens.pitch, 1.5 * lens.pitch, 0.07)
    turns, shifts = _excursions(flat, times, keys, lens, rng)
    elbows = nodes_of(flat)[:, None, ELBOW, :3]
    rows = out.reshape(-1, state.STATE)
    state.place(rows, turns @ axes, (elbows + np.matvec(turns, places - elbows) + shifts).reshape(-1, 3))
    return np.clip(out, *state.LIMITS.T).reshape(len(hands), 2, -1, state.STATE).swapaxes(1, 2)


def _excursions(hands: Array, times: Array, keys: int, lens: Lens, rng: Generator) -> tuple[Array, Array]:
    """Turns (N, T, 3, 3) about the elbow and shifts (N, T, 3) that take hands out of view on either side."""
    n, centres = len(hands), state.centres_of(hands)
    restless = rng.choice([0, 0.3, 0.85], (n, 1, 1), p=[0.3, 0.45, 0.25])
    sides = (rng.random((n, keys, 1)) < restless) * (-1) ** (np.arange(keys)[:, None] + rng.integers(2, size=(n, 1, 1)))
    away = _through(sides, times, (0.25, 1.4), (0.4, 1.4), rng)
    sight, swing = unit(centres), rng.uniform(0.3, 1.2, (n, 1))
    sideways = unit(np.cross(sight, centres - nodes_of(hands)[:, ELBOW, :3]))
    reach = np.linalg.norm(centres, axis=1, keepdims=True) * (0.75 if lens.lens == 55 else 1.4) + 170
    rest = np.maximum(reach - 250 * swing, 0)[:, None]
    shifts = rest * (away * sideways[:, None] + 0.5 * away**2 * np.cross(sight, sideways)[:, None])
    return from_vectors(away * (swing * sight)[:, None]), shifts


def _through(
    keys: Array, times: Array, holds: tuple[float, float], moves: tuple[float, float], rng: Generator
) -> Array:
    """Values (N, T, D) that rest at each of `keys` (N, K, D) and ease to the next, for spans in those ranges [s]."""
    shape = len(keys), 1, keys.shape[1] - 1
    moving = between(rng, *moves, shape)
    ends = (spans := moving + between(rng, *holds, shape)).cumsum(-1) - spans[..., :1] * (
        1 + rng.random((len(keys), 1, 1))
    )
    done = np.clip(1 + (times[..., None] - ends) / moving, 0, 1)
    return keys[:, :1] + done * done * (3 - 2 * done) @ np.diff(keys, axis=1)
