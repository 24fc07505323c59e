"""The linear map from a sensor's raw features to the short descriptors that the networks take."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.jit import kernel


class Basis(NamedTuple):
    """Descriptors are `features @ components + offset`, scaled so that they fit int8."""

    components: Array  # (features, size)
    offset: Array  # (size,)

    @classmethod
    def named(cls, tables: Mapping[str, Array], name: str) -> "Basis":
        """The basis that a bank's tables hold under `name`."""
        return cls(tables[f"{name}_components"], tables[f"{name}_offset"])

    def project(self, features: Array) -> Array:
        """Descriptors (N, size) of features (N, features), most of which are zero."""
        out = np.empty((len(features), len(self.offset)), np.float32)
        _project(features, *self, np.empty(features.shape[1] + 4, np.uint64), out)
        return out


@kernel
def _project(features: Array, components: Array, offset: Array, active: Array, out: Array) -> None:
    for row in range(len(features)):
        x, y = features[row], out[row]
        count = 0
        for k in range(len(x)):
            active[count] = k
            count += x[k] != 0
        for i in range(len(y)):
            y[i] = offset[i]
        for at in range(0, count - 3, 4):
            p, q, r, s = active[at], active[at + 1], active[at + 2], active[at + 3]
            a, b, c, d = x[p], x[q], x[r], x[s]
            for i in range(len(y)):
                y[i] += a * components[p, i] + b * components[q, i] + c * components[r, i] + d * components[s, i]
        for at in range(count - count % 4, count):
            for i in range(len(y)):
                y[i] += x[active[at]] * components[active[at], i]
