"""The training samples of the paper's method: depth maps of hands at exactly the bank's poses."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.depth import cloud, paper
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import state
from rbfhand.rbf.network import ARTICULATION, ROTATION
from rbfhand.synth.depth import noise
from rbfhand.synth.depth.initialiser_samples import DISTANCE
from rbfhand.synth.depth.recipe import PATCH_CAMERA
from rbfhand.synth.poses import prior
from rbfhand.synth.recipe import Bounds, Samples, Tables, quantise
from rbfhand.synth.render.capsules import Renderer

_FIRST = 100  # articulations and rotations that the initialiser learns


class PaperRecipe:
    sensor, method = "depth", "paper"
    size, outputs = paper.SIDE**2, paper.OUTPUTS
    grid = 1024, 1024  # the paper's full scale
    batch, pool = 128, staticmethod(prior.articulations)
    specialists: tuple[str, ...] = ARTICULATION, ROTATION
    local: tuple[str, ...] = ()
    bounds = Bounds(0.5)
    start_batches = _FIRST
    start_centres: int | None = None
    importance = start_importance = np.array([*[1] * 3, *[60] * 9, *[12, 14, 8, 3] * 5], np.float32)

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer

    def learn(self, pool: Array, rng: Generator) -> Tables:
        return {}

    def cells(self, tables: Tables, angles: Array, rotation: Array, rng: Generator) -> Samples:
        hands = prior.hands(angles, rng, (168, 192))
        state.place(hands, np.tile(to_matrices(rotation), (len(angles), 1, 1)), np.array([0, 0, DISTANCE]))
        patches = self.renderer.render(hands, PATCH_CAMERA, (cloud.PATCH, cloud.PATCH))
        noise.corrupt(patches, rng)
        images = np.empty((len(hands), self.size), np.float32)
        for patch, hand, image in zip(patches, hands, images, strict=True):
            image[:], centre = paper.normalised(paper.without_forearm(patch, PATCH_CAMERA.fx, hand), PATCH_CAMERA.fx)
            hand[: state.AXES] -= centre
        return quantise(images, hands[:, : state.FOREARM])

    def starts(self, tables: Tables, batch: int, rng: Generator) -> Samples:
        rotations = tables["rotations"]
        return self.cells(tables, tables["articulations"][:_FIRST], rotations[batch % len(rotations)], rng)
