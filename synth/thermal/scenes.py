"""Where people hold their hands before a thermal array, and whole frames with known joints."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.geometry.lens import Lens
from rbfhand.geometry.rotations import from_vectors, towards
from rbfhand.hand import state
from rbfhand.hand.digits import raised_digits
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.poses import gestures, prior
from rbfhand.synth.scenes import Scenes, eased
from rbfhand.synth.thermal.exposure import expose
from rbfhand.synth.thermal.scenery import anywhere
from rbfhand.thermal.mlx90640 import LENSES

# The quantiles of a hand's distance [mm]. Nearer, the narrow lens shows only skin; farther, the wide one a blob.
_SHARES = (0, 0.02, 0.06, 0.3, 0.92, 1)
_DISTANCES = {55: (80, 160, 210, 295, 510, 600), 110: (75, 84, 94, 135, 330, 600)}
_FACING = (0, 0.36, 0.62, 0.73, 0.81, 0.88, 1), (-1, -0.94, -0.82, -0.4, 0.4, 0.75, 1)  # the quantiles of a sight's z
_STREAM, _GESTURE_STREAM = 1001, 1002  # no bank draws from these


def sights(directions: Array) -> Array:
    """Uniform directions (N, 3), bent into lines of sight in the hand's frame that mostly meet the palm."""
    x, y, z = (directions / np.linalg.norm(directions, axis=1, keepdims=True)).T
    z = np.interp((z + 1) / 2, *_FACING)
    # Few hands point far away from the sensor, with the elbow beside it.
    bent = np.c_[np.c_[x, np.where(y > 0, 0.6, 0.8) * y] * np.sqrt((1 - z * z) / (x * x + y * y + 1e-12))[:, None], z]
    return bent / np.linalg.norm(bent, axis=1, keepdims=True)


def hands(angles: Array, rng: Generator, sizes: tuple[float, float] = (180, 180)) -> Array:
    """States at the origin. They are slim, since skin radiates little at a grazing angle."""
    states = prior.hands(angles, rng, sizes)
    states[:, state.THICKNESS] = 0.94 + 0.55 * (states[:, state.THICKNESS] - 1.03)
    states[:, state.WIDTH :] = 1 + 0.7 * (states[:, state.WIDTH :] - 1)
    states[:, state.FOREARM : state.GIRTH] *= (1.25, 0.75)
    states[:, state.FOREARM] += 0.05  # a wrist bends farther towards the little finger
    return states


def place(states: Array, axes: Array, lens: Lens, rng: Generator) -> None:
    """Put hands in view, with `axes` (N, 3, 3) about the direction in which they are held.

    People aim the digits that they raise at the sensor, so the edge of the frame cuts the palm of a near hand.
    """
    n = len(states)
    state.place(states, axes, np.zeros(3))
    raised = raised_digits(joints_of(states))[..., None]
    counting = raised[:, 1:].any(1) & (lens.lens == 110)  # a wide lens has to be near to tell fingers apart
    distance = np.interp(rng.random((n, 1)) ** (1 + 1.2 * counting), _SHARES, _DISTANCES[lens.lens])
    near = np.clip(1.7 - distance * lens.pitch / 10, 0, 1)  # 1 where a hand is as tall as the frame
    reaching = np.clip(3 * near - 2, 0, 1) * rng.uniform(-0.1, 0.55, (n, 1))  # then its fingers are often nearest [rad]
    axes = from_vectors(np.cross(axes[:, :, 1], (0, 0, -1)) * reaching) @ axes
    state.place(states, axes, np.zeros(3))
    joints = joints_of(states)
    shown = (joints[:, 3::4] * raised).sum(1) / raised.sum(1).clip(1) * rng.uniform(0.1 + 0.4 * counting, 1.15)
    nearest = np.minimum(joints[..., 2].min(1, keepdims=True), 0)
    distance = np.maximum(distance, 55 - nearest)
    aims = anywhere(n, lens, rng, np.where(rng.random((n, 1)) < 0.1, 0.85 + 0.15 * near, 0.6 - 0.15 * near))
    turns = towards(aims + (0, 0, 3) * rng.random((n, 1)) ** 2)  # some face the sensor, some its board
    state.place(states, turns @ axes, aims * distance - np.einsum("nij,nj->ni", turns, shown * near * (1, 1, 0)))


def scatter(states: Array, lens: Lens, rng: Generator) -> None:
    """Make each hand left or right, and put it in view at any roll."""
    n = len(states)
    axes = rotations.rolls(rng.uniform(-np.pi, np.pi, n)) @ rotations.upright(sights(rng.normal(size=(n, 3))))
    axes[rng.random(n) < 0.5] *= state.MIRROR
    place(states, axes, lens, rng)


def stills(
    count: int, seed: int = 0, lens: int = 55, sizes: tuple[float, float] = (180, 180), **conditions: Any
) -> Scenes:
    """Unrelated frames of either hand. The `conditions` are those of `expose`."""
    rng, optics = np.random.default_rng([seed, _STREAM]), LENSES[lens]
    states = hands(prior.articulations(count, rng, prior.SIGNING), rng, sizes)
    scatter(states, optics, rng)
    return Scenes(expose(states, optics, rng, **conditions), states, optics)


def gesturing_hands(count: int, lens: Lens, rng: Generator) -> tuple[Array, Array]:
    """Hands that make the built-in gestures, or none, at 25–45 cm from the narrow lens; and their indices."""
    angles, labels = gestures.making_gestures(count, rng)
    states, ranges = hands(angles, rng, (165, 195)), rng.uniform(250, 450, (count, 1))
    states[:, state.GIRTH] = rng.uniform(0.65, 1.15, count)
    centres = anywhere(count, lens, rng, 0.25) * ranges * (1 if lens.lens == 55 else 0.45)
    return states, gestures.present(states, labels, centres, rng)


def gesturing(count: int, seed: int, lens: int = 55, **conditions: Any) -> tuple[Scenes, Array]:
    """Frames of `gesturing_hands`, and their indices."""
    rng, optics = np.random.default_rng([seed, _GESTURE_STREAM]), LENSES[lens]
    states, labels = gesturing_hands(count, optics, rng)
    conditions.setdefault("busy", 0.05)
    return Scenes(expose(states, optics, rng, **conditions), states, optics), labels


def film(count: int, seed: int = 0, lens: int = 55, **conditions: Any) -> Scenes:
    """One right hand at 16 frames a second, that shows its palm, wanders, and makes a new sign every second."""
    rng, optics, keys = np.random.default_rng([seed, _STREAM]), LENSES[lens], count // 16 + 2
    angles = prior.articulations(keys, rng, prior.SIGNING)
    states = np.repeat(hands(angles[:1], rng), count, axis=0)
    states[:, state.ANGLES : state.FOREARM] = eased(angles, count, 16)
    tilts, centres = rng.normal(0, 0.25, (keys, 3)), rng.normal((0, 0, 370 * 55 / lens), (25, 15, 30), (keys, 3))
    state.place(states, from_vectors(eased(tilts, count, 16)) @ np.diag([1, -1, -1]), eased(centres, count, 16))
    scene = rng.integers(2**32)
    frames = [expose(hand, optics, np.random.default_rng(scene), faults=rng, **conditions) for hand in states[:, None]]
    return Scenes(np.concatenate(frames), states, optics)
