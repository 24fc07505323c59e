"""The MLX90640 simulator: from hands in a room to frames as a driver delivers them.

A pixel's radiance is the sum over what it sees, each by its share of the pixel and the fourth power of its
temperature (TAPOR, section 2.3). That is why thin and far parts of a hand read colder.
"""

from functools import cache

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand import anatomy, state
from rbfhand.hand.anatomy import CAPSULES, ELBOW, NODE_CHAIN, NODES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth.thermal.scenery import backgrounds, each, mottle
from rbfhand.thermal.appearance import TINTS
from rbfhand.thermal.silhouette import layers_of

_KELVIN, _FIXED_PATTERN = 273.15, 0.08
_ARM = np.concatenate([CAPSULES, [[ELBOW, NODES]]])  # with an upper arm
_KNUCKLES = CAPSULES[3:15:3, 0]
_FOREARM = float(anatomy.BONES[5, 0])


@cache
def _patterns(shape: tuple[int, int]) -> tuple[Array, Array, list[Array]]:
    """One subpage's pixels; the squared distance from the middle, 1 in the corners; and the glow's two blurs."""
    corners = np.square(np.indices(shape).T - (np.array(shape) - 1) / 2).sum(-1).T.astype(np.float32)
    glows = [np.exp(-np.square(np.arange(n)[:, None] - np.arange(n), dtype=np.float32) / 18) / 7.52 for n in shape]
    return np.indices(shape).sum(0) % 2 == 1, corners / np.floor(corners.max()), glows


def expose(
    hands: Array,
    lens: Lens,
    rng: Generator,
    room: float | None = None,
    skin: float | None = None,
    noise: float | None = None,
    busy: Array | float = 0.14,
    present: Array | bool = True,
    faults: Generator | None = None,
) -> Array:
    """Frames (N, H, W) [°C] of states (N, STATE), in the driver's order. Whatever is None is drawn for each frame.

    `noise` is the standard deviation in the middle [K], and `busy` the share of frames that has each of people,
    boxes and other things in the background. Hands that are not `present` (N,) are left out. Noise and
    faulty pixels are drawn from `faults`, if that is given.
    """
    n, glows = len(hands), _patterns(lens.shape)[2]
    rooms = each(rng, n, *((15, 30) if room is None else (room, room)))
    palms = np.interp(each(rng, n, 0, 1), (0, 0.12, 1), (25, 30, 35.5)).astype(np.float32)
    palms = np.maximum(palms, rooms + each(rng, n, 2.5, 4.5)) if skin is None else np.full_like(palms, skin)
    blur = 0.5 + 0.4 * rng.random(n) ** 1.3
    behind = backgrounds(rooms, lens, blur, busy, rng)
    cover, chilled, along = np.moveaxis(_hand_layers(hands, lens, blur, rng), 1, 0)
    contrast = np.abs(palms - rooms)
    surface = palms - contrast * _coolness(cover, chilled, along, lens, rng)
    cover = cover * np.reshape(present, (-1, 1, 1))
    radiance = _radiance(behind)
    radiance += cover * (_radiance(surface) - radiance)
    stray = radiance - _radiance(rooms)  # the lens scatters some near where it belongs, and some everywhere
    radiance += each(rng, n, 0, 0.14, 1.5) * (glows[0] @ stray @ glows[1] - stray)
    frames = np.sqrt(np.sqrt(radiance)) - _KELVIN
    frames += each(rng, n, 0.15, 0.6) * contrast * (cover.mean((1, 2), keepdims=True) * (1 - cover))
    return _read_out(frames, each(rng, n, *((0.1, 0.45) if noise is None else (noise, noise)), 1.5), faults or rng)


def _radiance(celsius: Array) -> Array:
    return np.square(np.square(celsius + _KELVIN))


def _spheres(hands: Array, lens: Lens, rng: Generator) -> Array:
    """The nodes (N, NODES + 1, 4) of hands that differ from the model as real ones do, and a shoulder."""
    n, nodes = len(hands), nodes_of(hands)
    nodes[..., :3] += each(rng, n, 0.5, 2.2) * rng.standard_normal((n, NODES, 3), np.float32)
    slimmer = each(rng, n, -0.1, 0.13)[:, 0] * (TINTS > 0)
    nodes[..., 3] *= 1 + 0.05 * rng.standard_normal((n, NODES), np.float32) - slimmer
    squared = each(rng, n, 2 / 3, 4 / 3) * (each(rng, n, 0, 1) < 0.65)
    stretch = lens.squareness ** (squared * (1, -1, 0))
    nodes[..., :3] += (nodes[..., :3] - state.centres_of(hands)[:, None]) * (stretch - 1)
    elbow = nodes[:, ELBOW, :3]
    shoulder = elbow + 0.6 * (elbow - nodes[:, 0, :3]) + rng.normal((0, 0, 120), 110, (n, 3))
    return np.concatenate([nodes, np.c_[shoulder, 48 * (rng.random(n) < 0.75)][:, None]], axis=1)


def _tints(n: int, rng: Generator) -> Array:
    """For each of those, how much colder than the palm it is; or, if negative, how far along the arm."""
    by_digit = rng.normal((0.8, 1, 1, 1, 1, 1), (0.3, *[0.15] * 5), (n, 6)).clip(0)
    chill = each(rng, n, 0.02, 0.7, 1.8)[:, 0] * by_digit[:, NODE_CHAIN]
    tints = chill * (TINTS.clip(0) ** each(rng, n, 0.6, 2)[:, 0] + 0.2 * rng.random((n, NODES)))
    tints[:, _KNUCKLES] += chill[:, [6]] * each(rng, n, 0, 0.7, 2)[:, 0]
    return np.c_[np.where(TINTS < 0, TINTS, tints), np.full(n, -2)]


def _hand_layers(hands: Array, lens: Lens, blur: Array, rng: Generator) -> Array:
    """The subpages are read one after the other, and the hand moves in between."""
    n, spheres, tints = len(hands), _spheres(hands, lens, rng), _tints(len(hands), rng)
    pixels = np.interp(rng.random((n, 1)), (0, 0.6, 0.93, 1), (0, 0.4, 1, 2.5)) * rng.normal(0, 0.75, (n, 4))
    shift = (pixels * (0.5, 0.5, 0.5, 0) * lens.pitch * np.linalg.norm(hands[:, :3], axis=1, keepdims=True))[:, None]
    return np.where(
        _patterns(lens.shape)[0], *(layers_of(spheres + half, tints, _ARM, lens, blur) for half in (shift, -shift))
    )


def _coolness(cover: Array, chilled: Array, along: Array, lens: Lens, rng: Generator) -> Array:
    """How much colder than the palm each pixel's skin or sleeve is, as a share of the contrast with the room."""
    n, share = len(cover), 1 / np.maximum(cover, 1e-3)
    along = along * share * _FOREARM
    cloth = each(rng, n, 0.25, 0.85) * (each(rng, n, 0, 1) < 0.4)
    sleeve = cloth * np.clip((along - each(rng, n, 0, 150, 1.5)) / 25, 0, 1)
    bare = np.interp(each(rng, n, 0, 1), (0, 0.15, 0.7, 1), (-0.8, -0.08, 0.12, 0.4)).astype(np.float32)
    bare = bare * np.minimum(along / each(rng, n, 40, 200), 1)
    mottled = each(rng, n, 0.01, 0.08, 1.5) * (mottle(n, 2.2, lens, rng) + mottle(n, 6, lens, rng))
    return np.where(sleeve > 0, np.maximum(sleeve, bare), bare) + (chilled * share).clip(0, 0.85) + mottled


def _read_out(frames: Array, level: Array, rng: Generator) -> Array:
    n, level = len(frames), np.hypot(level, _FIXED_PATTERN)
    chess, corners, _ = _patterns(frames.shape[1:])
    frames += level * (1 + corners) * rng.standard_normal(frames.shape, np.float32)
    frames += 0.08 * rng.standard_normal((n, 1, frames.shape[2]), np.float32) + each(rng, n, -0.2, 0.2) * chess
    faulty = np.repeat(np.flatnonzero(rng.random(n) < 0.1), 3)
    readings = rng.choice([np.nan, -_KELVIN, 742], len(faulty))
    frames.reshape(n, chess.size)[faulty, rng.integers(chess.size, size=len(faulty))] = readings
    frames[np.flatnonzero(rng.random(n) < 0.03)] *= chess
    return np.ascontiguousarray(frames[..., ::-1], np.float32)
