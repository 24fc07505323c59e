"""Fitting a detector's perceptron. Its own mistakes are shown to it more often."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.neural_network import MLPClassifier

from rbfhand.arrays import Array
from rbfhand.refit.perceptron import without_subnormals
from rbfhand.search.sensor import Sensor
from rbfhand.synth.simulator import FINDER_UNIT, simulator_of

_HIDDEN, _EPOCHS, _MINED_EVERY, _CHUNK = (80, 32), 20, 4, 2**16
_RATES = 3e-3 * np.cos(np.arange(_EPOCHS) / _EPOCHS * np.pi / 2) ** 2
_EASY = 0.12  # the chance that an epoch has a sample of no hand that is already told apart


def fitted_finder(sensor: Sensor) -> list[Array]:
    """Its layers; there are none if the sensor's detector does not learn."""
    simulator, rng = simulator_of(sensor), np.random.default_rng(0)
    batches = Parallel()(map(delayed(simulator.finder_samples), range(sensor.settings.verdict.finder_batches)))
    if not batches:
        return []
    features, labels = map(np.concatenate, zip(*batches, strict=True))
    model = MLPClassifier(
        _HIDDEN, alpha=1e-5, batch_size=1024, max_iter=1, shuffle=False, warm_start=True, random_state=0
    )
    chances, unit, orders = np.full(len(labels), _EASY), np.float32(1 / FINDER_UNIT), simulator.finder_symmetries
    for epoch, rate in enumerate(_RATES):
        if epoch % _MINED_EVERY == 1:
            parts = (features[at : at + _CHUNK] * unit for at in range(0, len(features), _CHUNK))
            chances = _EASY + 3 * np.concatenate([model.predict_proba(part)[:, 1] for part in parts])
        chosen = rng.permutation(np.flatnonzero(labels | (rng.random(len(labels)) < chances)))
        chosen = chosen[len(chosen) % len(orders) :]
        parts = (features[chosen[k :: len(orders)]].take(order, 1) for k, order in enumerate(orders))
        shown = np.stack(list(parts), axis=1).reshape(len(chosen), -1) * unit
        with warnings.catch_warnings(action="ignore"):
            model.set_params(learning_rate_init=rate).fit(shown, labels[chosen])
    return [without_subnormals(np.c_[w.T, b]) for w, b in zip(model.coefs_, model.intercepts_, strict=True)]
