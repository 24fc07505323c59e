"""The training samples of the depth networks."""

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.depth import answers, cloud, voxels
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import from_vectors, to_matrices
from rbfhand.hand import state
from rbfhand.hand.anatomy import SIZE
from rbfhand.kernels.jit import f32
from rbfhand.rbf.network import ARTICULATION, ROTATION
from rbfhand.rbf.projection import Projection
from rbfhand.synth.depth import cameras
from rbfhand.synth.depth.initialiser_samples import BATCH, DISTANCE, draw_holding, start_samples
from rbfhand.synth.metric import learn_metric
from rbfhand.synth.poses import grasps, prior
from rbfhand.synth.recipe import Bounds, Samples, Tables, learn_prior, learn_projection, quantise
from rbfhand.synth.render.capsules import Renderer

PATCH_CAMERA = Camera.centred((cloud.PATCH, cloud.PATCH), DISTANCE / cloud.PIXEL)
_METRIC_BATCHES = 96


class DepthRecipe:
    """A cell shows a hand near its articulation and rotation, to a hypothesis that has them exactly."""

    sensor, method = "depth", "rbfn"
    size, outputs = 96, state.STEP
    start_size = 96
    grid = 1024, 512  # half the paper's rotations; more gain nothing
    batch, pool = 128, staticmethod(grasps.everyday)
    specialists: tuple[str, ...] = ARTICULATION, ROTATION
    local: tuple[str, ...] = ()
    bounds = Bounds(0.7, widest=1.4, most_ridge=0.3)
    start_batches = 128
    start_centres: int | None = 1024
    importance = np.array([*[1] * 3, *[90] * 3, *[12, 14, 8, 3] * 5, 0, 0, 0, 90, 0, 10, 10], np.float32)
    start_importance = np.ones(answers.OUTPUTS)

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer

    def learn(self, pool: Array, rng: Generator) -> Tables:
        def close(rng: Generator) -> Samples:
            return self._cell_features(rng.choice(pool, BATCH), to_matrices(rng.normal(size=(BATCH, 4))), rng)

        def wide(rng: Generator) -> Array:
            return start_samples(self.renderer, pool, rng)[0]

        samples = Parallel()(map(delayed(close), rng.spawn(_METRIC_BATCHES)))
        (features, targets), same = map(np.concatenate, zip(*samples, strict=True)), np.ones(voxels.CELLS, np.float32)
        tables = learn_metric("close", features, same, targets * self.importance, self.size, among=224, answers=16)
        views = Parallel()(map(delayed(wide), rng.spawn(16)))
        return tables | learn_projection("wide", views, self.start_size) | learn_prior(pool, rng)

    def cells(self, tables: Tables, angles: Array, rotation: Array, rng: Generator) -> Samples:
        features, targets = self._cell_features(angles, np.tile(to_matrices(rotation), (len(angles), 1, 1)), rng)
        return quantise(Projection.named(tables, "close").project(features), targets)

    def starts(self, tables: Tables, batch: int, rng: Generator) -> Samples:
        features, targets = start_samples(self.renderer, tables["pool"], rng)
        return quantise(Projection.named(tables, "wide").project(features), targets)

    def _cell_features(self, angles: Array, axes: Array, rng: Generator) -> Samples:
        n = len(angles)
        hands = prior.hands(angles + rng.normal(0, 0.07, (n, 20)), rng, (155, 205))
        miss = rng.uniform(0.2, 1.2, (n, 1))  # some hypotheses are nearly right, some far off
        turn = rng.normal(0, 0.22, (n, 3)) * miss
        guesses = state.neutral(n)
        guesses[:, state.SIZE] = hands[:, state.SIZE] * np.exp(rng.normal(0, 0.08, n) * miss[:, 0])
        state.place(guesses, axes, np.array([0, 0, DISTANCE]))
        state.place(hands, axes @ from_vectors(turn), (0, 0, DISTANCE) + rng.normal(0, 11, (n, 3)) * miss)
        patches = draw_holding(self.renderer, hands, PATCH_CAMERA, (cloud.PATCH, cloud.PATCH), rng)
        cameras.measure(patches, PATCH_CAMERA.fx, np.full(n, DISTANCE), rng)
        features, focal = np.empty((n, voxels.CELLS), np.float32), f32(PATCH_CAMERA.fx)
        points = np.empty((3, cloud.MOST_POINTS), np.float32)
        for patch, guess, out in zip(patches, guesses[:, None], features[:, None], strict=True):
            out[:] = voxels.occupancy(points, cloud.gather(patch, focal, points), focal, guess)
        shift = np.einsum("nij,ni->nj", axes, hands[:, :3] - guesses[:, :3]) * SIZE / guesses[:, [state.SIZE]]
        hands[:, state.SIZE] = np.log(hands[:, state.SIZE] / guesses[:, state.SIZE])
        return features, np.c_[shift, turn, hands[:, state.ANGLES :]]
