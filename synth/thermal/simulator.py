"""The thermal sensor's simulator, which is that of an MLX90640."""

from rbfhand.arrays import Array
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.simulator import Simulator
from rbfhand.synth.thermal import scenes
from rbfhand.synth.thermal.recipe import ThermalRecipe

_APART = 8  # frames of a film between two examples


class ThermalSimulator(Simulator):
    recipes, takes_renderer = {"rbfn": ThermalRecipe}, False

    def examples(self, count: int, seed: int) -> Scenes:
        frames, states, lens = scenes.film(_APART * count, seed, busy=0)
        return Scenes(frames[::_APART], states[::_APART], lens)

    def verdict_scenes(self, batch: int, with_hands: bool) -> Scenes:
        lens = 110 if batch // 2 % 3 == 0 else 55
        return scenes.stills(500, 100 + batch, lens, present=with_hands, busy=0.06 if with_hands else 0.5)

    def gesture_scenes(self, batch: int) -> tuple[Scenes, Array]:
        return scenes.gesturing(1000, 1000 + batch, 110 if batch % 5 == 4 else 55)
