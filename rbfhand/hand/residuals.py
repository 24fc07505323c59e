"""Normal equations from residuals at points of the skin.

Only 14 entries of a step move any one point, so its derivatives and its residual fit one vector; see `kinematics`.
Their products are summed for each chain, and spread over the normal equations at the end.
"""

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import ELBOW, NODE_CHAIN, NODES, RADII
from rbfhand.hand.kinematics import BY_CHAIN, BY_SIZE, BY_THICKNESS, RADIUS
from rbfhand.hand.state import SIZE, STEP, TO_STEP
from rbfhand.kernels.jit import ONE, helper
from rbfhand.kernels.simd import LANES, load, store

_CHAINS, _RESIDUAL = 6, 14
_RESIDUAL_LANE = np.eye(LANES, dtype=np.float32)[_RESIDUAL]
# For each chain, the row of the normal equations that each lane stands for.
_ENTRIES = np.array([[*range(6), *range(6 + 4 * k, 10 + 4 * k), *range(SIZE - TO_STEP, STEP + 1)] for k in range(6)])


def new_sums() -> Array:
    """The last row is room to work in."""
    return zeros(_CHAINS * LANES + 1, LANES)


@helper
def complete(nodes: Array, slopes: Array) -> None:
    """Add to what `articulate` has derived: the derivatives by shift, turn, size, thickness and the forearm's girth."""
    for node in range(NODES):
        x, y, z, by = nodes[node, 0], nodes[node, 1], nodes[node, 2], slopes[node]
        by[0, 0] = by[1, 1] = by[2, 2] = ONE
        by[0, 4], by[0, 5], by[1, 3], by[1, 5], by[2, 3], by[2, 4] = z, -y, -z, x, y, -x
        by[0, BY_SIZE], by[1, BY_SIZE], by[2, BY_SIZE], by[RADIUS, BY_SIZE] = x, y, z, nodes[node, 3]
        by[RADIUS, BY_CHAIN + 2 if node == ELBOW else BY_THICKNESS] = RADII[node]


@helper
def add_residual(
    sums: Array,
    slopes: Array,
    scale: float,
    between: tuple[int, int, float],
    growth: tuple[float, float, float, float],
    residual: float,
    weight: float,
) -> None:
    """Add a residual [mm] that depends on the sphere a share t of the way from node a to node b, `between` (a, b, t).

    It grows by `growth` for each millimetre that the sphere moves along the hand's axes, and that it swells.
    Node a is on the same chain as b, or fixed to the palm.
    """
    (a, b, t), (x, y, z, swell) = between, growth
    row = residual * load(_RESIDUAL_LANE, 0)
    for at, share in ((4 * LANES * a, scale - scale * t), (4 * LANES * b, scale * t)):
        moved = x * load(slopes, at) + y * load(slopes, at + LANES) + z * load(slopes, at + 2 * LANES)
        row += share * (moved + swell * load(slopes, at + RADIUS * LANES))
    store(sums, _CHAINS * LANES * LANES, weight * row)
    first = NODE_CHAIN[np.uint64(b)] * LANES * LANES
    for i in range(_RESIDUAL):
        store(sums, first + i * LANES, load(sums, first + i * LANES) + sums[_CHAINS * LANES, i] * row)


@helper
def flush(sums: Array, normal: Array) -> None:
    """Move the sums to the normal equations."""
    for chain in range(_CHAINS):
        for i in range(_RESIDUAL):
            column = np.uint64(_ENTRIES[chain, i])
            for j in range(i, _RESIDUAL + 1):
                normal[np.uint64(_ENTRIES[chain, j]), column] += sums[chain * LANES + i, j]
            store(sums, (chain * LANES + i) * LANES, 0)
