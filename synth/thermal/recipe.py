"""The recipe of a thermal bank."""

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from scipy.linalg import block_diag
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from rbfhand.arrays import Array
from rbfhand.geometry import rotations
from rbfhand.hand import state
from rbfhand.hand.digits import raised_digits
from rbfhand.hand.kinematics import joints_of
from rbfhand.rbf.network import CLUSTER, INITIALISER
from rbfhand.rbf.projection import Projection
from rbfhand.rbf.regressor import RBFNRegressor
from rbfhand.synth.metric import learn_metric
from rbfhand.synth.recipe import Bounds, Samples, Tables, learn_projection, mixture_tables, quantise
from rbfhand.synth.render.capsules import Renderer
from rbfhand.synth.thermal import answers, holding
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.synth.thermal.rooms import PLAIN, rooms
from rbfhand.thermal import orientations
from rbfhand.thermal.encoder import ENCODER, FEATURES, START_FEATURES, WEIGHTS, Encoder, Encodings
from rbfhand.thermal.mlx90640 import LENSES
from rbfhand.thermal.patch import patches_of
from rbfhand.thermal.planes import Planes

BATCH = 512  # scenes
_WIDE = 0.3  # the share of them that the wide lens sees
_MODES = 40


class ThermalRecipe:
    """The grid's rotations are bent towards the palm, and a cell may be before either lens."""

    sensor, method = "thermal", "rbfn"
    grid, batch, pool = (1024, 48), BATCH, staticmethod(holding.articulations)
    specialists: tuple[str, ...] = (CLUSTER,)
    local: tuple[str, ...] = INITIALISER, CLUSTER
    size, outputs = FEATURES, state.STEP
    bounds = Bounds(1.4)
    start_batches, metric_batches = 16, 8
    start_centres: int | None = None
    importance = np.array([*[1] * 3, *[60] * 3, *[12, 14, 8, 3] * 5, 0, 0, 0, 300, 0, 10, 10], np.float32)
    start_importance = np.ones(2 * orientations.ORIENTATIONS)

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer

    def learn(self, pool: Array, rng: Generator) -> Tables:
        def sample(rng: Generator) -> tuple[Array, ...]:
            seen, truth = _drawn(pool, rng)
            return seen.start_features, _close_features(seen, truth), truth.steps

        samples = Parallel()(map(delayed(sample), rng.spawn(self.metric_batches)))
        wide, close, steps = map(np.concatenate, zip(*samples, strict=True))
        learned = learn_metric(
            "close",
            close[:, :FEATURES],
            np.ones(FEATURES, np.float32),
            steps * self.importance,
            FEATURES - 3,
            FEATURES,
            20,
        )
        tables = {  # the line of sight keeps the orientations' specialists apart
            "close_components": block_diag(learned["close_components"], 100 * np.eye(3)),
            "close_offset": np.pad(learned["close_offset"], (0, 3)),
            "specialist_precision": _precision(
                Projection.named(learned, "close").project(close[:, :FEATURES].copy()), steps
            ),
        }
        return tables | learn_projection("wide", [wide], START_FEATURES) | _learn_modes(pool, rng)

    def cells(self, tables: Tables, angles: Array, rotation: Array, rng: Generator) -> Samples:
        seen, truth = _encoded(angles, rotations.to_matrices(rotation)[2] + rng.normal(0, 0.3, (BATCH, 3)), rng)
        return quantise(Projection.named(tables, "close").project(_close_features(seen, truth)), truth.steps)

    def starts(self, tables: Tables, batch: int, rng: Generator) -> Samples:
        seen, truth = _drawn(tables["pool"], rng)
        chances = np.eye(2 * orientations.ORIENTATIONS)[truth.orientations]
        return quantise(Projection.named(tables, "wide").project(seen.start_features), chances)


def _drawn(pool: Array, rng: Generator) -> tuple[Encodings, answers.Corrections]:
    return _encoded(rng.choice(pool, BATCH), rng.normal(size=(BATCH, 3)), rng)


def _encoded(angles: Array, directions: Array, rng: Generator) -> tuple[Encodings, answers.Corrections]:
    """Of hands with about these angles (BATCH, 20), that are seen from directions (BATCH, 3) once those are bent."""
    hands = thermal_scenes.hands(angles + rng.normal(0, 0.04, angles.shape), rng)
    hands[:, state.GIRTH] = rng.uniform(0.72, 1.15, BATCH)
    axes = rotations.rolls(rng.uniform(-np.pi, np.pi, BATCH)) @ rotations.upright(thermal_scenes.sights(directions))
    is_wide, queries, patches = (
        rng.random(BATCH) < _WIDE,
        np.empty_like(hands),
        np.empty((BATCH, *ENCODER.shape[::-1]), np.float32),
    )
    for lens, part in ((LENSES[55], ~is_wide), (LENSES[110], is_wide)):
        thermal_scenes.place(held := hands[part], axes[part], lens, rng)
        frames, shown, _ = rooms(len(held), int(rng.integers(2**32)), lens.lens, hands=held, **PLAIN)
        hands[part] = np.where(np.isnan(shown[:, 0]), held, shown[:, 0])
        queries[part] = answers.mirrored_at_random(answers.near_queries(hands[part], rng), rng)
        patches[part] = patches_of(Planes.of(frames, lens), np.arange(len(held)), queries[part])
    with np.load(WEIGHTS) as weights:
        return Encoder(weights)(patches), answers.corrections(queries, hands)


def _close_features(seen: Encodings, truth: answers.Corrections) -> Array:
    return orientations.with_sights(seen.features[np.arange(BATCH), truth.orientations], truth.orientations)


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
