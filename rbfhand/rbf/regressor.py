"""The RBFN as a scikit-learn regressor."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from rbfhand.arrays import Array
from rbfhand.kernels.cholesky import solve_positive
from rbfhand.rbf.network import Network, activations

_CHUNK = 8192  # samples whose activations are held at once when there are fewer centres than samples


class RBFNRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A network of Gaussian radial basis functions, fitted by ridge regression.

    With every sample as a centre and `fit_intercept=False` this is `KernelRidge(kernel="rbf")`.
    float32 input is fitted and predicted in single precision, anything else in double.

    Parameters
    ----------
    gamma : float or None
        A centre's activation is `exp(-gamma * squared distance)`. None takes it from `width`.
    width : float
        The Gaussians' standard deviation, as a multiple of the samples' root mean square distance from their mean.
    alpha : float
        The ridge.
    n_centres : int or None
        Use only the first so many samples as centres; all samples still set the weights.
    fit_intercept : bool
        Far from every centre, predict the targets' mean instead of zero.

    Attributes
    ----------
    network_ : Network
        Centres and weights, which predict without any validation.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)[:, None]
    >>> model = RBFNRegressor(alpha=1e-6).fit(x, np.sin(x[:, 0]))
    >>> model.predict([[1.5]]).round(2)
    array([1.])
    """

    def __init__(
        self,
        gamma: float | None = None,
        width: float = 1.0,
        alpha: float = 0.01,
        n_centres: int | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.gamma = gamma
        self.width = width
        self.alpha = alpha
        self.n_centres = n_centres
        self.fit_intercept = fit_intercept

    def _check_parameters(self) -> None:
        for name in ("gamma", "width") if self.gamma is not None else ("width",):
            check_scalar(getattr(self, name), name, Real, min_val=0, include_boundaries="neither")
        check_scalar(self.alpha, "alpha", Real, min_val=0)
        if self.n_centres is not None:
            check_scalar(self.n_centres, "n_centres", Integral, min_val=1)
        check_scalar(self.fit_intercept, "fit_intercept", (bool, np.bool_))

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to samples X (N, features) and targets y (N,) or (N, outputs)."""
        self._check_parameters()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], multi_output=True, y_numeric=True)
        self._one_output = y.ndim == 1
        targets = y.reshape(len(y), -1).astype(X.dtype)
        intercept = targets.mean(0) * self.fit_intercept
        gamma = self.gamma or 1 / (2 * self.width**2 * (float(X.var(0).sum()) or 1))
        centres = X[: self.n_centres]
        columns, norms = np.array(centres.T, order="C"), np.einsum("ij,ij->i", centres, centres)

        system, right = activations(centres, columns, norms, gamma), targets - intercept
        if len(centres) == len(X):
            system.flat[:: len(X) + 1] += self.alpha
        else:  # the normal equations, summed in double precision, with a ridge no smaller than their rounding error
            product, system = np.empty_like(system), self.alpha * system.astype(np.float64)
            residuals, right = right, np.zeros((len(centres), right.shape[1]))
            for start in range(0, len(X), _CHUNK):
                block = activations(X[start : start + _CHUNK], columns, norms, gamma)
                system += np.matmul(block.T, block, out=product)
                right += block.T @ residuals[start : start + _CHUNK]
            system.flat[:: len(system) + 1] += 8 * np.finfo(X.dtype).eps * system.trace() / np.sqrt(len(system))
        weights = solve_positive(system, right).astype(X.dtype, copy=False)
        self.network_ = Network(columns, norms, weights, np.ones_like(intercept), intercept, float(gamma))
        return self

    def predict(self, X: Any) -> Array:
        """Predictions (N,) or (N, outputs) for samples X (N, features)."""
        check_is_fitted(self)
        out = self.network_.predict(validate_data(self, X, dtype=self.network_.weights.dtype, order="C", reset=False))
        return out[:, 0] if self._one_output else out
