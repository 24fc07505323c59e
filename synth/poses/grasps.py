"""Hands that reach for things or hold them, and the things."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import ANGLE_LIMITS, FIRST_ARM_PROBE, FIRST_PAD, PROBES, SIZE
from rbfhand.synth.poses import prior

_TRIES = 16  # things, of which a hand gets the one that it holds best
_LOOSEST = 14.0  # the mean gap between fingertips and a thing that they hold [mm]
_THINNEST, _THICKEST = 9.0, 48.0  # radii [mm]


def articulations(count: int, rng: Generator) -> Array:
    """Angles (count, 20) of fingers that curve together, and of a thumb that faces them across a gap."""
    closure = rng.uniform(0, 1, (count, 1)) + rng.normal(0.03, 0.09, (count, 1)) * np.arange(4)
    hook = rng.normal(0, 13, (count, 1))  # some bend at the knuckles, and some farther out
    knuckle, middle = 8 + 48 * closure - hook, 16 + 52 * closure + hook
    spread = rng.uniform(-0.2, 0.8, (count, 1)) * (12, 1, -8, -17)
    fingers = np.stack([spread, knuckle, middle, middle * rng.uniform(0.3, 0.8, (count, 1))], axis=-1)
    fingers = np.radians(fingers + rng.normal(0, (3, 5, 6, 5), fingers.shape)).reshape(count, 16)
    angles = np.clip(np.c_[np.zeros((count, 4)), fingers], *ANGLE_LIMITS.T).astype(np.float32)
    tips = prior.nodes_at(angles)[:, FIRST_PAD + 1 : FIRST_PAD + 3, :3].mean(1)
    gaps = rng.uniform(15, 70, (count, 1)) + 45 * (1 - closure[:, :1])
    goals = tips + gaps * rng.normal((0.4, -0.8, 0.35), 0.2, (count, 3))
    return prior.reaching(angles, goals, *prior.thumbs_and_tips(rng))


def held(hands: Array, rng: Generator) -> Array:
    """For each placed hand, a ball, a can or a handle (N, 2, 4) that fills its grip; of radius 0 if it has none."""
    n = len(hands)
    skin = prior.nodes_at(hands[:, state.ANGLES : state.FOREARM])[:, PROBES[:FIRST_ARM_PROBE]].mean(2)
    pads = skin[:, 4:25:5, :3]
    middles = pads[:, :1] / 3 + pads[:, 1:3].mean(1, keepdims=True) / 2 + np.array([0, 70, 40]) / 6
    middles = middles + rng.normal(0, 15, (n, _TRIES, 3))
    along = rng.normal((1, 0.3, 0), 0.35, (n, _TRIES, 3))
    along /= np.linalg.norm(along, axis=-1, keepdims=True)
    reaches = rng.uniform(0, 90, (n, 1, 2)) * (rng.random((n, 1, 1)) < 0.65) * (-1, 1)
    offsets = skin[:, None, :, :3] - middles[:, :, None]
    shares = np.einsum("ntpi,nti->ntp", offsets, along).clip(reaches[..., :1], reaches[..., 1:])
    offsets = offsets - shares[..., None] * along[:, :, None]
    gaps = (lengths := np.linalg.norm(offsets, axis=-1)) - skin[:, None, :, 3]
    opposed = (offsets[:, :, 4] * offsets[:, :, 9]).sum(-1) < -0.3 * lengths[..., 4] * lengths[..., 9]  # by the thumb
    radii = np.minimum(gaps.min(-1) + 2, _THICKEST)
    looseness = (gaps[..., 4:20:5] - radii[..., None]) @ (0.4, 0.25, 0.25, 0.1)
    firm = opposed & (radii > _THINNEST) & (looseness < _LOOSEST)
    best = np.arange(n), np.where(firm, looseness - 0.4 * radii, np.inf).argmin(1)
    ends = middles[best][:, None] + reaches.swapaxes(1, 2) * along[best][:, None]
    scale, grips = hands[:, state.SIZE, None, None] / SIZE, firm[best]
    ends = hands[:, None, :3] + scale * ends @ state.axes_of(hands).swapaxes(1, 2)
    return np.concatenate([ends, (radii[best] * grips)[:, None, None].repeat(2, 1) * scale], axis=-1, dtype=np.float32)


def everyday(count: int, rng: Generator, share: float = 0.25) -> Array:
    """`prior.articulations`, with this share of grasps among them."""
    angles, grasping = prior.articulations(count, rng), articulations(count, rng)
    return np.where(((rng.random(count) < share) & (prior.overlap(grasping) < 6))[:, None], grasping, angles)
