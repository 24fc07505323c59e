"""Endless simulated frames for the neural models."""

import numpy as np
from numpy.random import Generator

from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.pose import is_left
from rbfhand.lessons import Lesson, joined
from rbfhand.synth import prior, thermal_scenes
from rbfhand.synth.thermal import expose
from rbfhand.thermal.clean import clean
from rbfhand.thermal.lens import Lens

WIDE = {"tapor": 0.32, "nano": 0.48}  # the share of each model's frames that come through the 110° lens


class Simulated:
    """A `Source`. Its hands take their angles from `pool` articulations."""

    def __init__(self, seed: int, pool: int = 2**16, wide: float = WIDE["tapor"], empty: float = 0.15) -> None:
        self._wide, self._empty = wide, empty
        rng = np.random.default_rng([seed, pool])
        self._pool = np.concatenate([prior.articulations(1024, rng, prior.SIGNING) for _ in range(0, pool, 1024)])

    def __call__(self, count: int, rng: Generator) -> Lesson:
        wide = round(count * self._wide)
        return joined([self._through(Lens.of(55), count - wide, rng), self._through(Lens.of(110), wide, rng)])

    def _through(self, lens: Lens, count: int, rng: Generator) -> Lesson:
        states = thermal_scenes.hands(rng.choice(self._pool, count) + rng.normal(0, 0.04, (count, 20)), rng)
        thermal_scenes.scatter(states, lens, rng)
        present = rng.random(count) >= self._empty
        images = clean(expose(states, lens, rng, busy=np.where(present, 0.1, 0.5), present=present))
        joints = np.where(present[:, None, None], joints_of(states), np.float32(np.nan))
        return Lesson(images, np.full(count, lens.lens), joints, is_left(states))


def test_frames(count: int = 256) -> Lesson:
    """Frames whose hands no training seed draws."""
    return Simulated(2**31, 1024)(count, np.random.default_rng(0))
