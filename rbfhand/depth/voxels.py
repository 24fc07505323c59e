"""The specialists' descriptor: the points' occupancy of a grid that is fixed to a hypothesis.

Because the grid moves, turns and scales with the hypothesis, a network only has to tell what is left
between it and the truth.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.state import scale_of, to_hand
from rbfhand.kernels.jit import f32, kernel
from rbfhand.kernels.simd import LANES, STEPS, first_lane, floor, load, store, which_less
from rbfhand.kernels.simd_pairs import store_whole

ACROSS, ALONG, DEEP = 13, 15, 12  # grid nodes along the hand's x, y and z
CELLS = ACROSS * ALONG * DEEP

_FIRST, _SPACING = (f32(-97), f32(-48), f32(-72)), 18.0  # the first node in the hand's frame [mm]
_CORNERS = np.array([(dx * ALONG + dy) * DEEP + dz for dx, dy, dz in np.ndindex(2, 2, 2)])


def occupancy(points: Array, count: int, focal: float, states: Array) -> Array:
    """(N, CELLS): for each state, the root of the seen area around each node. `points` is as `cloud.gather` left it."""
    out = np.zeros((len(states), CELLS), np.float32)
    _splat(points, count, focal, states, np.empty((1 + len(_CORNERS), LANES), np.float32), out)
    return out


@kernel
def _splat(points: Array, count: int, focal: float, states: Array, shares: Array, out: Array) -> None:
    per_mm, firsts, stride = f32(1 / _SPACING), shares[len(_CORNERS)].view(np.uint32), points.shape[1]
    for row in range(len(states)):
        state, cells = states[row], out[row]
        density = per_mm / (focal * scale_of(state))
        for at in range(0, count, LANES):
            depth = load(points, 2 * stride + at)
            x, y, z = to_hand(state, load(points, at), load(points, stride + at), depth)
            x, y, z = (x - _FIRST[0]) * per_mm, (y - _FIRST[1]) * per_mm, (z - _FIRST[2]) * per_mm
            inside = which_less(0, min(min(x, y), z)) & which_less(load(STEPS, 0), count - at)
            inside &= which_less(x, ACROSS - 1) & which_less(y, ALONG - 1) & which_less(z, DEEP - 1)
            store_whole(firsts, 0, (floor(x) * ALONG + floor(y)) * DEEP + floor(z))
            x, y, z, area = x - floor(x), y - floor(y), z - floor(z), depth * depth * density * density
            for corner in range(len(_CORNERS)):
                share = (x if corner & 4 else 1 - x) * (y if corner & 2 else 1 - y) * (z if corner & 1 else 1 - z)
                store(shares, corner * LANES, area * share)
            while inside:
                lane = np.uint64(first_lane(inside))
                inside &= inside - 1
                first = np.uint64(firsts[lane])
                for corner in range(len(_CORNERS)):
                    cells[first + np.uint64(_CORNERS[corner])] += shares[corner, lane]
        for cell in range(CELLS):
            cells[cell] = np.sqrt(cells[cell])
