"""What the frame shows where a fitted hand and its arm should be. Things that pass for a hand seldom have an arm."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.cloud import MIDDLE, PATCH
from rbfhand.depth.resample import FARTHEST, NEAREST, OUTSIDE
from rbfhand.hand.anatomy import ELBOW, FIRST_ARM_PROBE, PROBES
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper, kernel

# Places on the skin (node, node, share of the way), in three groups: the digits, the palm, and the wrist.
_PLACES = np.array(
    [*((a, b, 0.5) for a, b in PROBES[:FIRST_ARM_PROBE]), *((0, ELBOW, share) for share in (0.05, 0.12, 0.19, 0.26))],
    np.float32,
)
_FIRST_PALM, _NEAR = 25, 14.0  # among those; and how far from the skin a reading may be to confirm it [mm]
_STATIONS, _STRIDE = 4, 55.0  # along the arm from the wrist, and how far apart [mm]
_ACROSS, _GAP = 15, 20.0  # readings at each, and how far apart [mm]
SKIN_CLUES, ARM_CLUES = 9, 5 * _STATIONS


@kernel
def skin_support(nodes: Array, patch: Array, focal: float, out: Array) -> None:
    """For each group of places, the shares at which the camera reads the skin, sees through it, and reads nothing."""
    for i in range(len(_PLACES)):
        a, b, t = nodes[int(_PLACES[i, 0])], nodes[int(_PLACES[i, 1])], _PLACES[i, 2]
        x, y, z = a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1]), max(a[2] + t * (b[2] - a[2]), ONE)
        u, v, radius = x / z * focal + f32(MIDDLE + 0.5), y / z * focal + f32(MIDDLE + 0.5), a[3] + t * (b[3] - a[3])
        depth = patch[int(v), int(u)] if u > 0 and v > 0 and u < PATCH and v < PATCH else f32(OUTSIDE)
        group = (i >= _FIRST_PALM) + (i >= FIRST_ARM_PROBE)
        share = 1 / (_FIRST_PALM, FIRST_ARM_PROBE - _FIRST_PALM, len(_PLACES) - FIRST_ARM_PROBE)[group]
        out[3 * group] += share * (abs(depth - z + radius) < _NEAR)
        out[3 * group + 1] += share * (depth > z + radius)
        out[3 * group + 2] += share * (depth == 0)


@helper
def _reading(frame: Array, unit: float, intrinsics: Array, x: float, y: float, z: float) -> float:
    u, v = x / z * intrinsics[0] + intrinsics[2] + HALF, y / z * intrinsics[1] + intrinsics[3] + HALF
    if not (z > NEAREST and u > 0 and v > 0 and u < frame.shape[1] and v < frame.shape[0]):
        return f32(OUTSIDE)
    depth = f32(frame[int(v), int(u)]) * unit
    return depth if NEAREST < depth < FARTHEST else ZERO


@kernel
def arm_support(nodes: Array, frame: Array, unit: float, intrinsics: Array, line: Array, out: Array) -> None:
    """At stations along the arm of nodes in the camera frame: whether a ridge as wide as an arm goes on from the last
    one, and the shares of the middle readings that are far behind, missing, outside the frame, and far in front."""
    x, y, z = nodes[0, 0], nodes[0, 1], nodes[0, 2]
    a, b, c = nodes[ELBOW, 0] - x, nodes[ELBOW, 1] - y, nodes[ELBOW, 2] - z
    step, side = f32(_STRIDE) / np.sqrt(a * a + b * b + c * c), f32(_GAP) / np.sqrt(a * a + b * b + ONE)
    a, b, c, p, q, middle = a * step, b * step, c * step, -b * side, a * side, _ACROSS // 2
    for station in range(_STATIONS):
        x, y, z = x + a, y + b, z + c
        for k in range(_ACROSS):
            line[k] = _reading(frame, unit, intrinsics, x + f32(k - middle) * p, y + f32(k - middle) * q, z)
        best, ridge, clues = middle, ZERO, out[5 * station :]
        for k in range(middle - 2, middle + 3):
            clues[1] += f32(0.2) * (line[k] > z + 45)
            clues[2] += f32(0.2) * (line[k] == 0)
            clues[3] += f32(0.2) * (line[k] < 0)
            clues[4] += f32(0.2) * (0 < line[k] < z - 75)  # the arm of a bottle runs into the table
            if -75 < line[k] - z < 20 and min(abs(line[k - 1] - line[k]), abs(line[k + 1] - line[k])) < _GAP:
                before, after = (
                    line[k - 4] if line[k - 4] > 0 else f32(1e4),
                    line[k + 4] if line[k + 4] > 0 else f32(1e4),
                )
                height = min(((before + after) * HALF - line[k]) / f32(40), ONE) * (min(before, after) > line[k] - 40)
                height -= f32(0.05) * abs(k - middle)
                if height > ridge:
                    best, ridge = k, height
        clues[0] = ridge
        if ridge > HALF:
            x, y, z = x + f32(best - middle) * p, y + f32(best - middle) * q, HALF * (z + line[best] + 25)
