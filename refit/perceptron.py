"""Fitting the layers that `kernels.perceptron` runs."""

import warnings
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from rbfhand.arrays import Array


def fitted_layers(
    features: Array, labels: Array, hidden: tuple[int, ...], members: int, **settings: Any
) -> list[Array]:
    """One network that gives the mean log odds of so many MLPClassifiers. Each alone errs in places of its own."""
    mean, spread, networks = features.mean(0), features.std(0) + 1e-6, []
    for seed in range(members):
        model = MLPClassifier(hidden, batch_size=256, random_state=seed, **settings)
        with warnings.catch_warnings(action="ignore"):
            model.fit((features - mean) / spread, labels)
        model.coefs_[0] = model.coefs_[0] / spread[:, None]
        model.intercepts_[0] = model.intercepts_[0] - mean @ model.coefs_[0]
        networks.append(
            [np.c_[weights.T, biases] for weights, biases in zip(model.coefs_, model.intercepts_, strict=True)]
        )
    *layers, last = side_by_side(networks)
    return [without_subnormals(layer) for layer in (*layers, last.reshape(members, -1, last.shape[1]).mean(0))]


def without_subnormals(layer: Array) -> Array:
    """The weights of a dead unit decay to numbers that processors multiply slowly."""
    return (layer * (np.abs(layer) > 1e-12)).astype(np.float32)


def fitted_regression(features: Array, labels: Array) -> list[Array]:
    """A logistic regression, as one layer."""
    mean, spread = features.mean(0), features.std(0) + 1e-6
    model = LogisticRegression(alpha=20, max_iter=1000).fit((features - mean) / spread, labels)
    weights = model.coef_ / spread
    return [np.c_[weights, model.intercept_ - weights @ mean].astype(np.float32)]


def side_by_side(networks: list[list[Array]]) -> list[Array]:
    """One network with the outputs of all. They have the same inputs, and as many layers."""
    firsts, *later = zip(*networks, strict=True)
    joined = [
        np.c_[block_diag(*(part[:, :-1] for part in parts)), np.hstack([part[:, -1] for part in parts])]
        for parts in later
    ]
    return [layer.astype(np.float32) for layer in (np.vstack(firsts), *joined)]
