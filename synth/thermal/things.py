"""Warm and cold things, each about its own origin, with y down and its front towards -z."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import from_vectors
from rbfhand.synth.render import clutter
from rbfhand.synth.thermal.scenery import each
from rbfhand.synth.thermal.stage import between

# A cat or a dog: trunk, head, muzzle, tail and four legs [mm]; and how well its fur lets warmth through.
_PET = np.array(
    [
        [(-130, 0, 0, 75), (120, 0, 0, 80)],
        [(140, -30, 0, 55), (215, -85, 0, 52)],
        [(225, -80, 0, 42), (280, -65, 0, 22)],
        [(-180, -25, 0, 18), (-370, -70, 0, 12)],
        *([(x, 30, z, 34), (x, 220, z, 15)] for x in (-135, 115) for z in (-40, 40)),
    ]
)
_FUR = np.array([(0.55, 0.6), (0.6, 0.9), (1, 0.85), (0.5, 0.25), *[(0.65, 0.7)] * 4])


class Things(NamedTuple):
    shapes: Array  # capsules (N, C, 2, 4), or boxes (N, C, 5, 3)
    excess: Array  # (N, C, 2), or what broadcasts to that: how much warmer than the room they are [K]
    ranges: tuple[float, float]  # at which a narrow lens may see them [mm]
    texture: float = 0.15  # the most, as a share of the excess


def _excess(n: int, rng: Generator, shares: tuple[float, ...], kelvins: tuple[float, ...]) -> Array:
    """(N, 1, 1), from its quantiles."""
    return np.interp(each(rng, n, 0, 1), shares, kelvins)


def _boxes(middles: Array, halves: Array, turns: Array | None = None) -> Array:
    """Of middles (N, C, 3), half lengths, and rotation vectors."""
    axes = np.broadcast_to(np.eye(3) if turns is None else from_vectors(turns), (*middles.shape, 3))
    return np.concatenate([np.stack(np.broadcast_arrays(middles, halves), axis=2), axes.swapaxes(2, 3)], axis=2)


def _first(n: int, most: int, least: int, rng: Generator) -> Array:
    """(N, most, 1) bool: the first few."""
    return np.arange(most)[:, None] < rng.integers(least, most + 1, (n, 1, 1))


def furniture(n: int, rng: Generator) -> Things:
    """Cabinets, doors, sofas and table tops, some of them in the sun or just sat on."""
    halves = between(rng, np.array([120, 25, 20]), np.array([800, 800, 350]), (n, 3, 3)) * _first(n, 3, 1, rng)
    excess = _excess(n, rng, (0, 0.2, 0.7, 1), (-3, 0.3, 3, 9)) * rng.uniform((0.4, 0), 1.2, (n, 3, 2))
    return Things(_boxes(rng.normal(0, (350, 300, 100), (n, 3, 3)), halves), excess, (900, 4000), 0.35)


def shelves(n: int, rng: Generator) -> Things:
    """Rows of appliances and other small boxes."""
    middles = rng.normal(0, (260, 12, 30), (n, 7, 3)) + rng.integers(-1, 2, (n, 7, 1)) * each(rng, n, 0, 330) * (
        0,
        1,
        0,
    )
    halves = between(rng, np.array([25, 12, 30]), np.array([260, 130, 120]), (n, 7, 3)) * _first(n, 7, 2, rng)
    excess = between(rng, 1.5, 16, (n, 1, 1)) * rng.uniform(-0.2, 1, (n, 7, 1)) * rng.uniform((1, 0.2), 1, (n, 7, 2))
    return Things(_boxes(middles, halves), excess, (600, 3000), 0.4)


def electronics(n: int, rng: Generator) -> Things:
    """A screen with a keyboard or a board, a hot strip along the hinge, and a charger; or some of these."""
    size = between(rng, 0.25, 2, (n, 1, 1))
    middles = np.array([(0, -110, 10), (0, 5, -110), (0, -8, -5), (230, 0, -60)]) + rng.normal(0, 8, (n, 4, 3))
    halves = np.array([(165, 105, 5), (165, 8, 110), (120, 14, 14), (35, 16, 25)]) * rng.uniform(0.7, 1.2, (n, 4, 3))
    halves *= rng.random((n, 4, 1)) < np.array([[0.85], [0.6], [0.6], [0.4]])
    excess = (
        between(rng, 3, 18, (n, 1, 1))
        * np.array([[0.7], [0.9], [1.5], [1.4]])
        * rng.uniform((0.6, 0.1), 1.1, (n, 4, 2))
    )
    return Things(_boxes(middles * size, halves * size), excess, (250, 2000), 0.3)


def windows(n: int, rng: Generator) -> Things:
    """Up to four panes, cold or sunlit."""
    halves = between(rng, np.array([150, 250, 5]), np.array([500, 700, 6]), (n, 1, 3))
    middles = np.array([(-1, 0, 0), (1, 0, 0), (-1, -2, 0), (1, -2, 0)]) * (halves + each(rng, n, 15, 70))
    excess = _excess(n, rng, (0, 0.55, 0.6, 1), (-13, -1.5, 1.5, 15)) * rng.uniform((0.9, 0.6), 1.1, (n, 4, 2))
    return Things(_boxes(middles, halves * _first(n, 4, 1, rng)), excess, (1500, 5000))


def radiators(n: int, rng: Generator) -> Things:
    """Ribs in a row, warmest at the top."""
    pitch, shapes = between(rng, 40, 130, (n, 1, 1)), np.zeros((n, 10, 2, 4))
    shapes[..., 0], shapes[..., 1] = pitch * np.arange(-3, 7)[:, None], each(rng, n, 100, 400) * (-1, 1)
    shapes[..., 3] = pitch * each(rng, n, 0.2, 0.65) * _first(n, 10, 3, rng)
    excess = between(rng, 3, 40, (n, 1, 1)) * (1 - each(rng, n, 0, 0.7) * (0, 1)) * rng.uniform(0.85, 1, (n, 10, 1))
    return Things(shapes, excess, (700, 4500))


def pipes(n: int, rng: Generator) -> Things:
    """Pipes, cables and strip lights, end to end or side by side."""
    steps = rng.normal(size=(n, 1, 3)) + rng.normal(size=(n, 4, 3)) * each(rng, n, 0, 1.5, 2)
    steps *= between(rng, 40, 400, (n, 1, 1))
    starts = np.where(each(rng, n, 0, 1) < 0.5, steps.cumsum(1) - steps, rng.normal(0, 160, (n, 4, 3)))
    shapes = np.empty((n, 4, 2, 4))
    shapes[..., :3] = np.stack([starts, starts + steps], axis=2) - steps[:, :1, None]
    shapes[..., 3] = between(rng, 5, 35, (n, 1, 1)) * _first(n, 4, 1, rng)
    excess = _excess(n, rng, (0, 0.12, 0.75, 1), (-9, 2, 14, 50)) * rng.uniform(0.4, 1, (n, 4, 2))
    return Things(shapes, excess, (400, 3000))


def lamps(n: int, rng: Generator) -> Things:
    """Bulbs, flames and pilot lights."""
    shapes = rng.normal(0, 250, (n, 3, 1, 4)) * np.arange(3).clip(0, 1)[:, None, None] + rng.normal(0, 12, (n, 3, 2, 4))
    shapes[..., 3] = between(rng, 8, 70, (n, 3, 1)) * _first(n, 3, 1, rng)
    return Things(shapes, between(rng, 4, 90, (n, 1, 1)) * rng.uniform(0.4, 1, (n, 3, 2)), (600, 4000))


def drinks(n: int, rng: Generator) -> Things:
    """Mugs, kettles, cans and bottles: two staves, a neck, and a handle. They are hot, lukewarm or chilled."""
    radius, height = between(rng, 26, 70, (n, 1, 1, 1)), between(rng, 0.35, 2.6, (n, 1, 1))
    sides = [[(x, 1, 0, 0.6), (x, -1, 0, 0.65)] for x in (-0.4, 0.4)]
    handle = [[(1, -1, 0, 0.15), (1.7, -0.4, 0, 0.15)], [(1.7, -0.4, 0, 0.15), (1, 1, 0, 0.15)]]
    shapes = radius * np.array([*sides, [(0, -1, 0, 0.7), (0, -2, 0, 0.3)], *handle])
    shapes[..., 1] *= height
    shapes[:, 2:3, :, 3] *= height > 1.4
    shapes[:, 3:, :, 3] *= each(rng, n, 0, 1) < 0.5
    excess = _excess(n, rng, (0, 0.25, 0.3, 0.65, 1), (-18, -4, 3, 15, 55))
    return Things(shapes, excess * np.array([(1, 0.85), (1, 0.85), (0.7, 0.3), (0.5, 0.2), (0.2, 0.5)]), (170, 1300))


def pets(n: int, rng: Generator) -> Things:
    """They stand, or lie on their side, or are curled up."""
    shapes = _PET + rng.normal(0, (14, 14, 14, 2), (n, len(_PET), 2, 4))
    shapes[:, 3:, 1, :3] += rng.normal(0, 45, (n, 5, 3))
    shapes[rng.random(n) < 0.35, ..., :3] *= (0.6, 0.35, 1.5)
    shapes[..., :3] = shapes[..., :3] @ from_vectors((each(rng, n, 0, 1) < 0.35) * (np.pi / 2, 0, 0))
    return Things(shapes * between(rng, 0.7, 2, (n, 1, 1, 1)), each(rng, n, 4, 14) * _FUR, (500, 2800), 0.25)


def oddments(n: int, rng: Generator) -> Things:
    """Balls, rods, slabs and heaps, often as warm as skin."""
    excess = _excess(n, rng, (0, 0.12, 0.35, 0.88, 1), (-12, 0, 4, 13, 40))
    fading = 1 - each(rng, n, 0, 0.7) * rng.random((n, clutter.PARTS, 2))
    return Things(clutter.things(n, rng), excess * fading, (250, 2000), 0.25)


# How often a room has each.
KINDS = {
    **{furniture: 4, shelves: 2, electronics: 2.5, windows: 1.5, radiators: 1},
    **{pipes: 1.2, lamps: 1, drinks: 1.8, pets: 1, oddments: 2},
}
