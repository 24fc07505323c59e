"""What a bank needs to know about a sensor and a method: how to make the samples that its networks learn."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from scipy.linalg import block_diag
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.synth.poses import kkz, prior
from rbfhand.synth.render.capsules import Renderer

Tables = dict[str, Array]
Samples = tuple[Array, Array]  # inputs (N, size) and targets (N, outputs)
_DIGIT_ANGLES = 48
_PRIOR_SAMPLES, _GAUSSIANS = 6144, 10
_FIRMNESS = np.array([1, 1, 1, 2, 3, 1, 2])  # banks exaggerate how shapes vary; the fit should not
_UNSEEN = 0.08  # no pool holds every pose, so the prior is this much wider than the pool [rad]


class Bounds(NamedTuple):
    """On the widths and the ridges that validation chooses from."""

    narrowest: float  # less can suit simulated samples, but real ones lie farther from every centre
    # Timid answers err least in one step, so validation may prefer them. But a loop of them never arrives.
    widest: float = float("inf")
    most_ridge: float = float("inf")


class Recipe(Protocol):
    """Names with `start` are the initialiser's; the others are the specialists'."""

    sensor: str
    method: str
    renderer: Renderer
    grid: tuple[int, int]  # the default bank's articulations and rotations
    batch: int  # cells drawn from one random stream, whatever the bank's size: that makes small banks prefixes
    specialists: tuple[str, ...]  # their kinds
    local: tuple[str, ...]  # the kinds of network that are many, each for the samples around one descriptor
    size: int
    outputs: int
    importance: Array  # (outputs,) what an error in each output costs, for validation
    bounds: Bounds
    start_batches: int
    start_centres: int | None  # None makes every sample a centre
    start_importance: Array

    def pool(self, count: int, rng: Generator) -> Array:
        """Articulations (count, 20) to choose the bank's from."""

    def learn(self, pool: Array, rng: Generator) -> Tables:
        """Whatever must be learned from the pool of articulations before there can be descriptors.

        It may share out work with joblib, which is configured for it.
        """

    def cells(self, tables: Tables, angles: Array, rotation: Array, rng: Generator) -> Samples:
        """One sample for each articulation (N, 20), at one rotation (4,)."""

    def starts(self, tables: Tables, batch: int, rng: Generator) -> Samples:
        """One batch of the initialiser's samples."""


def quantise(descriptors: Array, targets: Array) -> Samples:
    """Samples in the types that a bank stores."""
    return np.rint(descriptors).clip(-127, 127).astype(np.int8), targets.astype(np.float16)


def learn_projection(name: str, batches: Iterable[Array], size: int) -> Tables:
    """The tables of a `Projection`: the features' first principal components."""
    features = np.concatenate(list(batches))
    mean = features.mean(0)
    features -= mean
    components = randomized_svd(features, size, n_oversamples=32, n_iter=2, random_state=0)[2].T
    components = np.ascontiguousarray(components * (120 / np.abs(features @ components).max()))
    return {f"{name}_components": components, f"{name}_offset": -mean @ components}


def learn_prior(pool: Array, rng: Generator) -> Tables:
    """The tables of the fit: a `Prior` over hands from the pool, and varied angles (5, K, 4) for each digit."""
    hands = prior.hands(pool[:_PRIOR_SAMPLES] if len(pool) >= _PRIOR_SAMPLES else rng.choice(pool, _PRIOR_SAMPLES), rng)
    digits = []
    for digit in range(5):
        alone = hands[:1024, state.ANGLES : state.FOREARM] * (np.arange(20) // 4 == digit)
        digits.append(kkz.order_articulations(alone, _DIGIT_ANGLES)[:, 4 * digit : 4 * digit + 4])
    mixture = GaussianMixture(_GAUSSIANS, reg_covar=_UNSEEN**2, tol=0.02, init_params="k-means++", random_state=0)
    return mixture_tables(hands, mixture) | {"digit_angles": np.array(digits, np.float32)}


def mixture_tables(hands: Array, mixture: GaussianMixture) -> Tables:
    """The tables of a `Prior`, from fitting a mixture to the angles of hands (N, STATE)."""
    angles, rest = hands[:, state.ANGLES : state.FOREARM].astype(float), hands[:, state.FOREARM :].copy()
    rest[:, state.SIZE - state.FOREARM] = np.log(hands[:, state.SIZE])
    mixture.fit(angles)
    floors = np.linalg.slogdet(mixture.covariances_)[1] / 2 - np.log(mixture.weights_)
    tables = {
        "prior_means": [np.r_[mean, rest.mean(0)] for mean in mixture.means_],
        "prior_precisions": [
            block_diag(precision, np.diag(_FIRMNESS / rest.var(0))) for precision in mixture.precisions_
        ],
        "prior_floors": floors - floors.min(),
    }
    return {name: np.array(table, np.float32) for name, table in tables.items()}
