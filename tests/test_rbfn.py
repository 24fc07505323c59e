import doctest

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import check_estimator

import rbfhand.rbfn
from rbfhand import RBFNRegressor
from rbfhand.basis import Basis


def problem(samples, features, outputs, dtype=np.float64):
    rng = np.random.default_rng(samples)
    x = rng.normal(size=(samples + 40, features))
    y = np.sin(x @ rng.normal(size=(features, outputs)) / np.sqrt(features)) + 0.5
    return x[40:].astype(dtype), y[40:], x[:40].astype(dtype)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(RBFNRegressor())


def test_the_docstring_example():
    assert doctest.testmod(rbfhand.rbfn) == (0, 3)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 2e-3)])
@pytest.mark.parametrize("shape", [(30, 1, 1), (200, 7, 5), (1100, 16, 8)])
def test_it_agrees_with_kernel_ridge(shape, dtype, tolerance):
    x, y, unseen = problem(*shape, dtype)
    ours = RBFNRegressor(gamma=0.1, alpha=0.05, fit_intercept=False).fit(x, y).predict(unseen)
    reference = KernelRidge(kernel="rbf", gamma=0.1, alpha=0.05).fit(x.astype(float), y).predict(unseen)
    assert ours.dtype == dtype
    np.testing.assert_allclose(ours, reference, atol=tolerance)


def test_with_fewer_centres_it_is_nystroem_ridge():
    x, y, unseen = problem(9000, 5, 3)
    ours = RBFNRegressor(gamma=0.3, alpha=0.1, n_centres=60, fit_intercept=False).fit(x, y).predict(unseen)
    features = Nystroem(gamma=0.3, n_components=60).fit(x[:60]).transform
    np.testing.assert_allclose(
        ours, Ridge(0.1, fit_intercept=False).fit(features(x), y).predict(features(unseen)), atol=1e-6
    )


def test_far_from_every_centre_it_predicts_the_mean():
    x, y, unseen = problem(100, 4, 2, np.float32)
    np.testing.assert_allclose(RBFNRegressor().fit(x, y).predict(unseen + 1e3), np.tile(y.mean(0), (40, 1)), atol=1e-4)


def test_sparse_projection_is_a_matrix_product():
    rng = np.random.default_rng(0)
    features = (rng.random((30, 101)) * (rng.random((30, 101)) < rng.random((30, 1)))).astype(np.float32)
    basis = Basis(rng.normal(size=(101, 21)).astype(np.float32), rng.normal(size=21).astype(np.float32))
    np.testing.assert_allclose(basis.project(features), features @ basis.components + basis.offset, atol=1e-4)


@pytest.mark.parametrize("count", [3, 12, 29])
def test_samples_together_get_what_each_gets_alone(count):
    rng = np.random.default_rng(0)
    x = rng.integers(-60, 60, (128 + count, 10)).astype(np.float32)
    network = RBFNRegressor().fit(x[:128], np.sin(x[:128, :5] / 30)).network_.quantised()
    alone = np.concatenate([network.predict(sample) for sample in x[128:, None]])
    np.testing.assert_allclose(network.predict(x[128:]), alone, atol=1e-4)
