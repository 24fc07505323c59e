"""Whole people in everyday postures, as capsules (..., 2, 4), for any sensor.

A body's frame has its origin in the pelvis. For someone who stands, x points to their left, y down and z backwards,
so an unturned body faces the camera.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import from_vectors

# Capsules: x, y, z and radius at either end [mm]. The head's are about the top of the neck.
_HEAD = {
    "face": ((0, -95, -5, 76), (0, -15, -35, 52)),
    "hair": ((0, -112, 8, 80), (0, -70, 28, 72)),
    "long_hair": ((0, -85, 32, 84), (0, 90, 60, 78)),
    "nose": ((0, -75, -78, 9), (0, -42, -95, 15)),
    "glasses": ((-40, -82, -68, 23), (40, -82, -68, 23)),
    "beard": ((-18, -8, -54, 40), (18, -8, -54, 40)),
}
_TRUNK = {
    "neck": ((0, -500, 10, 56), (0, -605, 0, 49)),
    "neckline": ((0, -505, -15, 45), (0, -445, -55, 34)),
    "shoulders": ((-165, -465, 10, 55), (165, -465, 10, 55)),
    "right_chest": ((-62, -400, 5, 100), (-52, -190, 0, 98)),
    "left_chest": ((62, -400, 5, 100), (52, -190, 0, 98)),
    "right_belly": ((-52, -190, 0, 98), (-64, -10, 5, 102)),
    "left_belly": ((52, -190, 0, 98), (64, -10, 5, 102)),
}
# Length, and the radius at either end [mm].
_LIMB = {
    "upper_arm": (290, 50, 40),
    "forearm": (255, 40, 26),
    "hand": (125, 34, 26),
    "thigh": (420, 86, 58),
    "shin": (420, 58, 36),
    "foot": (170, 40, 30),
}
PARTS = (*_HEAD, *_TRUNK, *(f"{side}_{part}" for side in ("right", "left") for part in _LIMB))
UPPER_ARM = float(_LIMB["upper_arm"][0])
_NAPE, _SHOULDER, _HIP = np.array([0, -590, 0]), np.array([178, -460, 10]), np.array([82, 10, 0])
_SIDES = np.array([(-1, 1, 1), (1, 1, 1)])

# Its share; then how far the upper arm and the forearm each swing forwards and outwards from hanging [degrees].
_ARMS = {
    "hanging": (5, 0, 8, 14, 4),
    "at_a_desk": (2.5, 22, 14, 90, -14),
    "folded": (1, 18, 8, 100, -68),
    "akimbo": (0.7, -14, 42, 24, -42),
    "at_the_head": (1, 52, 28, 185, -30),
    "reaching": (1, 68, 16, 82, 6),
    "spread": (0.8, 10, 58, 40, 62),
    "raised": (0.6, 150, 32, 175, 8),
}
# Its share; the same for the thigh and the shin; the trunk's lean, and the whole body's tilt backwards [degrees].
_STANCES = {
    "standing": (2.5, 0, 4, -3, 2, 2, 0),
    "walking": (3, 8, 2, -14, 0, 5, 0),
    "sitting": (2.5, 86, 16, 2, -2, 6, 0),
    "lounging": (0.8, 58, 16, 8, 2, 0, 30),
    "cross_legged": (0.4, 88, 44, -60, -66, 14, 0),
    "crouching": (0.5, 104, 22, -38, -4, 36, 0),
    "bending": (0.6, 10, 6, -8, 2, 66, 0),
    "lying": (1, 6, 8, -4, 5, 0, 90),
    "curled_up": (0.7, 52, 4, -24, 2, 16, 90),
}
_WALKING = list(_STANCES).index("walking")
_GAIT = np.radians([-16, -22, 22, 26])  # how far each bone of the right side swings


class Postures(NamedTuple):
    limbs: Array  # (N, 2, 4, 2): by side and by upper arm, forearm, thigh and shin, the swing forwards and outwards
    head: Array  # (N, 3) a rotation vector
    lean: Array  # (N,) of the trunk, forwards [rad]
    axes: Array  # (N, 3, 3) from the body's frame to that of someone who stands there
    walking: Array  # (N,) bool


def part(*names: str) -> list[int]:
    """The indices in PARTS of those with these names; a limb's name gives the right one and then the left."""
    return [
        index for name in names for index, own in enumerate(PARTS) if own in (name, f"right_{name}", f"left_{name}")
    ]


def _drawn(table: Mapping[str, tuple[float, ...]], shape: tuple[int, ...], rng: Generator) -> tuple[Array, Array]:
    rows = np.array(list(table.values()))
    kinds = rng.choice(len(rows), shape, p=rows[:, 0] / rows[:, 0].sum())
    return kinds, np.radians(rows[kinds, 1:])


def postures(count: int, rng: Generator) -> Postures:
    """Of people who stand, walk, sit, crouch or lie, and do anything with their arms."""
    (kinds, stances), (_, arms) = _drawn(_STANCES, (count,), rng), _drawn(_ARMS, (count, 2), rng)
    alike, walking = rng.random(count) < 0.6, kinds == _WALKING
    arms[alike, 1] = arms[alike, 0]
    arms[walking & (rng.random(count) < 0.7)] = np.radians(_ARMS["hanging"][1:])
    limbs = np.concatenate([arms, stances[:, None, :4].repeat(2, 1)], axis=-1).reshape(count, 2, 4, 2)
    limbs += rng.normal(0, (0.2, 0.12), limbs.shape) * rng.uniform(0.3, 1.5, (count, 1, 1, 1))
    turned_over = (stances[:, 5] > 1.5) * rng.choice([0, 0, -0.5, 0.5, 1], count) * np.pi
    axes = from_vectors(stances[:, 5:] * (-1, 0, 0)) @ from_vectors(turned_over[:, None] * (0, 1, 0))
    head = rng.normal((0.1, 0, 0), (0.25, 0.4, 0.12), (count, 3))
    return Postures(limbs, head, stances[:, 4] + rng.normal(0, 0.12, count), axes, walking)


def attentive(count: int, rng: Generator) -> Postures:
    """Of people who stand or sit, look ahead, and let their arms hang."""
    limbs = rng.normal(0, 0.08, (count, 2, 4, 2)) + np.radians([(0, 8), (8, 4), (0, 6), (0, 0)])
    limbs[rng.random(count) < 0.5, :, 2, 0] += 1.4
    head, upright = rng.normal(0, (0.2, 0.3, 0.12), (count, 3)), np.tile(np.eye(3), (count, 1, 1))
    return Postures(limbs, head, rng.normal(0.05, 0.12, count), upright, np.zeros(count, bool))


def bodies(poses: Postures, times: Array, rng: Generator) -> Array:
    """Children and adults (N, T, PARTS, 2, 4) at `times` (N, T) [s]. Those who walk do so on the spot.

    Everyone has all of hair, glasses and beard; the caller leaves some out.
    """
    n, trunk_axes = len(times), from_vectors(poses.lean[:, None] * (1, 0, 0))
    head = np.array(list(_HEAD.values())) + rng.normal(0, (2, 4, 4, 2), (n, len(_HEAD), 1, 4))
    head[:, 1, :, 1:] += rng.normal(0, (5, 7, 3), (n, 1, 3))  # the hairline
    head[..., :3] = head[..., :3] @ from_vectors(poses.head).swapaxes(1, 2)[:, None] + _NAPE
    stout = rng.uniform(0.85, 1.22, (n, 1, 1))
    trunk = np.array(list(_TRUNK.values())) * np.ones((n, 1, 1, 1))
    trunk[:, 2:, :, 3] *= stout
    upper = np.concatenate([head, trunk], axis=1)
    upper[..., :3] = upper[..., :3] @ trunk_axes.swapaxes(1, 2)[:, None]
    roots = np.stack([_SHOULDER * _SIDES @ trunk_axes.swapaxes(1, 2), np.broadcast_to(_HIP * _SIDES, (n, 2, 3))], 2)
    out = np.empty((*times.shape, len(PARTS), 2, 4), np.float32)
    out[:, :, : upper.shape[1]] = upper[:, None]
    out[:, :, upper.shape[1] :] = _limbs(poses, roots, stout, times, rng)
    size = np.interp(rng.random(n), (0, 0.08, 1), (0.65, 0.88, 1.1)).astype(np.float32)
    return turned(out * size[:, None, None, None, None], poses.axes)


def _limbs(poses: Postures, roots: Array, stout: Array, times: Array, rng: Generator) -> Array:
    n, (lengths, *radii) = len(times), np.array(list(_LIMB.values()), np.float32).T
    phase = rng.uniform(0, 2 * np.pi, (n, 1)) + rng.uniform(4, 6.5, (n, 1)) * times
    stride = np.sin(phase) * np.where(poses.walking, 1, 0.1 * rng.random(n))[:, None]
    forwards = poses.limbs[:, None, ..., 0] + stride[..., None, None] * np.array([_GAIT, -_GAIT])
    bones = [0, 1, 1, 2, 3, 3]  # a hand goes on from its forearm, and a foot from its shin
    forwards = (forwards[..., bones] + (0, 0, 0.1, 0, 0, 1.3)).astype(np.float32)
    outwards = poses.limbs[:, None, :, bones, 1].astype(np.float32)
    steps = np.empty((*forwards.shape, 3), np.float32)
    steps[..., 0] = lengths * np.sin(outwards) * _SIDES[:, :1]
    steps[..., 1] = lengths * np.cos(outwards) * np.cos(forwards)
    steps[..., 2] = -lengths * np.cos(outwards) * np.sin(forwards)
    out = np.empty((*forwards.shape, 2, 4), np.float32)
    ends = steps.reshape(*times.shape, 2, 2, 3, 3).cumsum(-2) + roots[:, None, :, :, None]
    out[..., 1, :3] = ends.reshape(steps.shape)
    out[..., 0, :3] = out[..., 1, :3] - steps
    out[..., 3] = np.transpose(radii) * stout[..., None, None]
    return out.reshape(*times.shape, 2 * len(_LIMB), 2, 4)


def turned(spheres: Array, axes: Array) -> Array:
    """Spheres (N, ..., 4), turned about the origin by `axes` (N, 3, 3)."""
    turns = np.zeros((len(axes), 4, 4), np.float32)
    turns[:, :3, :3], turns[:, 3, 3] = axes.swapaxes(1, 2), 1
    return (spheres.reshape(len(axes), math.prod(spheres.shape[1:-1]), 4) @ turns).reshape(spheres.shape)
