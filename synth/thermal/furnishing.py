"""A room without its people: walls, floor and ceiling, and things among them."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import from_vectors
from rbfhand.synth.bodies import turned
from rbfhand.synth.thermal.scenery import anywhere, each, mottle
from rbfhand.synth.thermal.solids import Solids, surfaces
from rbfhand.synth.thermal.stage import Stage, between
from rbfhand.synth.thermal.things import KINDS, Things

_NEAREST = 60.0  # that a thing comes to the sensor [mm]


def backdrops(stage: Stage, rng: Generator) -> Array:
    """Temperatures (N, H, W) [°C] of far surfaces: patchy, warmer high up, and with a step where two meet."""
    n, lens = len(stage.room), stage.lens
    rays = lens.rays(np.indices(lens.shape[::-1]).T).reshape(-1, 3).astype(np.float32)
    walls = stage.axes @ from_vectors(rng.uniform(-0.8, 0.8, (n, 1)) * (0, 1, 0))
    across, down, ahead = np.moveaxis(
        (walls.swapaxes(1, 2).astype(np.float32) @ rays.T).reshape(n, 3, *lens.shape), 1, 0
    )
    frames = stage.room - each(rng, n, -0.5, 3, 2) * down
    for edge in (down - each(rng, n, 0.05, 0.6) * ahead, across - each(rng, n, -0.7, 0.7) * ahead):
        frames += each(rng, n, -2.5, 2.5) * each(rng, n, 0, 1, 2) * (edge / each(rng, n, 0.01, 0.2, 3)).clip(-0.5, 0.5)
    for grain, most in ((11, 1.0), (4, 0.7), (2, 0.5)):
        frames += each(rng, n, 0, most, 3) * mottle(n, grain, lens, rng)
    return frames


def furnish(counts: Array, stage: Stage, rng: Generator) -> tuple[list[Solids], list[Solids]]:
    """Boxes and capsules of as many things as `counts` (N,) gives each scene."""
    scenes, shares = np.repeat(np.arange(len(counts)), counts), np.array(list(KINDS.values()))
    kinds = rng.choice(len(KINDS), len(scenes), p=shares / shares.sum())
    boxes: list[Solids] = []
    capsules: list[Solids] = []
    for index, make in enumerate(KINDS):
        if len(chosen := scenes[kinds == index]):
            things = make(len(chosen), rng)
            (boxes if _are_boxes(things) else capsules).append(_placed(things, chosen, stage, rng))
    return boxes, capsules


def _are_boxes(things: Things) -> bool:
    return things.shapes.shape[-1] == 3


def _placed(things: Things, scenes: Array, stage: Stage, rng: Generator) -> Solids:
    """Upright, about in view, and outside the range that is kept clear."""
    n, shapes = len(scenes), things.shapes
    turns = rng.normal(0, (0.05, 0.7, 0.05), (n, 3)) + rng.normal(size=(n, 3)) * (rng.random((n, 1)) < 0.15)
    axes, rays = stage.axes[scenes] @ from_vectors(turns), anywhere(n, stage.lens, rng, rng.uniform(0.6, 1.15, (n, 1)))
    if _are_boxes(things):
        shapes = shapes @ axes.swapaxes(1, 2)[:, None]
        shapes[:, :, 1] = things.shapes[:, :, 1]
        halves = np.vecdot(np.abs(np.matvec(shapes[:, :, 2:], rays[:, None])), shapes[:, :, 1])
        fronts = (np.vecdot(shapes[:, :, 0], rays[:, None]) - halves).min(1)
    else:
        shapes = turned(shapes, axes)
        fronts = (np.vecdot(shapes[..., :3], rays[:, None, None]) - shapes[..., 3]).min((1, 2))
    ranges = between(rng, *things.ranges, n) * (1 if stage.lens.lens == 55 else 0.5)
    places = rays * np.maximum(ranges, np.maximum(stage.clear[scenes], _NEAREST) - fronts)[:, None]
    if _are_boxes(things):
        shapes[:, :, 0] += places[:, None]
    else:
        shapes[..., :3] += places[:, None, None]
    excess = np.broadcast_to(things.excess, (*shapes.shape[:2], 2))
    texture, grazing = (excess[..., 0] * each(rng, n, 0, most, 1.5)[:, 0] for most in (things.texture, 0.4))
    grain = between(rng, 4, 16, (n, 1)) * stage.lens.pitch * ranges[:, None]
    finish = surfaces(stage.room[scenes] + excess, texture, grain, rng, grazing)
    return Solids(scenes, shapes if _are_boxes(things) else shapes[:, None], finish)
