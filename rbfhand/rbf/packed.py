"""A quantised network in the form that the per-frame path evaluates: one block of memory, read from start to end.

A specialist is asked about one sample, so it takes as long as its bytes take to come from memory. After a header
lie the gains, the intercept and the norms; the centres, in groups, by pairs of features; and the rows of weights.
"""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from rbfhand.arrays import Array, aligned
from rbfhand.kernels.exponential import decay
from rbfhand.kernels.jit import HALF, ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES, Lanes, load, spread, total
from rbfhand.kernels.simd_pairs import (
    add_products,
    array_at,
    as_floats,
    load_pairs,
    prefetch,
    spread_pair,
    store_whole,
    zero_sums,
)
from rbfhand.rbf.network import Network

_GROUP = 4 * LANES  # centres
_LINE = 64  # the size of the header, and of what the processor fetches at once [bytes]
_AHEAD = 4096  # how far ahead of its use memory is asked for [bytes]
_FINE, _MOST = 16, 1024  # samples are rounded to one part in the first, within ± the second
_FULL = 16383  # an activation of 1; four products with weights then fit 32 bits


class Packed:
    __slots__ = "address", "centres", "memory", "outputs"

    def __init__(self, network: Network) -> None:
        (features, count), self.outputs = network.centres.shape, len(network.intercept)
        pairs, self.centres = -(-features // 2), -(-count // _GROUP) * _GROUP
        floats = -(-self.outputs // LANES) * LANES
        self.memory = aligned(_LINE + 8 * floats + (4 + 2 * pairs + 2 * self.outputs) * self.centres, np.int8)
        self.address = self.memory.ctypes.data
        self.memory.fill(0)
        self.memory[:_LINE].view(np.float32)[:5] = pairs, self.centres, self.outputs, floats, network.gamma
        _pack(self.address, *network[:-1])

    def __reduce__(self) -> NoReturn:
        raise TypeError("a packed network knows its own address, so it cannot be copied")

    def predict(self, samples: Array) -> Array:
        """The outputs (N, outputs) for contiguous float32 samples (N, features)."""
        return _ask([self], samples, len(samples))


def poll(networks: Sequence[Packed], samples: Array) -> Array:
    """For each sample, the mean answer of its committee. Those are of one size, and follow each other in `networks`."""
    return _ask(networks, samples, 1)


def _ask(networks: Sequence[Packed], samples: Array, together: int) -> Array:
    out = np.zeros((len(samples), networks[0].outputs), np.float32)
    if together:
        work = np.empty(together * (networks[0].centres + samples.shape[1] + 1) + _LINE, np.int16)
        _answer(np.array([network.address for network in networks]), samples, together, work, out)
    return out


@helper
def _parts(address: int) -> tuple[Array, Array, Array, Array, Array, float]:
    """The arrays of a `Network`, flat, and its gamma."""
    header = array_at(address, 5, np.float32)
    pairs, count, outputs, floats = int(header[0]), int(header[1]), int(header[2]), int(header[3])
    norms = address + _LINE + 8 * floats
    return (
        array_at(norms + 4 * count, 2 * pairs * count, np.int8),
        array_at(norms, count, np.float32),
        array_at(norms + (4 + 2 * pairs) * count, outputs * count, np.int16),
        array_at(address + _LINE, outputs, np.float32),
        array_at(address + _LINE + 4 * floats, outputs, np.float32),
        header[4],
    )


@kernel
def _pack(address: int, centres: Array, norms: Array, weights: Array, gains: Array, intercept: Array) -> None:
    to_centres, to_norms, to_weights, to_gains, to_intercept, _ = _parts(address)
    count, features = len(to_norms), len(to_centres) // len(to_norms)
    for first in range(0, len(norms), _GROUP):
        for k in range(0, features, 2):
            to = to_centres[first * features + k * _GROUP :]
            even = centres[k][first:]
            odd = centres[min(k + 1, len(centres) - 1)][first:]
            for i in range(min(_GROUP, len(even))):
                to[2 * i], to[2 * i + 1] = even[i], odd[i]  # a last odd feature is doubled, and meets a zero
    for i in range(len(norms)):
        to_norms[i] = norms[i]
    for k in range(len(gains)):
        to_gains[k], to_intercept[k], to = gains[k] / f32(_FULL), intercept[k], to_weights[k * count :]
        for i in range(len(norms)):
            to[i] = weights[k, i]


@kernel
def _answer(addresses: Array, samples: Array, together: int, work: Array, out: Array) -> None:
    """The samples come `together` at a time, each lot with a committee of its own."""
    committee = len(addresses) * together // len(samples)
    work = work[-np.int64(work.ctypes.data) % _LINE // 2 :]
    for member in range(len(addresses)):
        centres, norms, weights, gains, intercept, gamma = _parts(addresses[member])
        first, count = member // committee * together, len(norms)
        features = len(centres) // count
        if not (
            0 <= features - samples.shape[1] <= 1
            and together * (count + features) <= len(work)
            and out.shape[1] <= len(gains)
        ):
            raise ValueError("the network does not fit its samples, or its committee")
        rounded, answers = work[together * count :], out[first : first + together]
        for n in range(together):
            rounded[(n + 1) * features - 1], norm = 0, ZERO
            for k in range(samples.shape[1]):
                value = np.rint(min(max(samples[first + n, k], f32(-_MOST)), f32(_MOST)) * f32(_FINE))
                rounded[n * features + k], norm = np.int16(value), norm + value * value
            _activate(centres, norms, gamma, rounded[n * features :], norm / f32(_FINE**2), work[n * count :], n == 0)
        if member + 1 < len(addresses):
            for at in range(0, _AHEAD + 4 * count, _LINE):
                prefetch(addresses[member + 1] + at)
        share, last = f32(1 / committee), out.shape[1] - 1
        for k in range(0, last + 1, 4):
            rows = k, min(k + 1, last), min(k + 2, last), min(k + 3, last)
            for n in range(together):
                sums = _weigh(weights, rows, count, work[n * count :], n == 0)
                for j in range(k, rows[3] + 1):
                    answers[n, j] += share * (intercept[j] + gains[j] * sums[j - k])


@helper
def _activate(centres: Array, norms: Array, gamma: float, sample: Array, norm: float, out: Array, fetch: bool) -> None:
    features, start = len(centres) // len(norms), np.int64(centres.ctypes.data) + _AHEAD
    for first in range(0, len(norms), _GROUP):
        a = b = c = d = zero_sums()
        for k in range(0, features, 2):
            at, pair = first * features + k * _GROUP, spread_pair(sample, k)
            if fetch:
                prefetch(start + at)
                prefetch(start + at + _LINE)
            a = add_products(a, pair, load_pairs(centres, at))
            b = add_products(b, pair, load_pairs(centres, at + 2 * LANES))
            c = add_products(c, pair, load_pairs(centres, at + 4 * LANES))
            d = add_products(d, pair, load_pairs(centres, at + 6 * LANES))
        for at, dots in ((first, a), (first + LANES, b), (first + 2 * LANES, c), (first + 3 * LANES, d)):
            exponent = gamma * (as_floats(dots) * (2 / _FINE) - load(norms, at) - norm)
            store_whole(out, at, decay(exponent) * _FULL + HALF)


@helper
def _products(weights: Array, at: int, low: Lanes, high: Lanes) -> Lanes:
    sums = add_products(zero_sums(), low, load_pairs(weights, at))
    return as_floats(add_products(sums, high, load_pairs(weights, at + 2 * LANES)))


@helper
def _weigh(weights: Array, rows: tuple[int, ...], count: int, activations: Array, fetch: bool) -> tuple[float, ...]:
    """Four rows' dot products with the activations."""
    a = b = c = d = spread(0)
    start = np.int64(weights.ctypes.data) + 2 * (rows[0] + 4) * count
    for at in range(0, count, _GROUP):
        for line in range(8 if fetch else 0):
            prefetch(start + 8 * at + line * _LINE)
        low, high = load_pairs(activations, at), load_pairs(activations, at + 2 * LANES)
        a += _products(weights, rows[0] * count + at, low, high)
        b += _products(weights, rows[1] * count + at, low, high)
        c += _products(weights, rows[2] * count + at, low, high)
        d += _products(weights, rows[3] * count + at, low, high)
    return total(a), total(b), total(c), total(d)
