"""The nearest neighbour, which the specialists have to beat; and a way to put any baseline in their place."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.bank.cache import NetworkCache
from rbfhand.rbf.network import INITIALISER
from rbfhand.rbf.projection import Projection


class Nearest:
    def __init__(self, descriptors: Array, targets: Array) -> None:
        self._nearness, self._targets = Projection.of_nearness(descriptors.astype(np.float32)), targets
        self.nbytes = descriptors.nbytes + targets.nbytes

    def predict(self, samples: Array) -> Array:
        return self._targets[self._nearness.project(samples).argmax(1)].astype(np.float32)


class Replaced:
    """Stands in for a bank's networks. The initialiser stays, so that all start from the same poses.

    `fit(kind, descriptors, targets)` makes a specialist when it is first asked for.
    """

    def __init__(self, networks: NetworkCache, fit: Callable[[str, Array, Array], Any]) -> None:
        self._networks, self._fit, self.tables = networks, fit, networks.tables
        self.made: dict[tuple[str, int], Any] = {}
        self.seconds = 0.0

    def get(self, kind: str, index: int = 0) -> Any:
        if kind == INITIALISER:
            return self._networks.get(kind, index)
        if (kind, index) not in self.made:
            started = time.process_time()
            self.made[kind, index] = self._fit(kind, *self._networks.bank.samples(kind, index))
            self.seconds += time.process_time() - started
        return self.made[kind, index]

    def poll(self, kind: str, committees: Array, samples: Array) -> Array:
        if kind == INITIALISER:
            return self._networks.poll(kind, committees, samples)
        answers = [
            self.get(kind, index).predict(sample)
            for sample, committee in zip(samples[:, None], committees.tolist(), strict=True)
            for index in committee
        ]
        return np.concatenate(answers).reshape(*committees.shape, -1).sum(1) / committees.shape[1]


def nearest(networks: NetworkCache) -> Replaced:
    return Replaced(networks, lambda _, descriptors, targets: Nearest(descriptors, targets))
