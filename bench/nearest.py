"""The baseline that the specialists have to beat: the nearest neighbour among the same samples."""

from functools import cache
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.bank.cache import NetworkCache
from rbfhand.network import INITIALISER


class _Nearest:
    def __init__(self, descriptors: Array, targets: Array) -> None:
        self._descriptors, self._targets = descriptors, targets
        self._half_norms = np.square(descriptors, dtype=np.float32).sum(1) / 2

    def predict(self, samples: Array) -> Array:
        return self._targets[(samples @ self._descriptors.T - self._half_norms).argmax(1)].astype(np.float32)


class NearestNetworks:
    """Stands in for a bank's networks. The initialiser stays, so that both start from the same poses."""

    def __init__(self, networks: NetworkCache) -> None:
        self._networks = networks
        self._specialist = cache(lambda kind, index: _Nearest(*networks.bank.samples(kind, index)))

    def get(self, kind: str, index: int = 0) -> Any:
        return self._networks.get(kind) if kind == INITIALISER else self._specialist(kind, index)
