"""Training a bank's networks, and choosing their width and ridge."""

from itertools import product
from typing import Any

import numpy as np
from sklearn import config_context

from rbfhand.arrays import Array
from rbfhand.rbf.network import Network
from rbfhand.rbf.regressor import RBFNRegressor
from rbfhand.synth.recipe import Bounds, Samples

_WIDTHS, _RIDGES = (1, 1.4, 2, 2.8, 4), (0.001, 0.01, 0.03, 0.1, 0.3, 1.0)  # widths as multiples of the narrowest


def train(samples: Samples, settings: dict[str, Any]) -> Network:
    """A network with int8 centres and int16 weights. With one BLAS thread, it is the same every time."""
    with config_context(assume_finite=True):
        return RBFNRegressor(**settings).fit(*(array.astype(np.float32) for array in samples)).network_.quantised()


def validate(
    splits: list[tuple[Samples, Samples]], importance: Array, bounds: Bounds, n_centres: int | None
) -> dict[str, Any]:
    """The width and ridge with the least error on held-out samples, found by walking downhill on a grid."""
    errors: dict[tuple[int, int], float] = {}

    def settings(at: tuple[int, int]) -> dict[str, Any]:
        return {
            "width": round(bounds.narrowest * _WIDTHS[at[0]], 2),
            "alpha": _RIDGES[at[1]],
            "n_centres": n_centres,
            "fit_intercept": not n_centres,
        }

    def error(at: tuple[int, int]) -> float:
        if at not in errors:
            errors[at] = sum(
                np.square((train(seen, settings(at)).predict(x.astype(np.float32)) - y) * importance).mean()
                for seen, (x, y) in splits
            )
        return errors[at]

    every, at = product(range(len(_WIDTHS)), range(len(_RIDGES))), (1, 3)
    grid = [p for p in every if settings(p)["width"] <= bounds.widest and settings(p)["alpha"] <= bounds.most_ridge]
    while (best := min((p for p in grid if abs(p[0] - at[0]) + abs(p[1] - at[1]) <= 1), key=error)) != at:
        at = best
    return settings(at)
