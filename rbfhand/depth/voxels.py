"""The specialists' descriptor: the points' occupancy of a grid that is fixed to a hypothesis.

Because the grid moves, turns and scales with the hypothesis, a network only has to tell what is left
between it and the truth.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.state import scale_of, to_hand
from rbfhand.jit import ONE, ZERO, f32, kernel

ACROSS, ALONG, DEEP = 13, 15, 12  # grid nodes along the hand's x, y and z
CELLS = ACROSS * ALONG * DEEP

_FIRST, _SPACING = (f32(-97), f32(-48), f32(-72)), 18.0  # the first node in the hand's frame [mm]


@kernel
def splat(points: Array, count: int, focal: float, states: Array, out: Array) -> None:
    """For each state, fill a row of `out` (N, CELLS) with the root of the seen area around each node."""
    per_mm = f32(1 / _SPACING)
    for row in range(len(states)):
        state, cells = states[row], out[row]
        for cell in range(CELLS):
            cells[cell] = ZERO
        density = per_mm / (focal * scale_of(state))
        for i in range(count):
            x, y, z = to_hand(state, points[0, i], points[1, i], points[2, i])
            x, y, z = (x - _FIRST[0]) * per_mm, (y - _FIRST[1]) * per_mm, (z - _FIRST[2]) * per_mm
            if (min(x, y, z) >= 0) & (x < f32(ACROSS - 1)) & (y < f32(ALONG - 1)) & (z < f32(DEEP - 1)):
                ix, iy, iz = int(x), int(y), int(z)
                x, y, z = x - f32(ix), y - f32(iy), z - f32(iz)
                area = (points[2, i] * density) ** 2
                for dx in range(2):
                    for dy in range(2):
                        share = area * (x if dx else ONE - x) * (y if dy else ONE - y)
                        cell = ((ix + dx) * ALONG + iy + dy) * DEEP + iz
                        cells[np.uint64(cell)] += share - share * z
                        cells[np.uint64(cell + 1)] += share * z
        for cell in range(CELLS):
            cells[cell] = np.sqrt(max(cells[cell], ZERO))
