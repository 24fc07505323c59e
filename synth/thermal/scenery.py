"""What a thermal array sees besides a hand: people, warm and cold things, and the room."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.geometry.lens import Lens
from rbfhand.geometry.rotations import from_vectors
from rbfhand.synth.render import clutter
from rbfhand.thermal.silhouette import layers_of

# A person who faces the sensor, about the head's middle: x, y, z, radius [mm], and how much clothes or hair cool it.
_PERSON = np.array(
    [
        (0, -35, 15, 80, 0.9),  # hair
        (0, -5, -5, 72, 0),  # brow
        (0, 60, -20, 55, 0.05),  # jaw
        (0, 70, 25, 52, 0),  # neck
        (0, 185, 20, 58, -0.05),
        (-150, 235, 50, 62, 1),  # shoulders
        (150, 235, 50, 62, 1),
        (-65, 290, 70, 115, 1),  # chest
        (65, 290, 70, 115, 1),
        (-70, 720, 70, 105, 1.1),  # hips
        (70, 720, 70, 105, 1.1),
        (-225, 520, 40, 45, 0.5),  # elbows
        (225, 520, 40, 45, 0.5),
        (-90, 1550, 70, 45, 1),  # feet
        (90, 1550, 70, 45, 1),
    ]
)
_LIMBS = np.array([(0, 0), (1, 2), (3, 4), (5, 6), (7, 9), (8, 10), (5, 11), (6, 12), (9, 13), (10, 14)])
_THING = np.arange(2 * clutter.PARTS).reshape(-1, 2)


def each(rng: Generator, count: int, low: float, high: float, power: float = 1) -> Array:
    """One number (count, 1, 1) for each frame; a `power` above 1 favours the low end."""
    return low + (high - low) * rng.random((count, 1, 1), np.float32) ** power


def mottle(count: int, grain: float, lens: Lens, rng: Generator) -> Array:
    """Smooth random fields (count, H, W) of variance 1, that change over about `grain` pixels."""
    bases = []
    for size in lens.shape:
        basis = np.exp(-np.square((np.arange(size)[:, None] - np.arange(-grain, size + grain, 1.5 * grain)) / grain))
        bases.append((basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32))
    return bases[0] @ rng.standard_normal((count, bases[0].shape[1], bases[1].shape[1]), np.float32) @ bases[1].T


def anywhere(count: int, lens: Lens, rng: Generator, reach: Array | float) -> Array:
    """Directions (count, 3) that lie in the frame, were it `reach` times as large."""
    return lens.rays((lens.cx, lens.cy) + rng.uniform(-0.5, 0.5, (count, 2)) * lens.shape[::-1] * reach)


def backgrounds(room: Array, lens: Lens, blur: Array, busy: Array | float, rng: Generator) -> Array:
    """Temperatures (N, H, W) [°C] of rooms at `room` (N, 1, 1). See `expose` for `busy`."""
    n = len(room)
    frames = (
        room + each(rng, n, 0.1, 1.0, 2) * mottle(n, 11, lens, rng) + each(rng, n, 0, 0.5, 3) * mottle(n, 3, lens, rng)
    )
    for kind, often in ((_boxes, 0.8), (_things, 0.8), (_people, 1.4)):
        chosen = np.flatnonzero(rng.random(n) < busy * often)
        cover, temperature = kind(room[chosen], lens, blur[chosen], rng)
        frames[chosen] += cover * (temperature - frames[chosen])
    return frames


def _warmth(room: Array, lens: Lens, rng: Generator) -> Array:
    """Maps of things that are mostly a little warm, as electronics are, and sometimes hot or cold."""
    n = len(room)
    excess = np.interp(each(rng, n, 0, 1), (0, 0.12, 0.6, 0.85, 1), (-12, 0, 5, 12, 45)).astype(np.float32)
    return room + excess * (1 + each(rng, n, 0, 0.3, 2) * mottle(n, 5, lens, rng))


def _boxes(room: Array, lens: Lens, blur: Array, rng: Generator) -> tuple[Array, Array]:
    """Screens, laptops, radiators, doors and windows."""
    n = len(room)
    (rows, columns), (down, across) = lens.shape, np.indices(lens.shape, np.float32, sparse=True)
    turn, x, y = each(rng, n, 0, np.pi), across - each(rng, n, -6, columns + 6), down - each(rng, n, -6, rows + 6)
    cover = np.ones((n, *lens.shape), np.float32)
    for along in (x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)):
        cover *= 0.5 + 0.5 * np.tanh((each(rng, n, 1, 16, 1.5) - np.abs(along)) / each(rng, n, 0.8, 4, 3))
    return cover, _warmth(room, lens, rng)


def _things(room: Array, lens: Lens, blur: Array, rng: Generator) -> tuple[Array, Array]:
    """Cups, lamps, pets, elbows and knees."""
    n = len(room)
    spheres = clutter.things(n, rng).reshape(n, len(_THING) * 2, 4)
    spheres[..., :3] += anywhere(n, lens, rng, 1.25)[:, None] * each(rng, n, 500, 2500, 1.5) * 55 / lens.lens
    cover = layers_of(spheres, spheres[..., 0] * 0, _THING, lens, blur)[:, 0]
    return cover, _warmth(room, lens, rng)


def _people(room: Array, lens: Lens, blur: Array, rng: Generator) -> tuple[Array, Array]:
    """From a face that fills the frame to a whole figure; sensors are mounted any way up."""
    n = len(room)
    roll = np.where(rng.random(n) < 0.5, 0, rng.integers(4, size=n) * np.pi / 2)
    axes = rotations.rolls(roll) @ from_vectors(rng.normal(0, (0.3, 0.5, 0.2), (n, 3)))
    body = _PERSON + rng.normal(0, (4, 6, 8, 3, 0.08), (n, *_PERSON.shape))
    body[:, 11:13, :3] += rng.normal(0, 60, (n, 2, 3))
    body[:, 0, 4] *= rng.random(n)
    distance = np.exp(each(rng, n, np.log(450), np.log(4500), 1.8)) * 55 / lens.lens
    body[..., 1] -= each(rng, n, 0, 1)[:, 0] * np.minimum(distance[:, 0] / 5 * lens.lens / 55, 800)
    places = body[..., :3] @ axes.swapaxes(1, 2) + anywhere(n, lens, rng, 1.2)[:, None] * distance
    spheres = np.concatenate([places, body[..., 3:4]], axis=-1)
    cover, cooled, warmed = np.moveaxis(layers_of(spheres, body[..., 4], _LIMBS, lens, blur), 1, 0)
    contrast = each(rng, n, 31.5, 35.5) - room
    shade = each(rng, n, 0.15, 0.75) * (cooled - warmed) / np.maximum(cover, 1e-3)
    return cover, room + contrast * (1 - shade + each(rng, n, 0.02, 0.09) * mottle(n, 2, lens, rng))
