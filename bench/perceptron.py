"""Fitting the layers that `rbfhand.perceptron` runs."""

import warnings
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from rbfhand.arrays import Array


def fitted_layers(features: Array, labels: Array, hidden: tuple[int, ...], **settings: Any) -> list[Array]:
    """Those of an MLPClassifier with these settings. They take features that have not been standardised."""
    mean, spread = features.mean(0), features.std(0) + 1e-6
    model = MLPClassifier(hidden, batch_size=256, **settings)
    with warnings.catch_warnings(action="ignore"):
        model.fit((features - mean) / spread, labels)
    model.coefs_[0] = model.coefs_[0] / spread[:, None]
    model.intercepts_[0] = model.intercepts_[0] - mean @ model.coefs_[0]
    return [
        np.c_[weights.T, biases].astype(np.float32)
        for weights, biases in zip(model.coefs_, model.intercepts_, strict=True)
    ]
