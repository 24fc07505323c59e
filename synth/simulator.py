"""What is simulated for a sensor: the samples of its banks, and whole frames with known hands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pkgutil import resolve_name

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.search.sensor import Sensor
from rbfhand.synth.recipe import Recipe
from rbfhand.synth.render.capsules import CapsuleRenderer, Renderer
from rbfhand.synth.scenes import Scenes

FINDER_UNIT = 100


class Simulator(ABC):
    recipes: Mapping[str, Callable[[Renderer], Recipe]]  # by method
    takes_renderer = False  # whether its banks are drawn by a `Renderer`
    finder_symmetries: Array  # (K, F) orders of those features in which they describe as likely a scene

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor

    def recipe(self, method: str = "rbfn", renderer: Callable[[], Renderer] | None = None) -> Recipe:
        """`renderer` makes another than the default. It is called last, since it may need OpenGL."""
        name = self.sensor.name
        if method not in self.recipes:
            raise InputError(f"there is no method {method!r} for {name} frames")
        if renderer and not self.takes_renderer:
            raise InputError(f"{name} banks are drawn by their own simulator; --renderer and --mesh are for depth")
        recipe = self.recipes[method]((renderer or CapsuleRenderer)())
        recipe.sensor = name
        return recipe

    @abstractmethod
    def examples(self, count: int, seed: int) -> Scenes:
        """Usual frames, each with a hand."""

    @abstractmethod
    def verdict_scenes(self, batch: int, with_hands: bool) -> Scenes:
        """One batch for the verdict to learn from, of seeds that no benchmark or test uses."""

    def finder_samples(self, batch: int) -> tuple[Array, Array]:
        """For a sensor whose detector learns: int8 features (N, F), at FINDER_UNIT to 1, and which are of a hand."""
        raise NotImplementedError

    @abstractmethod
    def gesture_scenes(self, batch: int) -> tuple[Scenes, Array]:
        """One batch for the built-in gestures to learn from, and each hand's index in GESTURES."""


def simulator_of(sensor: Sensor) -> Simulator:
    kind: type[Simulator] = resolve_name(sensor.simulator)
    return kind(sensor)
