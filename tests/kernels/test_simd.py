import numpy as np
import pytest

from rbfhand.kernels import simd
from rbfhand.kernels.jit import CHECKED, kernel
from rbfhand.kernels.simd import load, store

RNG = np.random.default_rng(0)


@kernel
def _lanes(x, y, indices, out):
    a, b = load(x, 1), load(y, 3)
    first, second = simd.gather_pairs(x, load(indices, 0))
    results = (
        (2 * a + b) / 3 - 1 / (b * b + 1),
        simd.clip(min(a, b) - max(0.5, a), -1, 0),
        simd.root(simd.magnitude(a)) + simd.floor(a),
        simd.if_less(a, b, a, 7),
        simd.load_alternate(x, 5)[0] - 2 * simd.load_alternate(x, 5)[1],
        first * second,
    )
    for row in range(len(results)):
        store(out, row * simd.LANES, results[row])
    return simd.total(a), simd.largest(a), simd.which_less(a, b)


@kernel
def _multiply(left, right, depth, out):
    simd.multiply(left, right, depth, out)


@pytest.mark.parametrize("kind", [np.float32, np.int8])
def test_lanes_compute_what_numpy_does(kind):
    x, y = RNG.normal(size=40).astype(np.float32), RNG.normal(0, 3, 40).astype(kind)
    indices, out = RNG.integers(39, size=16).astype(np.int16), np.empty((6, 16), np.float32)
    total, largest, bits = _lanes(x, y, indices, out)
    a, b = x[1:17], y[3:19].astype(np.float32)
    expected = [
        (2 * a + b) / 3 - 1 / (b * b + 1),
        np.clip(np.minimum(a, b) - np.maximum(0.5, a), -1, 0),
        np.sqrt(np.abs(a)) + np.floor(a),
        np.where(a < b, a, 7),
        x[5:37:2] - 2 * x[6:37:2],
        x[indices] * x[indices + 1],
    ]
    np.testing.assert_allclose(out, expected, atol=1e-5)
    assert (total, largest, bits) == (pytest.approx(a.sum(), abs=1e-5), a.max(), (a < b) @ 2 ** np.arange(16))


@kernel
def _argmax(values, count):
    return simd.argmax(values, count)


def test_argmax_is_numpys():
    values = RNG.integers(30, size=(70, 70)).astype(np.float32)
    assert [_argmax(row, n) for n, row in enumerate(values, 1)] == [row[:n].argmax() for n, row in enumerate(values, 1)]


@pytest.mark.parametrize("rows", [1, 4, 7])
def test_multiply_is_a_matrix_product(rows):
    left, right = RNG.normal(size=(20, rows)).astype(np.float32).T, RNG.normal(size=(20, 80)).astype(np.float32)
    out = np.empty((rows, 64), np.float32)
    _multiply(left, right, 13, out)
    np.testing.assert_allclose(out, left[:, :13] @ right[:13, :64], atol=1e-4)


@kernel
def _copy(source, at, target, to):
    store(target, to, load(source, at))


def test_lanes_may_fill_an_array_and_with_bounds_checked_cannot_leave_it():
    source, target = RNG.random(20, np.float32), np.zeros(20, np.float32)
    _copy(source, 4, target, 4)
    np.testing.assert_array_equal(target[4:], source[4:])
    for at, to in ((5, 0), (0, 5), (-1, 0)) * CHECKED:
        with pytest.raises(IndexError):
            _copy(source, at, target, to)
