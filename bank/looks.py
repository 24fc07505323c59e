"""Local networks: each learns from the samples that lie around one typical descriptor, its look.

Where a frame says little about rotation or articulation, neither can choose a specialist. Its descriptor can.
"""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.network import INITIALISER, LOOK

MEMBERS = 1536  # samples that one network learns from
_OVERLAP = {INITIALISER: 2.2, LOOK: 3.6}  # networks that learn from one sample, on average
_SAMPLE, _ROUNDS, _CHUNK = 32768, 8, 4096


def group(kind: str, descriptors: Array, rng: Generator) -> dict[str, Array]:
    """Tables for descriptors (N, size): the looks (K, size), by k-means, and each one's samples (K, M)."""
    members = min(MEMBERS, len(descriptors))
    sample = descriptors[rng.permutation(len(descriptors))[:_SAMPLE]].astype(np.float32)
    looks = sample[: min(round(_OVERLAP[kind] * len(descriptors) / MEMBERS), len(sample)) or 1].copy()
    for _ in range(_ROUNDS):
        owns = _distances(looks, sample).argmin(0) == np.arange(len(looks))[:, None]
        looks = (owns.astype(np.float32) @ sample + looks) / (owns.sum(1, keepdims=True, dtype=np.float32) + 1)
    x, ties = descriptors.astype(np.float32), rng.random(len(descriptors), np.float32)  # a look may own too many
    nearest = np.concatenate([_distances(looks, x[at : at + _CHUNK]).min(0) for at in range(0, len(x), _CHUNK)])
    samples = np.empty((len(looks), members), np.int32)
    for at in range(0, len(looks), 16):  # those for which a look is least worse than their nearest
        margins = _distances(looks[at : at + 16], x)
        margins -= nearest - ties
        samples[at : at + 16] = np.argpartition(margins, members - 1, axis=1)[:, :members]
    return {f"{kind}_looks": looks, f"{kind}_members": np.sort(samples, axis=1)}


def _distances(looks: Array, descriptors: Array) -> Array:
    """(K, N): squared distances, less each descriptor's squared length."""
    distances = -2 * looks @ descriptors.T
    distances += np.square(looks).sum(1)[:, None]
    return distances
