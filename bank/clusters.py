"""Local networks: each learns from the samples that lie around the centroid of one cluster of descriptors.

Where a frame says little about rotation or articulation, neither can choose a specialist. Its descriptor can.
"""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.rbf.network import CLUSTER, INITIALISER

MEMBERS = 1536  # samples that one network learns from
_OVERLAP = {INITIALISER: 2.2, CLUSTER: 3.6}  # networks that learn from one sample, on average
_SAMPLE, _ROUNDS, _CHUNK = 32768, 8, 4096


def group(kind: str, descriptors: Array, rng: Generator) -> dict[str, Array]:
    """Tables for descriptors (N, size): the centroids (K, size), by k-means, and each one's samples (K, M)."""
    members = min(MEMBERS, len(descriptors))
    sample = descriptors[rng.permutation(len(descriptors))[:_SAMPLE]].astype(np.float32)
    centroids = sample[: min(round(_OVERLAP[kind] * len(descriptors) / MEMBERS), len(sample)) or 1].copy()
    for _ in range(_ROUNDS):
        owns = _distances(centroids, sample).argmin(0) == np.arange(len(centroids))[:, None]
        centroids = (owns.astype(np.float32) @ sample + centroids) / (owns.sum(1, keepdims=True, dtype=np.float32) + 1)
    x, ties = descriptors.astype(np.float32), rng.random(len(descriptors), np.float32)  # a centroid may own too many
    nearest = np.concatenate([_distances(centroids, x[at : at + _CHUNK]).min(0) for at in range(0, len(x), _CHUNK)])
    samples = np.empty((len(centroids), members), np.int32)
    for at in range(0, len(centroids), 16):  # those for which a centroid is least worse than their nearest
        margins = _distances(centroids[at : at + 16], x)
        margins -= nearest - ties
        samples[at : at + 16] = np.argpartition(margins, members - 1, axis=1)[:, :members]
    return {f"{kind}_centroids": centroids, f"{kind}_members": np.sort(samples, axis=1)}


def _distances(centroids: Array, descriptors: Array) -> Array:
    """(K, N): squared distances, less each descriptor's squared length."""
    distances = -2 * centroids @ descriptors.T
    distances += np.square(centroids).sum(1)[:, None]
    return distances
