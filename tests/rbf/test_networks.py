import doctest

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import check_estimator

from rbfhand import RBFNRegressor
from rbfhand.rbf import regressor
from rbfhand.rbf.packed import Packed, poll
from rbfhand.rbf.projection import Projection


def problem(samples, features, outputs, dtype=np.float64):
    rng = np.random.default_rng(samples)
    x = rng.normal(size=(samples + 40, features))
    y = np.sin(x @ rng.normal(size=(features, outputs)) / np.sqrt(features)) + 0.5
    return x[40:].astype(dtype), y[40:], x[:40].astype(dtype)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(RBFNRegressor())


def test_the_docstring_example():
    assert doctest.testmod(regressor) == (0, 3)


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


@pytest.mark.parametrize(("count", "size"), [(101, 21), (2, 96), (700, 230)])
def test_sparse_projection_is_a_matrix_product(count, size):
    rng = np.random.default_rng(0)
    features = (rng.normal(size=(30, count)) * (rng.random((30, count)) < rng.random((30, 1)))).astype(np.float32)
    components, offset = rng.normal(size=(count, size)).astype(np.float32), rng.normal(size=size).astype(np.float32)
    features[0], features[1], components[:, 1] = 0, components[:, 0] * 1e4, 0  # the least and the largest products
    miss = Projection(components, offset).project(features) - (features @ components + offset)
    lengths = np.outer(np.linalg.norm(features, axis=1), np.linalg.norm(components, axis=0))
    assert (np.abs(miss) <= 1e-4 * lengths + 1e-6).all()


def quantised(centres, features, outputs, seed=0):
    x = np.random.default_rng(seed).integers(-60, 60, (centres, features)).astype(np.float32)
    return RBFNRegressor(alpha=0.1).fit(x, np.sin(x[:, np.arange(outputs) % features] / 30)).network_.quantised()


@pytest.mark.parametrize("shape", [(8, 1, 1), (128, 10, 5), (201, 7, 33)])
def test_a_packed_network_answers_as_the_plain_one(shape):
    network, samples = quantised(*shape), np.random.default_rng(1).normal(0, 30, (29, shape[1])).astype(np.float32)
    samples[0] = 1e6
    packed = Packed(network)
    np.testing.assert_allclose(packed.predict(samples), network.predict(samples), atol=3e-3)
    assert packed.predict(samples[:0]).shape == (0, shape[2])


def test_networks_that_do_not_fit_are_refused_before_memory_is_touched():
    small, large = Packed(quantised(8, 4, 2)), Packed(quantised(500, 4, 2))
    for networks, features in (([small], 6), ([small], 2), ([small, large], 4)):
        with pytest.raises(ValueError, match="does not fit"):
            poll(networks, np.zeros((1, features), np.float32))


def test_a_poll_gives_each_sample_its_committees_mean():
    networks = [Packed(quantised(70, 9, 6, seed)) for seed in range(6)]
    samples = np.random.default_rng(1).normal(0, 30, (3, 9)).astype(np.float32)
    each = np.array([network.predict(samples)[index // 2] for index, network in enumerate(networks)])
    np.testing.assert_allclose(poll(networks, samples), each.reshape(3, 2, 6).mean(1), atol=1e-6)
