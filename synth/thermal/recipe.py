"""The recipe of a thermal bank."""

from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import state
from rbfhand.hand.digits import raised_digits
from rbfhand.hand.kinematics import joints_of
from rbfhand.rbf.network import CLUSTER, INITIALISER
from rbfhand.rbf.projection import Projection
from rbfhand.rbf.regressor import RBFNRegressor
from rbfhand.synth.metric import learn_metric
from rbfhand.synth.poses import prior
from rbfhand.synth.recipe import Bounds, Samples, Tables, mixture_tables, quantise
from rbfhand.synth.render.capsules import Renderer
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.synth.thermal.samples import BATCH, Batch, cell_samples, lens_order, localiser_samples, start_samples
from rbfhand.thermal import orientations, patch
from rbfhand.thermal.localiser import Localiser

_LOCALISER_SIZE = 64
_MODES = 40


class ThermalRecipe:
    """The grid's rotations are bent towards the palm, and a cell may be before either lens."""

    sensor, method = "thermal", "rbfn"
    grid, batch, pool = (8192, 52), BATCH, staticmethod(partial(prior.articulations, habits=prior.SIGNING))
    specialists: tuple[str, ...] = (CLUSTER,)
    local: tuple[str, ...] = INITIALISER, CLUSTER
    size, outputs = 80, state.STEP
    bounds = Bounds(1.0)
    start_batches, localiser_batches, localiser_centres = 440, 74, 2048
    metric_batches = 14, 20, 40  # for the descriptors of the localiser, the initialiser and the specialists
    start_centres: int | None = None
    importance = np.array([*[1] * 3, *[60] * 3, *[12, 14, 8, 3] * 5, 0, 0, 0, 300, 0, 10, 10], np.float32)
    start_importance = np.ones(2 * orientations.ORIENTATIONS)

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer

    def learn(self, pool: Array, rng: Generator) -> Tables:
        tables = _learn_localiser(self, pool, rng)
        tasks = zip((self._learn_wide, self._learn_close), rng.spawn(2), strict=True)
        wide, close = Parallel()(delayed(task)(Localiser(tables), pool, stream) for task, stream in tasks)
        return tables | wide | close

    def _learn_wide(self, walker: Localiser, pool: Array, rng: Generator) -> Tables:
        features, targets = _gather(partial(start_samples, walker, pool), self.metric_batches[1], rng)
        targets = np.c_[targets * 2, targets.sum(1)]
        return learn_metric("wide", features, _weights(0.7, 2, 2, 2, 2), targets, self.size) | _learn_modes(pool, rng)

    def _learn_close(self, walker: Localiser, pool: Array, rng: Generator) -> Tables:
        features, targets = _gather(
            lambda rng: cell_samples(walker, Batch.drawn(pool, rng), rng), self.metric_batches[2], rng
        )
        learned = learn_metric("close", features, _weights(0, 3, 2, 0, 0), targets * self.importance, self.size - 3)
        basis = Projection.named(learned, "close")
        components = np.pad(learned["close_components"], ((0, 0), (0, 3)))
        components[patch.SIGHT :, -3:] = 100 * np.eye(3)  # the line of sight keeps the orientations' specialists apart
        return {
            "close_components": components,
            "close_offset": np.pad(basis.offset, (0, 3)),
            "specialist_precision": _precision(basis.project(features), targets),
        }

    def cells(self, tables: Tables, angles: Array, rotation: Array, rng: Generator) -> Samples:
        sights = thermal_scenes.sights(to_matrices(rotation)[2] + rng.normal(0, 0.3, (BATCH, 3)))
        order = lens_order(angles, rng)
        features, targets = cell_samples(Localiser(tables), Batch.of(angles[order], sights, rng), rng)
        return quantise(Projection.named(tables, "close").project(features)[order.argsort()], targets[order.argsort()])

    def starts(self, tables: Tables, batch: int, rng: Generator) -> Samples:
        features, targets = start_samples(Localiser(tables), tables["pool"], rng)
        return quantise(Projection.named(tables, "wide").project(features), targets)


def _gather(draw: Callable[[Generator], Samples], batches: int, rng: Generator) -> Samples:
    inputs, targets = zip(*Parallel()(map(delayed(draw), rng.spawn(batches))), strict=True)
    return np.concatenate(inputs), np.concatenate(targets)


def _weights(context: float, *numbers: float) -> Array:
    """What features count before a metric is learned: the context, then the single numbers up to the line of sight."""
    counts = patch.CONTEXT, patch.LOG_DISTANCE - patch.CONTEXT, 1, 1, 1, 1, 3
    return np.repeat(np.array([1, context, *numbers, 0], np.float32), counts)


def _learn_modes(pool: Array, rng: Generator) -> Tables:
    """A prior whose Gaussians start from groups of hands that raise the same digits."""
    hands = thermal_scenes.hands(rng.choice(pool, 16384) + rng.normal(0, 0.02, (16384, 20)), rng, (170, 190))
    angles, joints = hands[:, state.ANGLES : state.FOREARM], joints_of(hands)
    groups = KMeans(_MODES, n_init=1, random_state=0).fit_predict(np.c_[angles, 2 * raised_digits(joints)])
    means = np.array([angles[groups == group].mean(0) for group in range(_MODES)])
    settings = {"means_init": means, "weights_init": np.bincount(groups) / len(groups), "tol": 1e9, "max_iter": 3}
    precisions = np.tile(np.eye(20) / 0.2**2, (_MODES, 1, 1))
    return mixture_tables(hands, GaussianMixture(_MODES, reg_covar=0.07**2, precisions_init=precisions, **settings))


def _precision(descriptors: Array, targets: Array) -> Array:
    """The inverse covariance (STEP, STEP) of what a small network gets wrong, but for the shift."""
    seen, targets = len(targets) * 3 // 4, targets.astype(np.float32)
    model = RBFNRegressor(width=0.8, alpha=0.1, n_centres=1024).fit(descriptors[:seen], targets[:seen])
    errors = (model.predict(descriptors[seen:]) - targets[seen:])[:, 3:]
    return np.pad(np.linalg.inv(np.cov(errors.T)), (3, 0)).astype(np.float32)


def _learn_localiser(recipe: ThermalRecipe, pool: Array, rng: Generator) -> Tables:
    features, targets = _gather(partial(localiser_samples, pool), recipe.metric_batches[0], rng)
    mixed = rng.permutation(len(features))
    tables = learn_metric("localiser", features[mixed], _weights(0, 2, 1, 0, 0), targets[mixed], _LOCALISER_SIZE)

    def described(rng: Generator) -> Samples:
        features, targets = localiser_samples(pool, rng)
        return quantise(Projection.named(tables, "localiser").project(features), targets)

    x, y = (array.astype(np.float32) for array in _gather(described, recipe.localiser_batches, rng))
    order = np.argsort(rng.random(len(x)) / (0.4 + y[:, 0]))  # the first samples become centres, which hands need most
    model = RBFNRegressor(width=0.8, alpha=0.03, n_centres=recipe.localiser_centres, fit_intercept=False).fit(
        x[order], y[order]
    )
    return tables | model.network_.quantised().tables("localiser")
