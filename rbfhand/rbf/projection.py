"""The linear map from a sensor's raw features to the short descriptors that the networks take."""

from collections.abc import Mapping

import numpy as np

from rbfhand.arrays import Array, aligned
from rbfhand.kernels.jit import ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES, store
from rbfhand.kernels.simd_pairs import add_products, array_at, as_floats, load_pairs, spread_pair, zero_sums

_LENGTH = 32000  # of a row of features and of a column of components, as whole numbers; their product fits 32 bits
_AT_ONCE = 6 * LANES  # columns


class Projection:
    """Descriptors are `features @ components + offset`, to about 1e-5 of the two lengths' product."""

    TABLES = "components", "offset"

    def __init__(self, components: Array, offset: Array) -> None:
        self.features, self.offset = len(components), offset
        pairs, columns = -(-len(components) // 2), -(-len(offset) // LANES) * LANES
        self._whole = aligned(2 * pairs * columns, np.int16).reshape(pairs, 2 * columns)
        self._gains = np.zeros(len(offset), np.float32)
        _round(np.ascontiguousarray(components, np.float32), self._whole, self._gains)

    @classmethod
    def named(cls, tables: Mapping[str, Array], name: str) -> Projection:
        """The projection that a bank's tables hold under `name`."""
        return cls(*(tables[f"{name}_{table}"] for table in cls.TABLES))

    @classmethod
    def of_nearness(cls, points: Array) -> Projection:
        """One whose descriptor is largest at the nearest of these points (size, features)."""
        return cls(2 * points.T, -np.square(points).sum(1))

    def project(self, features: Array) -> Array:
        """Descriptors (N, size) of features (N, features). Those that are zero cost nearly nothing."""
        if features.shape[1] != self.features:
            raise ValueError(f"the projection is for {self.features} features, not {features.shape[1]}")
        out = np.empty((len(features), len(self.offset)), np.float32)
        work = np.empty(_AT_ONCE + 2 * len(self._whole), np.float32)
        _project(features, self._whole, self._gains, self.offset, work, out)
        return out


@helper
def _gain(squared: float) -> float:
    return np.sqrt(squared + f32(1e-30)) * f32(1 / _LENGTH)


@kernel
def _round(components: Array, whole: Array, gains: Array) -> None:
    for k in range(len(components)):
        for i in range(len(gains)):
            gains[i] += components[k, i] ** 2
    for i in range(len(gains)):
        gains[i] = _gain(gains[i])
    for pair in range(len(whole)):
        even, odd, to = components[2 * pair], components[min(2 * pair + 1, len(components) - 1)], whole[pair]
        for i in range(len(gains)):  # a last odd row is doubled, and meets a zero
            to[2 * i], to[2 * i + 1] = np.int32(np.rint(even[i] / gains[i])), np.int32(np.rint(odd[i] / gains[i]))


@kernel
def _project(features: Array, whole: Array, gains: Array, offset: Array, work: Array, out: Array) -> None:
    (pairs, stride), address = whole.shape, np.int64(work.ctypes.data) + 4 * _AT_ONCE
    rounded, both = array_at(address, 2 * pairs, np.int16), array_at(address, pairs, np.int32)
    active = array_at(address + 4 * pairs, pairs, np.int32)
    for row in range(len(features)):
        x, squared = features[row], ZERO
        for k in range(len(x)):
            squared += x[k] * x[k]
        gain, rounded[-1], count = _gain(squared), 0, 0
        for k in range(len(x)):
            rounded[k] = np.int32(np.rint(x[k] / gain))
        for pair in range(pairs):
            active[np.uint64(count)] = pair
            count += both[pair] != 0
        for first in range(0, len(offset), _AT_ONCE):
            a = b = c = d = e = f = zero_sums()
            last, step = stride - 2 * (first + LANES), 2 * LANES
            for n in range(count):
                at, pair = active[n] * stride + 2 * first, spread_pair(rounded, 2 * active[n])
                a = add_products(a, pair, load_pairs(whole, at))
                b = add_products(b, pair, load_pairs(whole, at + min(step, last)))
                c = add_products(c, pair, load_pairs(whole, at + min(2 * step, last)))
                d = add_products(d, pair, load_pairs(whole, at + min(3 * step, last)))
                e = add_products(e, pair, load_pairs(whole, at + min(4 * step, last)))
                f = add_products(f, pair, load_pairs(whole, at + min(5 * step, last)))
            for k, sums in enumerate((a, b, c, d, e, f)):
                store(work, k * LANES, as_floats(sums) * gain)
            y, scales, offsets = out[row, first : first + _AT_ONCE], gains[first:], offset[first:]
            for i in range(len(y)):
                y[i] = offsets[i] + scales[i] * work[i]
