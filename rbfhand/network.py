"""A trained radial basis function network, and the kernels that evaluate it.

This is the form that the per-frame path uses; `RBFNRegressor` trains it.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from rbfhand.arrays import Array, aligned
from rbfhand.jit import HALF, ONE, f32, helper, kernel
from rbfhand.simd import LANES, load, multiply, spread, total

# The kinds of network in a bank.
INITIALISER, ARTICULATION, ROTATION, LOOK = "initialiser", "articulation", "rotation", "look"
_TILE, _GROUP = 1024, 12  # centres, and samples, that are worked on at once


class Network(NamedTuple):
    """Predicts `intercept + gains * (weights @ exp(-gamma * |x - centre|²))`.

    Centres and weights may be integers: evaluating a network takes as long as reading it from memory.
    """

    centres: Array  # (features, n)
    norms: Array  # (n,) the centres' squared lengths
    weights: Array  # (outputs, n)
    gains: Array  # (outputs,)
    intercept: Array  # (outputs,)
    gamma: float

    @classmethod
    def named(cls, tables: Mapping[str, Array], name: str) -> "Network":
        """The network that a bank's tables hold under `name`."""
        centres, norms, weights, gains, intercept, gamma = (tables[f"{name}_{field}"] for field in cls._fields)
        return cls(centres, norms, weights, gains, intercept, gamma.item())

    def tables(self, name: str) -> dict[str, Array]:
        return {f"{name}_{field}": np.atleast_1d(value) for field, value in self._asdict().items()}

    def quantised(self) -> "Network":
        """With int16 weights, and int8 centres, which have to be whole numbers already."""
        gains = np.maximum(np.abs(self.weights).max(1) / 32767, np.float32(1e-20))
        weights = np.rint(self.weights / gains[:, None]).astype(np.int16)
        return self._replace(centres=self.centres.astype(np.int8), weights=weights, gains=gains)

    def first(self, outputs: int) -> "Network":
        """The same network with only its first outputs."""
        return self._replace(
            weights=self.weights[:outputs], gains=self.gains[:outputs], intercept=self.intercept[:outputs]
        )

    def predict(self, samples: Array) -> Array:
        """Outputs (N, outputs) for contiguous samples (N, features) of the intercept's type."""
        out = np.empty((len(samples), len(self.intercept)), samples.dtype)
        if len(samples) > 2 and len(self.norms) % (2 * LANES) == 0 and self.centres.dtype == np.int8:
            _predict_together(samples, *self, aligned(_GROUP * len(self.norms), np.float32).reshape(_GROUP, -1), out)
        else:
            _predict(samples, *self, np.empty(_TILE + 16, samples.dtype), out)
        return out


def _decay(x: Any) -> float:
    """exp(x) for x <= 0."""
    return np.exp(x)


@overload(_decay, jit_options={"forceinline": True, "fastmath": {"contract"}})
def _compile_decay(x: Any) -> Callable[[float], float]:
    """libm's exp cannot be vectorised, so in single precision square a short series five times instead."""

    def series(x: Any) -> float:
        x = max(x, f32(-24)) * f32(1 / 32)
        y = x * (ONE + x * (HALF + x * (f32(1 / 6) + x * (f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720))))))
        for _ in range(5):
            y = y * (y + f32(2))  # y is the result less one, which keeps its precision near x = 0
        return y + ONE

    return series if x == types.float32 else _decay


@helper
def activate(dots: Array, norm: float, norms: Array, gamma: float) -> None:
    """Turn one sample's dot products with the centres into activations, in place."""
    for i in range(len(dots)):
        dots[i] = _decay(-gamma * (norm + norms[i] - dots[i] - dots[i]))


@kernel
def activate_rows(dots: Array, sample_norms: Array, norms: Array, gamma: float) -> None:
    """`activate` for each row of `dots` (N, n)."""
    for row in range(len(dots)):
        activate(dots[row], sample_norms[row], norms, gamma)


@helper
def _four_rows(matrix: Array, row: int, start: int) -> tuple[Array, Array, Array, Array]:
    """Rows from column `start` on; the last row stands in for any past the end."""
    last = len(matrix) - 1
    return (
        matrix[row][start:],
        matrix[min(row + 1, last)][start:],
        matrix[min(row + 2, last)][start:],
        matrix[min(row + 3, last)][start:],
    )


@kernel
def _predict(
    samples: Array,
    centres: Array,
    norms: Array,
    weights: Array,
    gains: Array,
    intercept: Array,
    gamma: float,
    work: Array,
    out: Array,
) -> None:
    """Centres go a tile at a time, so that all samples find them in the processor's cache."""
    real = work.dtype.type
    work = work[-np.int64(work.ctypes.data) % 64 // work.itemsize :]
    features, outputs = len(centres), len(intercept)
    for start in range(0, len(norms), _TILE):
        stop = min(start + _TILE, len(norms))
        tile = work[: stop - start]
        for row in range(len(samples)):
            x, y = samples[row], out[row]
            norm = real(0)
            for k in range(features):
                norm += x[k] * x[k]
            for i in range(len(tile)):
                tile[i] = 0
            for k in range(0, features - 3, 4):
                a, b, c, d = x[k], x[k + 1], x[k + 2], x[k + 3]
                p, q, r, s = _four_rows(centres, k, start)
                for i in range(len(tile)):
                    tile[i] += a * real(p[i]) + b * real(q[i]) + c * real(r[i]) + d * real(s[i])
            for k in range(features - features % 4, features):
                for i in range(len(tile)):
                    tile[i] += x[k] * real(centres[k, start + i])
            activate(tile, norm, norms[start:], real(gamma))
            for k in range(0, outputs, 4):
                p, q, r, s = _four_rows(weights, k, start)
                a = b = c = d = real(0)
                for i in range(len(tile)):
                    a, b = a + real(p[i]) * tile[i], b + real(q[i]) * tile[i]
                    c, d = c + real(r[i]) * tile[i], d + real(s[i]) * tile[i]
                for j in range(k, min(k + 4, outputs)):
                    y[j] = (y[j] if start else intercept[j]) + gains[j] * (a, b, c, d)[j - k]


@kernel
def _predict_together(
    samples: Array,
    centres: Array,
    norms: Array,
    weights: Array,
    gains: Array,
    intercept: Array,
    gamma: float,
    work: Array,
    out: Array,
) -> None:
    """The same for a quantised network and several samples, which share each number that is loaded and converted."""
    n, outputs = len(norms), len(intercept)
    for first in range(0, len(samples), _GROUP):
        group = samples[first : first + _GROUP]
        last = len(group) - 1
        multiply(group, centres, len(centres), work[: len(group)])
        for row in range(len(group)):
            norm = f32(0)
            for k in range(len(centres)):
                norm += group[row, k] * group[row, k]
            activate(work[row], norm, norms, f32(gamma))
        for i in range(0, len(group), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            for one in range(0, outputs, 2):
                two = min(one + 1, outputs - 1)
                a = b = c = d = e = f = g = h = spread(0)
                for at in range(0, n, LANES):
                    p, q = load(weights, one * n + at), load(weights, two * n + at)
                    w, x, y, z = (
                        load(work, i * n + at),
                        load(work, j * n + at),
                        load(work, k * n + at),
                        load(work, m * n + at),
                    )
                    a, b, c, d = a + w * p, b + w * q, c + x * p, d + x * q
                    e, f, g, h = e + y * p, f + y * q, g + z * p, h + z * q
                for row, p, q in ((i, a, b), (j, c, d), (k, e, f), (m, g, h)):
                    out[first + row, one] = intercept[one] + gains[one] * total(p)
                    out[first + row, two] = intercept[two] + gains[two] * total(q)
