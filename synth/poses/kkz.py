"""KKZ ordering: each next item is the one farthest from all before it, so every prefix covers the set."""

from collections.abc import Callable

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import quaternion_distance
from rbfhand.hand.distance import articulation_distances, landmarks_of

ROTATION_POOL = 16384


def kkz(distances_to: Callable[[int], Array], count: int) -> Array:
    """The indices of the first `count` items; `distances_to(i)` gives every item's distance to item i.

    The first two are far apart: the item farthest from item 0, and the item farthest from that.
    """
    order = [int(distances_to(0).argmax())]
    gap = np.array(np.inf)
    while len(order) < count:
        gap = np.minimum(gap, distances_to(order[-1]))
        gap[order[-1]] = -1  # a pool may repeat itself; an item still comes only once
        order.append(int(gap.argmax()))
    return np.array(order)


def order_articulations(pool: Array, count: int) -> Array:
    """The first `count` of a pool of angles (N, 20), by mean joint distance: the paper's equation 2."""
    landmarks = landmarks_of(pool)
    return pool[kkz(lambda i: articulation_distances(landmarks, landmarks[:, i]), count)]


def order_rotations(count: int, rng: np.random.Generator) -> Array:
    """The first `count` quaternions (count, 4) of a uniform pool."""
    pool = rng.normal(size=(ROTATION_POOL, 4)).astype(np.float32)
    pool = np.asfortranarray(pool / np.linalg.norm(pool, axis=1, keepdims=True))
    return pool[kkz(lambda i: quaternion_distance(pool, pool[i]), count)]
