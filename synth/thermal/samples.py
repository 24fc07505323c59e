"""The thermal networks' training samples, in raw features. One bank serves both lenses."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.geometry.rotations import towards
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.synth.recipe import Samples
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.synth.thermal.exposure import expose
from rbfhand.thermal import localiser, orientations, patch
from rbfhand.thermal.clean import clean
from rbfhand.thermal.localiser import Localiser
from rbfhand.thermal.mlx90640 import LENSES
from rbfhand.thermal.seeds import seeds_of
from rbfhand.thermal.settings import SETTINGS

BATCH = 512  # scenes
_LENSES = (LENSES[55], slice(0, 352)), (LENSES[110], slice(352, BATCH))
_EMPTY = 0.3  # the share of the initialiser's scenes that have no hand
_WITHIN_REACH = np.array([70, 70, 0.7, 0.6]) / localiser.UNITS  # how far from a hand the localiser should still see it
_MET = np.array([55, 55, 0.8, 0.5]) / localiser.UNITS  # and how far from it the localiser may stop


def lens_order(angles: Array, rng: Generator) -> Array:
    """An order for a batch's articulations. The wide lens gets more that raise one finger or two, which are hardest."""
    fingers = (angles[:, 5::4] + angles[:, 6::4] < 1).sum(1)
    return np.argsort(rng.random(BATCH) + np.array([0, 0.3, 0.12, 0, 0])[fingers])


class Batch(NamedTuple):
    """A batch of right hands, the first ones before the narrow lens."""

    hands: Array
    sights: Array
    rolls: Array
    present: Array
    images: Array

    @classmethod
    def of(cls, angles: Array, sights: Array, rng: Generator, empty: float = 0) -> Batch:
        hands = thermal_scenes.hands(angles + rng.normal(0, 0.05, angles.shape), rng)
        rolls, present, frames = rng.uniform(-np.pi, np.pi, BATCH), rng.random(BATCH) >= empty, []
        axes = rotations.rolls(rolls) @ rotations.upright(sights)
        for lens, part in _LENSES:
            thermal_scenes.place(hands[part], axes[part], lens, rng)
            busy = np.where(present[part], 0.06, 0.5)
            frames.append(expose(hands[part], lens, rng, busy=busy, present=present[part]))
        axes = towards(state.centres_of(hands)).swapaxes(1, 2) @ state.axes_of(hands)
        sights, rolls = axes[:, 2], np.arctan2(-axes[:, 0, 1], axes[:, 1, 1])
        return cls(hands, sights, rolls, present, clean(np.concatenate(frames)))

    @classmethod
    def drawn(cls, pool: Array, rng: Generator, empty: float = 0) -> Batch:
        angles = rng.choice(pool, BATCH)
        return cls.of(angles[lens_order(angles, rng)], thermal_scenes.sights(rng.normal(size=(BATCH, 3))), rng, empty)

    def features(self, states: Array, context: bool = False) -> Array:
        which = np.arange(BATCH)
        return np.concatenate(
            [patch.features_of(self.images, which[at], lens, states[at], context) for lens, at in _LENSES]
        )

    def seeds(self, rng: Generator) -> Array:
        found = np.concatenate([seeds_of(self.images[part], lens, SETTINGS.seeds) for lens, part in _LENSES])
        return found[np.arange(BATCH), rng.choice(3, (2, BATCH), p=[0.55, 0.2, 0.25])]

    def near(self, miss: Array | float, rng: Generator) -> Array:
        """Queries that have nearly met the hands."""
        centres = state.centres_of(self.hands) + rng.normal(0, 18, (BATCH, 3)) * miss
        farther, roll = np.hsplit(rng.normal(0, (0.18, 0.22), (BATCH, 2)) * miss, 2)
        return localiser.queries_at(centres * np.exp(farther), self.rolls + roll[:, 0])

    def meets(self, queries: Array, tolerance: Array) -> Array:
        return self.present * np.exp(-np.square(np.square(localiser.moves_to(queries, self.hands) / tolerance).sum(1)))

    def walk(self, walker: Localiser, queries: Array) -> Array:
        for _ in range(3):
            walker.step(self.features, queries)
        return queries


def localiser_samples(pool: Array, rng: Generator) -> Samples:
    """Each scene is asked about near its hand, at a seed with about the hand's roll, and at any roll."""
    scenes = Batch.drawn(pool, rng, 0.08)
    seeds = scenes.seeds(rng)
    asked = [
        scenes.near(rng.uniform(0.2, 1.2, (BATCH, 1)), rng),
        localiser.queries_at(seeds[0], rng.normal(scenes.rolls, 0.28)),
        localiser.queries_at(seeds[1], rng.uniform(-np.pi, np.pi, BATCH)),
    ]
    features, targets = [], []
    for queries in asked:
        mirrored = orientations.turned(queries, 1 + orientations.ORIENTATIONS * rng.integers(2, size=BATCH))
        moves = np.c_[np.ones(BATCH), localiser.moves_to(mirrored, scenes.hands)]
        features.append(scenes.features(mirrored))
        targets.append(scenes.meets(queries, _WITHIN_REACH)[:, None] * moves)
    return np.concatenate(features), np.concatenate(targets)


def start_samples(walker: Localiser, pool: Array, rng: Generator) -> Samples:
    """The localiser sets out near the hand, if there is one, and from a seed, which often leads it elsewhere."""
    scenes = Batch.drawn(pool, rng, _EMPTY)
    seeds = scenes.seeds(rng)
    near, turns = scenes.near(0.7, rng), rng.uniform(-np.pi, np.pi, BATCH)
    near[~scenes.present] = localiser.queries_at(seeds[1], scenes.rolls)[~scenes.present]
    tries = np.stack([localiser.queries_at(seeds[0], turns + k * np.pi / 2) for k in range(4)])
    met = [walker.step(scenes.features, queries) for queries in tries]
    astray = tries[np.argmax(met, axis=0), np.arange(BATCH)]
    features, targets = [], []
    for queries in (scenes.walk(walker, near), scenes.walk(walker, astray)):
        mirror = orientations.ORIENTATIONS * rng.integers(2, size=BATCH)
        features.append(scenes.features(orientations.turned(queries, 1 + mirror), context=True))
        targets.append(
            np.eye(2 * orientations.ORIENTATIONS)[orientations.orientation_of(scenes.sights) + mirror]
            * scenes.meets(queries, _MET)[:, None]
        )
    order = rng.permutation(2 * BATCH)
    return np.concatenate(features)[order], np.concatenate(targets)[order]


def cell_samples(walker: Localiser, scenes: Batch, rng: Generator) -> Samples:
    """A cell shows a hand to a hypothesis that has its side and orientation, and stands where the localiser stopped."""
    queries = scenes.walk(walker, scenes.near(0.7, rng))
    lost = scenes.meets(queries, _MET) < 0.3
    queries[lost] = scenes.near(0.7, rng)[lost]
    orientation, hands = orientations.orientation_of(scenes.sights), scenes.hands
    guesses = orientations.turned(queries, orientation)
    centres, axes = state.centres_of(guesses), state.axes_of(guesses)
    nearer = np.linalg.norm(centres, axis=1) / np.linalg.norm(state.centres_of(hands), axis=1)
    for hand, size in zip(hands, SIZE * nearer, strict=True):  # a nearer hand is answered as a larger one
        state.resize(hand, size)
    shift = np.einsum("nij,ni->nj", axes, state.centres_of(hands) - centres)
    turn = Rotation.from_matrix(axes.swapaxes(1, 2) @ state.axes_of(hands), assume_valid=True).as_rotvec()
    hands[:, state.SIZE] = np.log(nearer)
    return scenes.features(guesses), np.c_[shift, turn, hands[:, state.ANGLES :]]
