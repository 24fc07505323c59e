"""Places in a depth frame that could be a hand: solid spots that stand clear of what is around them."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.depth.resample import resample
from rbfhand.jit import HALF, ONE, ZERO, argmax, f32, helper, kernel

MOST_SEEDS = 10
_FOCAL, _WIDEST = 80.0, 256  # of the overview [pixels]
_COARSEST = 10.0  # where a pixel of the frame spans more than this, fingers cannot be told apart [mm]
_RING, _CORE = 125.0, 11.0  # radii of the ring that should be clear and of the spot that should be solid [mm]
_APART = 85.0  # between seeds [mm]
_PAIRS = np.array([(np.cos(a), np.sin(a)) for a in np.pi / 8 * np.array([0, 4, 2, 6, 1, 5, 3, 7])], np.float32)


def find_seeds(frame: Array, unit: float, camera: Camera) -> Array:
    """Up to MOST_SEEDS points (K, 3) on surfaces in the frame [mm], the likeliest first."""
    height, width = frame.shape
    half = (max(camera.cy, height - camera.cy) / camera.fy, max(camera.cx, width - camera.cx) / camera.fx)
    focal = min(_FOCAL, _WIDEST / 2 / max(half))
    shape = (int(2 * half[0] * focal) + 1, int(2 * half[1] * focal) + 1)
    overview = resample(frame, unit, camera, np.eye(3, dtype=np.float32), focal, shape)
    seeds = np.empty((MOST_SEEDS, 3), np.float32)
    spots = np.empty((4, overview.size), np.float32)
    return seeds[: _find(overview, f32(focal), f32(camera.fx * _COARSEST), spots, seeds)]


@helper
def _probe(overview: Array, v: float, u: float) -> float:
    inside = (v > -HALF) & (u > -HALF) & (v + HALF < overview.shape[0]) & (u + HALF < overview.shape[1])
    return overview[np.uint64(v + HALF), np.uint64(u + HALF)] if inside else -ONE


@helper
def _clearance(overview: Array, v: float, u: float, z: float, radius: float) -> float:
    """How well a pixel stands in front of a ring around it. A plane at any tilt scores 0, the end of a limb most."""
    total, ends = ZERO, 0
    for pair in range(len(_PAIRS)):
        du, dv = _PAIRS[pair, 0] * radius, _PAIRS[pair, 1] * radius
        a, b = _probe(overview, v + dv, u + du), _probe(overview, v - dv, u - du)
        a = a if a != 0 else _probe(overview, v + dv + ONE, u + du)  # one lost reading is not a gap
        b = b if b != 0 else _probe(overview, v - dv + ONE, u - du)
        gap_a, gap_b = a - z if a > 0 else f32(1e4), b - z if b > 0 else f32(1e4)
        least = min(gap_a, gap_b)
        raised = max(gap_a, gap_b) < 300 and (a + a) * b / (a + b) - z > 14
        score = ONE if least > 150 or raised else f32(0.7) if least > 30 else ZERO
        total += score if min(a, b) >= 0 else HALF if least > 150 else ZERO
        ends += (a >= 0) * (gap_a > 100) + (b >= 0) * (gap_b > 100)
        if total < f32(pair - 2) * HALF:
            return ZERO
    return (total + f32(0.7) * f32(ends)) / f32(len(_PAIRS)) if total > 2.4 else ZERO


@kernel
def _find(overview: Array, focal: float, farthest: float, spots: Array, seeds: Array) -> int:
    height, width = overview.shape
    count = 0
    for row in range(height):
        for column in range(row % 3, width, 3):
            z, v, u = overview[row, column], f32(row), f32(column)
            if not 0 < z < farthest:
                continue
            score = _clearance(overview, v, u, z, f32(_RING) * focal / z)
            if score == 0:
                continue
            solid, radius = 0, max(f32(_CORE) * focal / z, ONE)
            for pair in range(4):
                du, dv = _PAIRS[pair, 0] * radius, _PAIRS[pair, 1] * radius
                solid += abs(_probe(overview, v + dv, u + du) - z) < 35
                solid += abs(_probe(overview, v - dv, u - du) - z) < 35
            if solid >= 6:
                spots[0, count] = (u - f32(width - 1) * HALF) * z / focal
                spots[1, count] = (v - f32(height - 1) * HALF) * z / focal
                spots[2, count] = z
                spots[3, count] = score + f32(0.03) * f32(solid) + f32(2) / (ONE + z * f32(1e-3))
                count += 1
    for seed in range(len(seeds)):
        best = argmax(spots[3], count)
        if count == 0 or spots[3, best] <= 0:
            return seed
        x, y, z = spots[0, best], spots[1, best], spots[2, best]
        seeds[seed, 0], seeds[seed, 1], seeds[seed, 2] = x, y, z
        for i in range(count):
            squared = (spots[0, i] - x) ** 2 + (spots[1, i] - y) ** 2 + (spots[2, i] - z) ** 2
            spots[3, i] = min(spots[3, i], squared - f32(_APART**2))
    return len(seeds)
