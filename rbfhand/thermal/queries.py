"""Queries: typical right hands that face along their line of sight, and so say where a patch is taken."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import CENTRE
from rbfhand.hand.state import ANGLES, AXES, STATE, turn_to_camera
from rbfhand.kernels.jit import ONE, f32, helper, kernel

_NEUTRAL = state.neutral(1)[0]


def queries_at(centres: Array, ups: Array) -> Array:
    """Queries (N, STATE) at points (N, 3) [mm], with their fingers along (N, 2): right and down in the image."""
    queries = np.empty((len(centres), STATE), np.float32)
    _place(np.ascontiguousarray(centres, np.float32), np.ascontiguousarray(ups, np.float32), queries)
    return queries


def misses(queries: Array, hands: Array) -> Array:
    """How far queries (N, STATE) are from typical hands (N, K, STATE). It is 1 at 60 mm aside, or 60% too far."""
    centres, own = state.centres_of(queries)[:, None], state.centres_of(hands)
    nearer = np.linalg.norm(centres, axis=-1) / np.linalg.norm(own, axis=-1)
    aside = np.linalg.norm(centres / nearer[..., None] - own, axis=-1)
    return np.nan_to_num(np.hypot(aside / 60, np.log(nearer) / np.log(1.6)), nan=np.inf)


@helper
def _aim(query: Array, x: float, y: float, z: float, a: float, b: float, c: float) -> None:
    """Put a query at (x, y, z) with its fingers as nearly along (a, b, c) as can be."""
    inverse = ONE / np.sqrt(x * x + y * y + z * z)
    p, q, r = x * inverse, y * inverse, z * inverse
    along = a * p + b * q + c * r
    a, b, c = a - along * p, b - along * q, c - along * r
    inverse = ONE / np.sqrt(a * a + b * b + c * c + f32(1e-12))
    a, b, c = a * inverse, b * inverse, c * inverse
    axes = (b * r - c * q, a, p, c * p - a * r, b, q, a * q - b * p, c, r)
    for k in range(STATE):
        query[k] = axes[k - AXES] if AXES <= k < ANGLES else _NEUTRAL[k]
    a, b, c = turn_to_camera(query, CENTRE[0], CENTRE[1], CENTRE[2])
    query[0], query[1], query[2] = x - a, y - b, z - c


@kernel
def _place(centres: Array, ups: Array, queries: Array) -> None:
    for n in range(len(queries)):
        x, y, z, a, b = centres[n, 0], centres[n, 1], centres[n, 2], ups[n, 0], ups[n, 1]
        _aim(queries[n], x, y, z, a, b, -(a * x + b * y) / (np.sqrt(x * x + y * y + z * z) + z))
