"""The thermal sensor's simulator, which is that of an MLX90640."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.simulator import Simulator
from rbfhand.synth.thermal import scenes
from rbfhand.synth.thermal.recipe import ThermalRecipe
from rbfhand.synth.thermal.rooms import PLAIN, gesturing, rooms

_APART = 8  # frames of a film between two examples


class ThermalSimulator(Simulator):
    recipes, takes_renderer = {"rbfn": ThermalRecipe}, False

    def examples(self, count: int, seed: int) -> Scenes:
        frames, states, lens = scenes.film(_APART * count, seed, busy=0)
        return Scenes(frames[::_APART], states[::_APART], lens)

    def verdict_scenes(self, batch: int, with_hands: bool) -> Scenes:
        lens = 110 if batch // 2 % 3 == 0 else 55
        frames, states, optics = rooms(500, 100 + batch, lens, with_hands, **(PLAIN if batch % 4 == 2 else {}))
        plain = np.isfinite(states[:, 0, 0]) | (not with_hands)  # a hand of which too little shows teaches neither
        return Scenes(frames[plain], states[plain], optics)

    def gesture_scenes(self, batch: int) -> tuple[Scenes, Array]:
        return gesturing(1000, 1000 + batch, 110 if batch % 5 == 4 else 55, **PLAIN)
