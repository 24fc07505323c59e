"""A trained radial basis function network, as `RBFNRegressor` trains it and files store it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.exponential import exp
from rbfhand.kernels.jit import kernel

# The kinds of network in a bank: the initialiser, and the specialists, by what chooses among them.
INITIALISER, ARTICULATION, ROTATION, CLUSTER = "initialiser", "articulation", "rotation", "cluster"
_AT_ONCE = 2**18  # activations, which then stay in the processor's cache


class Network(NamedTuple):
    """Predicts `intercept + gains * (weights @ exp(-gamma * |x - centre|²))`."""

    centres: Array  # (features, n)
    norms: Array  # (n,) the centres' squared lengths
    weights: Array  # (outputs, n)
    gains: Array  # (outputs,)
    intercept: Array  # (outputs,)
    gamma: float

    @classmethod
    def named(cls, tables: Mapping[str, Array], name: str) -> Network:
        """The network that a bank's tables hold under `name`."""
        centres, norms, weights, gains, intercept, gamma = (tables[f"{name}_{field}"] for field in cls._fields)
        return cls(centres, norms, weights, gains, intercept, gamma.item())

    def tables(self, name: str) -> dict[str, Array]:
        return {f"{name}_{field}": np.atleast_1d(value) for field, value in self._asdict().items()}

    def quantised(self) -> Network:
        """With int16 weights, and int8 centres, which have to be whole numbers already."""
        gains = np.maximum(np.abs(self.weights).max(1) / 32767, np.float32(1e-20))
        weights = np.rint(self.weights / gains[:, None]).astype(np.int16)
        return self._replace(centres=self.centres.astype(np.int8), weights=weights, gains=gains)

    def predict(self, samples: Array) -> Array:
        """Outputs (N, outputs) for samples (N, features) of the intercept's type."""
        out = np.empty((len(samples), len(self.intercept)), samples.dtype)
        rows = _AT_ONCE // len(self.norms) + 1
        for at in range(0, len(samples), rows):
            out[at : at + rows] = (
                activations(samples[at : at + rows], self.centres, self.norms, self.gamma) @ self.weights.T
            )
        return self.intercept + self.gains * out


def activations(samples: Array, centres: Array, norms: Array, gamma: float) -> Array:
    """(N, n), for the arrays of a `Network`."""
    dots = samples @ centres
    _activate(dots, np.einsum("ij,ij->i", samples, samples), norms, dots.dtype.type(gamma))
    return dots


@kernel
def _activate(dots: Array, sample_norms: Array, norms: Array, gamma: float) -> None:
    """Turn samples' dot products (N, n) with the centres into activations, in place."""
    for row in range(len(dots)):
        line = dots[row]
        for i in range(len(line)):
            line[i] = exp(-gamma * (sample_norms[row] + norms[i] - line[i] - line[i]))
