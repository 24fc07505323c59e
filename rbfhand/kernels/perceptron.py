"""Running scikit-learn's multilayer perceptrons, which take longer to import than an estimate may."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.jit import ZERO, f32, kernel
from rbfhand.kernels.simd import LANES, load, multiply, store

BATCH = 2 * LANES  # samples that `batch_outputs` takes at once


def load_layers(path: Path, name: str) -> list[Array]:
    """Each (outputs, inputs + 1), with the biases last. There are none if the file has no such network."""
    with np.load(path) as stored:
        return [stored[key].astype(np.float32) for key in sorted(stored) if key.rpartition("_")[0] == name]


def outputs(layers: Sequence[Array], inputs: Array) -> Array:
    """For one float32 sample. All layers but the last are rectified."""
    for weights in layers:
        _layer(inputs, weights, weights is not layers[-1], inputs := np.empty(len(weights), np.float32))
    return inputs


def batch_outputs(layers: Sequence[Array], inputs: Array) -> Array:
    """(batches, outputs, BATCH) for many float32 samples (batches, inputs, BATCH)."""
    for weights in layers:
        out = np.empty((len(inputs), len(weights), BATCH), np.float32)
        _batch_layer(inputs, weights, f32(-np.inf if weights is layers[-1] else 0), inputs := out)
    return inputs


@kernel
def _batch_layer(inputs: Array, weights: Array, least: float, out: Array) -> None:
    for n in range(len(out)):
        sums = out[n]
        multiply(weights, inputs[n], inputs.shape[1], sums)
        for at in range(0, sums.size, LANES):
            store(sums, at, max(load(sums, at) + weights[at // BATCH, inputs.shape[1]], least))


@kernel
def _layer(inputs: Array, weights: Array, rectify: bool, out: Array) -> None:
    for j in range(len(out)):
        total = weights[j, len(inputs)]
        for i in range(len(inputs)):
            total += weights[j, i] * inputs[i]
        out[j] = max(total, ZERO) if rectify else total
