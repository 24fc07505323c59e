"""The people in a room: the owner of the hands, and bystanders, none of whose hands is near enough to pose."""

import math

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import from_vectors, rolls, towards
from rbfhand.hand import state
from rbfhand.hand.anatomy import ELBOW
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth import bodies
from rbfhand.synth.bodies import UPPER_ARM, part
from rbfhand.synth.thermal import clothing
from rbfhand.synth.thermal.holding import FARTHEST
from rbfhand.synth.thermal.scenery import anywhere, each
from rbfhand.synth.thermal.solids import Solids, surfaces
from rbfhand.synth.thermal.stage import Stage, between, in_view, unit

_TRIES = 10  # ways to bend a wrist, of which a hand gets the one that best leads to its shoulder
_BEYOND = 1.25  # a hand this many times the farthest range is none to pose
_NEAREST = 220.0  # that any part of a body comes to the sensor [mm]
# What of a bystander is in view, and how often.
_AIMS = {"face": 5, "neck": 3, "chest": 2, "belly": 1.2, "upper_arm": 0.4, "forearm": 0.4, "thigh": 0.5, "shin": 0.3}


def owners(hands: Array, stage: Stage, rng: Generator) -> Array:
    """Figures (N, T, PARTS, 2, 4) behind or beside hands (N, 2, STATE), whose wrists are bent to suit, in place."""
    n, centres, left = len(hands), state.centres_of(hands[:, 0]), state.is_left(hands[:, 0]).astype(int)
    axes = towards(centres + (0, 0, 300)) @ rolls(stage.rolls) @ from_vectors(rng.normal(0, (0.25, 0.35, 0.08), (n, 3)))
    figures = bodies.turned(bodies.bodies(bodies.attentive(n, rng), stage.times, rng), axes)
    # The hand as seen from the sensor, about the face: before it, before the chest, or beside either [mm].
    aside = rng.normal(rng.choice([0, 170], n), 70) * (2 * left - 1)
    offsets = np.c_[aside, rng.uniform(-40, 340, n), np.zeros(n)]
    behind = centres + unit(centres) * rng.uniform(220, 620, (n, 1))
    behind *= np.maximum(400 / np.linalg.norm(behind, axis=1, keepdims=True), 1)
    shifts = behind - np.matvec(axes, offsets) - figures[:, 0, part("face")[0], :, :3].mean(1)
    shoulders = _shoulders(figures, hands)[:, 0, :, :3] + shifts[:, None]
    elbows = _bend_wrists(hands, shoulders, axes[:, :, 1], rng)
    arm = elbows[:, 0] - shoulders[:, 0]
    lengths = np.linalg.norm(arm, axis=1, keepdims=True)
    shifts += unit(arm) * (lengths - lengths.clip(0.75 * UPPER_ARM, 1.2 * UPPER_ARM))
    figures[..., :3] += shifts[:, None, None, None].astype(np.float32)
    figures[..., :3] += _swaying(stage.times, rng)[:, :, None, None]
    _keep_away(figures, unit(behind), np.linalg.norm(centres, axis=1).clip(_NEAREST - 70) + 70)
    return figures


def _shoulders(figures: Array, hands: Array) -> Array:
    """The spheres (N, T, 2, 4) from which the arms of hands (N, 2, STATE) hang."""
    both = figures[:, :, part("upper_arm"), 0]
    return np.where(state.is_left(hands[:, 0])[:, None, None, None], both[:, :, ::-1], both)


def hand_over(figures: Array, hands: Array, shown: Array) -> Array:
    """Take from owners the arms of hands (N, 2, STATE) that are `shown` (N, 2). Returns the shoulders (N, T, 2, 4)."""
    shoulders = _shoulders(figures, hands)
    taken = np.where(state.is_left(hands[:, :1]), shown[:, ::-1], shown)
    figures[..., 3][:, :, part("upper_arm", "forearm", "hand")] *= ~np.tile(taken, 3)[:, None, :, None]
    return shoulders


def unseen_shoulders(hands: Array, rng: Generator) -> Array:
    """The same for hands (N, T, 2, STATE) whose owner is out of view: the arm goes on, away from the hand."""
    elbows = nodes_of(hands)[..., ELBOW, :3]
    onwards = unit(unit(elbows - hands[..., :3]) + rng.normal((0, 0, 0.3), 0.4, (len(hands), 1, 2, 3)))
    return np.concatenate([elbows + 1.3 * UPPER_ARM * onwards, np.full_like(elbows[..., :1], 50)], axis=-1)


def _bend_wrists(hands: Array, shoulders: Array, down: Array, rng: Generator) -> Array:
    """Returns the elbows (N, 2, 3), which would rather hang below their shoulders."""
    tries = hands[:, :, None].repeat(_TRIES, axis=2)
    bends = rng.normal((0.05, -0.2), (0.28, 0.5), (len(hands), 2, _TRIES - 1, 2))
    tries[:, :, 1:, state.FOREARM : state.GIRTH] = bends.clip((-0.6, -1.3), (0.7, 1))
    elbows = nodes_of(tries)[..., ELBOW, :3]
    arms = elbows - shoulders[:, :, None]
    cost = np.abs(np.linalg.norm(arms, axis=-1) - UPPER_ARM) - 0.25 * np.vecdot(arms, down[:, None, None])
    best = (cost + 70 * np.square(tries[..., state.FOREARM : state.GIRTH]).sum(-1)).argmin(-1)[..., None, None]
    hands[:] = np.take_along_axis(tries, best, axis=2)[:, :, 0]
    return np.take_along_axis(elbows, best, axis=2)[:, :, 0]


def _swaying(times: Array, rng: Generator) -> Array:
    """Shifts (N, T, 3) of people who stay where they are [mm]."""
    shape = len(times), 1, 3
    waves = np.sin(rng.uniform(0, 7, shape) + rng.uniform(0.5, 3, shape) * times[..., None])
    return (waves * between(rng, 2, 35, (len(times), 1, 1))).astype(np.float32)


def _keep_away(figures: Array, directions: Array, ranges: Array) -> None:
    """Move figures along `directions` (N, 3) until they are no nearer than `ranges` (N,), in place."""
    spheres = figures.reshape(len(figures), math.prod(figures.shape[1:-1]), 4)
    along = np.matvec(spheres[..., :3], directions.astype(np.float32))
    aside = np.vecdot(spheres[..., :3], spheres[..., :3]) - along * along
    chords = np.square(ranges[:, None].astype(np.float32) + spheres[..., 3]) - aside
    shifts = np.where(chords > 0, np.sqrt(np.abs(chords)) - along, 0).max(1, initial=0)
    spheres[..., :3] += (shifts[:, None] * directions).astype(np.float32)[:, None]


def dressed(
    figures: Array, scenes: Array, worn: clothing.Outfits, stage: Stage, rng: Generator, skin: Array | float = 1
) -> Solids:
    """Figures in those `scenes`, at `skin` times the stage's contrast. A hand that could be posed is tucked away."""
    hands = figures[:, :, part("hand"), :, :3].mean(-2)
    near = np.linalg.norm(hands, axis=-1) < _BEYOND * FARTHEST[stage.lens.lens]
    covered, room = (near & in_view(hands, stage.lens, 3)).any(1), stage.room[scenes]
    return Solids(
        scenes, figures, clothing.dress(figures, worn, covered, room, room + skin * (stage.skin[scenes] - room), rng)
    )


def bystanders(scenes: Array, stage: Stage, rng: Generator) -> tuple[Solids, Solids]:
    """One person at 0.4–4 m for each entry of `scenes`; and the desks, sofas and blankets that hide parts of some."""
    n, lens, times, overhead = len(scenes), stage.lens, stage.times[scenes], stage.overhead[scenes]
    poses = bodies.postures(n, rng)
    headings = np.where(rng.random(n) < 0.35, rng.normal(0, 0.5, n), rng.uniform(-np.pi, np.pi, n))
    axes = stage.axes[scenes] @ from_vectors(headings[:, None] * (0, 1, 0))
    figures = bodies.turned(bodies.bodies(poses, times, rng), axes)
    choices = np.array([(index, share) for name, share in _AIMS.items() for index in part(name)])
    aims = rng.choice(choices[:, 0].astype(int), n, p=choices[:, 1] / choices[:, 1].sum())
    nearest = np.where(overhead, 550, np.where(rng.random(n) < 0.5, 400, 1300 if lens.lens == 55 else 600))
    farthest = np.where(overhead, 2500, 4000) * np.where((rng.random(n) < 0.6) & (lens.lens == 110), 0.5, 1)
    rays = anywhere(n, lens, rng, np.where(rng.random((n, 1)) < 0.65, 0.55, 1.05))
    origins = rays * between(rng, nearest, farthest, n)[:, None] - figures[np.arange(n), 0, aims, 1, :3]
    speeds = poses.walking * rng.uniform(300, 1400, n)
    passing = times - times.max(1, keepdims=True) * rng.random((n, 1))  # each is in view at some time
    paths = origins[:, None] - (speeds[:, None] * passing)[..., None] * axes[:, None, :, 2] + _swaying(times, rng)
    figures[..., :3] += paths[:, :, None, None].astype(np.float32)
    _keep_away(figures, rays, np.maximum(stage.clear[scenes], _NEAREST))
    people = dressed(figures, scenes, clothing.outfits(n, rng), stage, rng, each(rng, n, 1.05, 0.6, 2.5))
    return people, _screens(people, axes, ~poses.walking & (rng.random(n) < 0.3), stage, rng)


def _screens(people: Solids, axes: Array, chosen: Array, stage: Stage, rng: Generator) -> Solids:
    """A level box about the thighs of the `chosen`, unless it would come too near the sensor."""
    scenes, n = people.scenes, len(axes)
    middles = people.shapes[:, 0, part("thigh"), 1, :3].mean(1) + rng.normal(0, 70, (n, 3))
    halves = between(rng, np.array([300, 15, 200]), np.array([800, 300, 450]), (n, 3))
    gaps = np.linalg.norm((np.abs(np.vecmat(middles, axes)) - halves).clip(0), axis=1)
    halves *= (chosen & (gaps > np.maximum(stage.clear[scenes], _NEAREST)))[:, None]
    boxes = np.concatenate([middles[:, None], halves[:, None], axes.swapaxes(1, 2)], axis=1)[:, None]
    return Solids(scenes, boxes, surfaces(stage.room[scenes] + each(rng, n, -0.5, 4, 2) * (1, 0), 0.25, 400, rng))
