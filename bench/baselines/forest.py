"""A baseline: each specialist replaced by a scikit-learn forest, fitted to the same samples."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from rbfhand.arrays import Array
from rbfhand.kernels.jit import kernel

_TREES = 16


class Forest:
    """The trees are walked here: scikit-learn's own `predict` takes a hundred times as long for one sample."""

    def __init__(self, descriptors: Array, targets: Array) -> None:
        targets = targets.astype(np.float32)
        self._mean, self._spread = targets.mean(0), targets.std(0) + np.float32(1e-6)
        self.model = ExtraTreesRegressor(_TREES, min_samples_leaf=3, max_features=0.3, random_state=0)
        self.model.fit(descriptors, (targets - self._mean) / self._spread)
        trees = [estimator.tree_ for estimator in self.model.estimators_]
        self._roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        nodes = [
            np.c_[tree.feature, np.floor(tree.threshold), tree.children_left, tree.children_right] for tree in trees
        ]
        self._nodes = np.concatenate(nodes).astype(np.int16)  # descriptors are whole numbers
        self._values = np.rint(np.concatenate([tree.value[..., 0] for tree in trees]) * 32).clip(-127, 127).astype("i1")

    def compact(self) -> Forest:
        del self.model
        return self

    @property
    def nbytes(self) -> int:
        return int(self._nodes.nbytes + self._values.nbytes)

    def predict(self, samples: Array) -> Array:
        sums = np.zeros((len(samples), len(self._mean)), np.float32)
        _walk(samples, self._roots, self._nodes, self._values, sums)
        return self._mean + self._spread / np.float32(32 * _TREES) * sums


@kernel
def _walk(samples: Array, roots: Array, nodes: Array, values: Array, sums: Array) -> None:
    for n in range(len(samples)):
        for root in roots:
            at = root
            while nodes[at, 0] >= 0:
                at = root + nodes[at, 2 if samples[n, nodes[at, 0]] < nodes[at, 1] + 0.5 else 3]
            for k in range(sums.shape[1]):
                sums[n, k] += values[at, k]
