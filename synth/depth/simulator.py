"""The depth sensor's simulator."""

from rbfhand.arrays import Array
from rbfhand.synth.depth import scenes
from rbfhand.synth.depth.paper_recipe import PaperRecipe
from rbfhand.synth.depth.recipe import DepthRecipe
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.simulator import Simulator


class DepthSimulator(Simulator):
    recipes, takes_renderer = {"rbfn": DepthRecipe, "paper": PaperRecipe}, True

    def examples(self, count: int, seed: int) -> Scenes:
        return scenes.stills(count, seed)

    def verdict_scenes(self, batch: int, with_hands: bool) -> Scenes:
        return scenes.stills(500, 100 + batch, with_hands=with_hands, sizes=(135, 250))

    def gesture_scenes(self, batch: int) -> tuple[Scenes, Array]:
        return scenes.gesturing(1000, 1000 + batch)
