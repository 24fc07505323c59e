"""What the hands of a room do, and where they are held: one hand, or both of one person."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.geometry.rotations import from_vectors, towards
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.poses import gestures, grasps, prior
from rbfhand.synth.thermal import scenes
from rbfhand.synth.thermal.stage import Stage, unit

FARTHEST = {55: 750.0, 110: 600.0}  # by lens, the range up to which a hand is one to pose [mm]
_FISTS = prior.SIGNING._replace(families=(0, 1, 0, 0, 0), signs=("0000",), unusual=0)
_APART = 22.0  # the least distance between the joints of two hands [mm]


def articulations(count: int, rng: Generator) -> Array:
    """Angles (count, 20): signs, the built-in gestures, fists, and what hands do when they address nobody."""
    signs, named, fists, idle = rng.multinomial(count, (0.47, 0.3, 0.14, 0.09))
    kinds = [
        prior.articulations(signs, rng, prior.SIGNING),
        gestures.making_gestures(named + 1, rng)[0][1:],
        prior.articulations(fists, rng, _FISTS),
        grasps.everyday(idle + 1, rng)[1:],
    ]
    return rng.permutation(np.concatenate(kinds))


def held_up(angles: Array, paired: Array, stage: Stage, sizes: tuple[float, float], rng: Generator) -> Array:
    """States (N, 2, STATE) in view, with angles (N, 2, 20). The second counts only where they are `paired` (N,)."""
    n, lens, angles = len(angles), stage.lens, angles + rng.normal(0, 0.03, angles.shape)
    first = scenes.hands(angles[:, 0], rng, sizes)
    first[:, state.GIRTH] = rng.uniform(0.72, 1.15, n)
    left, sights = rng.random(n) < 0.5, scenes.sights(rng.normal(size=(n, 3)))
    square = rng.random(n) < 0.25  # these show their palm or their back on purpose
    sights[square] = unit(rng.normal(0, 0.25, (n, 3)) + rng.choice([-1, -1, 1], (n, 1)) * (0, 0, 1))[square]
    # Fingers point up, or across the body, or anywhere.
    inwards, style = np.where(left, -1, 1), rng.random(n)
    lean = np.select([style < 0.6, style < 0.85], [rng.normal(0.1, 0.4, n), rng.normal(1.3, 0.4, n)], 7 * rng.random(n))
    sights[left] *= state.MIRROR
    axes = rotations.rolls(stage.rolls + np.pi + inwards * lean) @ rotations.upright(sights)
    axes[left] *= state.MIRROR
    scenes.place(first, axes, lens, rng)
    centres, farthest = state.centres_of(first), FARTHEST[lens.lens]
    ranges = np.linalg.norm(centres, axis=1)
    filling = rng.uniform(5.5, 11, n) / lens.pitch  # where a hand is about as tall as the frame
    ranges = np.where(rng.random(n) < 0.3, np.minimum(ranges, np.maximum(filling, 140)), ranges)
    ranges = np.where(rng.random(n) < 0.4, rng.uniform(7.5, 15, n) / lens.pitch, ranges)  # all of it fits in the frame
    wanted = np.where(rng.random(n) < 0.12, rng.uniform(0.3, 1, n) * farthest * rng.uniform(0.7, 1, n), 0)
    wanted = np.where(paired, rng.uniform(0.4 if lens.lens == 55 else 0.26, 0.78, n) * farthest, wanted)
    ranges = np.maximum(wanted, ranges).clip(max=farthest)[:, None]
    astray = (rng.random((n, 1)) < 0.08) * rng.normal(0, 4, (n, 3)) * (1, 1, 0)  # towards the frame's edge [pixels]
    centres = unit(unit(centres) + astray * lens.pitch) * ranges
    aside = rotations.rolls(stage.rolls + rng.normal(0, 0.25, n))[:, :, 0] * inwards[:, None]
    gaps = aside * (110 + ranges * lens.pitch * 14 * rng.random((n, 1)))
    centres -= paired[:, None] * (gaps / 2 + 0.6 * aside * (centres * aside).sum(1, keepdims=True))
    state.place(first, state.axes_of(first).copy(), centres)
    return np.stack([first, _other(first, angles[:, 1], gaps, rng)], axis=1)


def _other(first: Array, angles: Array, gaps: Array, rng: Generator) -> Array:
    """The same person's other hand, `gaps` (N, 3) away and turned about as a mirror would show the first."""
    n, other, normals = len(first), scenes.hands(angles, rng), unit(gaps)
    other[:, state.GIRTH :] = first[:, state.GIRTH :]
    mirrors = np.eye(3) - 2 * normals[:, :, None] * normals[:, None]
    twists = rng.normal(0, 0.3, (n, 1)) + np.pi * (rng.random((n, 1)) < 0.12)
    axes = from_vectors(rng.normal(0, 0.22, (n, 3))) @ mirrors @ state.axes_of(first) @ from_vectors(twists * (0, 1, 0))
    centres = state.centres_of(first) + gaps + rng.normal(0, (20, 25, 35), (n, 3))
    state.place(other, axes, centres)
    own, touching = joints_of(first), np.arange(n)
    for _ in range(4):
        spans = np.square(own[touching, :, None] - joints_of(other[touching])[:, None]).sum(-1)
        touching = touching[spans.min((1, 2)) < _APART**2]
        other[touching, :3] += 40 * (normals + unit(centres))[touching]
    return other


def withdrawn(hands: Array, stage: Stage, rng: Generator) -> Array:
    """Hands (N, STATE) that have reached past the sensor's view, and may leave their forearm in it."""
    out, lens = hands.copy(), stage.lens
    centres = state.centres_of(hands)
    ranges, pointing = np.linalg.norm(centres, axis=1, keepdims=True), state.axes_of(hands)[:, :, 1]
    headings = unit(pointing[:, :2] * (lens.fx, lens.fy))
    edges = headings / np.abs(headings / lens.shape[::-1]).max(1, keepdims=True) / 2
    rays = lens.rays((lens.cx, lens.cy) + edges)
    beyond = rays * ranges + np.matvec(towards(rays)[:, :, :2], unit(pointing[:, :2])) * rng.uniform(
        100, 190, ranges.shape
    )
    state.place(out, state.axes_of(hands), beyond)
    return out
