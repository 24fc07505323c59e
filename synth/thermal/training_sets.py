"""Endless simulated frames for the neural models."""

from copy import copy

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.cnn.training_set import TrainingSet, joined
from rbfhand.geometry.lens import Lens
from rbfhand.hand.digits import raised_digits
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.synth.poses import prior
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.synth.thermal.exposure import expose
from rbfhand.thermal.clean import clean
from rbfhand.thermal.mlx90640 import LENSES

WIDE = {"tapor": 0.32, "nano": 0.48}  # the share of each model's frames that come through the 110° lens
_COUNTING = np.array([0.6, 3, 1.2, 2, 1.5])  # how much more often than elsewhere so many fingers are raised there


class Simulated:
    """A `Sampler`. Its hands take their angles from `pool` articulations."""

    def __init__(self, seed: int, pool: int = 2**16, wide: float = WIDE["tapor"], empty: float = 0.15) -> None:
        self._wide, self._empty, self._showing = wide, empty, False
        rng = np.random.default_rng([seed, pool])
        self._pool = np.concatenate([prior.articulations(1024, rng, prior.SIGNING) for _ in range(0, pool, 1024)])

    def __call__(self, count: int, rng: Generator) -> TrainingSet:
        wide = round(count * self._wide)
        return joined([self._through(LENSES[55], count - wide, rng), self._through(LENSES[110], wide, rng)])

    def showing(self) -> Simulated:
        """The same for people who address the sensor: they keep raised digits in view, and count near the wide lens."""
        other = copy(self)
        other._showing = True
        return other

    def _placed(self, lens: Lens, count: int, rng: Generator, chances: Array | None = None) -> Array:
        states = thermal_scenes.hands(rng.choice(self._pool, count, p=chances) + rng.normal(0, 0.04, (count, 20)), rng)
        thermal_scenes.scatter(states, lens, rng)
        return states

    def _shown(self, lens: Lens, count: int, rng: Generator) -> Array:
        chances = _COUNTING[(self._pool[:, 5::4] + self._pool[:, 6::4] < 1).sum(1)] ** (lens.lens == 110)
        states = self._placed(lens, 4 * count, rng, chances / chances.sum())
        joints = joints_of(states)
        outside = (np.abs(lens.project(joints[:, 3::4]) - (lens.cx, lens.cy)) > (lens.cx, lens.cy)).any(2)
        unseen = (outside & raised_digits(joints)).any(1)
        far = (np.linalg.norm(joints[:, 9], axis=1) > 140) & (lens.lens == 110)
        return states[np.argsort(rng.random(4 * count) * (1 + 11 * unseen) * (1 + far))[:count]]

    def _through(self, lens: Lens, count: int, rng: Generator) -> TrainingSet:
        states = (self._shown if self._showing else self._placed)(lens, count, rng)
        present = rng.random(count) >= self._empty
        images = clean(expose(states, lens, rng, busy=np.where(present, 0.1, 0.5), present=present))
        joints = np.where(present[:, None, None], joints_of(states), np.float32(np.nan))
        return TrainingSet(images, np.full(count, lens.lens), joints, is_left(states))


def test_frames(count: int = 256) -> TrainingSet:
    """Frames whose hands no training seed draws."""
    return Simulated(2**31, 1024)(count, np.random.default_rng(0))
