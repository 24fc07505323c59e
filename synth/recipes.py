"""Which recipe builds which kind of bank."""

from rbfhand.errors import InputError
from rbfhand.synth.depth_recipe import DepthRecipe
from rbfhand.synth.paper_recipe import PaperRecipe
from rbfhand.synth.recipe import Recipe
from rbfhand.synth.render import CapsuleRenderer, Renderer
from rbfhand.synth.thermal_recipe import ThermalRecipe


def recipe_for(sensor: str, method: str, renderer: Renderer | None = None) -> Recipe:
    if sensor == "thermal" and renderer:
        raise InputError("thermal banks are drawn by the thermal simulator; --renderer and --mesh are for depth")
    kinds = DepthRecipe, PaperRecipe, ThermalRecipe
    recipes: tuple[Recipe, ...] = tuple(kind(renderer or CapsuleRenderer()) for kind in kinds)
    for recipe in recipes:
        if (recipe.sensor, recipe.method) == (sensor, method):
            return recipe
    raise InputError(f"there is no method {method!r} for {sensor} frames")
