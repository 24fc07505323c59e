"""Places in a depth frame that could be a hand: solid spots that stand clear of what is around them."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.resample import OUTSIDE, resample
from rbfhand.depth.settings import SeedSettings
from rbfhand.kernels.jit import HALF, ONE, f32, fixed_kernel, helper
from rbfhand.kernels.simd import LANES, Lanes, argmax, clip, floor, gather_pairs, if_less, largest, load, spread, store
from rbfhand.search.detection import Frame

_WIDEST = 256  # of the overview [pixels]
_AHEAD = np.eye(3, dtype=np.float32)
_PAIRS = np.array([(np.cos(a), np.sin(a)) for a in np.pi / 8 * np.array([0, 4, 2, 6, 1, 5, 3, 7])], np.float32)


def find_seeds(frame: Frame, settings: SeedSettings) -> Array:
    """Points (K, 3) on surfaces in the frame [mm], the likeliest first."""
    (height, width), camera = frame.pixels.shape, frame.camera
    assert camera
    half = (max(camera.cy, height - camera.cy) / camera.fy, max(camera.cx, width - camera.cx) / camera.fx)
    focal = min(settings.focal, _WIDEST / 2 / max(half))
    shape = (int(2 * half[0] * focal) + 1, int(2 * half[1] * focal) + 1)
    overview = resample(frame.pixels, frame.unit, camera, _AHEAD, focal, shape)
    seeds = np.empty((settings.most, 3), np.float32)
    framed = np.empty((shape[0] + 3, shape[1] + 2), np.float32)
    spots = np.zeros((4, overview.size // 3 + shape[0] + LANES), np.float32)
    return seeds[: _find(overview, f32(focal), f32(camera.fx * settings.coarsest), settings, framed, spots, seeds)]


@helper
def _probe(overview: Array, v: float, u: float) -> float:
    inside = (v > -HALF) & (u > -HALF) & (v + HALF < overview.shape[0]) & (u + HALF < overview.shape[1])
    return overview[np.uint64(v + HALF), np.uint64(u + HALF)] if inside else -ONE


@helper
def _frame(overview: Array, framed: Array) -> None:
    """A copy inside a border of OUTSIDE. One lost reading is not a gap, so it takes the pixel below."""
    framed[:] = OUTSIDE
    for row in range(len(overview)):
        for column in range(overview.shape[1]):
            own, below = overview[row, column], overview[min(row + 1, len(overview) - 1), column]
            framed[row + 1, column + 1] = own if own != 0 else below if row + 1 < len(overview) else f32(OUTSIDE)


@helper
def _ring(framed: Array, v: Lanes, u: Lanes, z: Lanes, end: float) -> tuple[Lanes, Lanes, Lanes]:
    """The depths at points of a ring, how far they are behind `z`, and 1 where that makes `z` the end of something."""
    height, width = framed.shape
    depth = gather_pairs(framed, floor(clip(v + 1.5, 0, height - 2)) * width + floor(clip(u + 1.5, 0, width - 1)))[0]
    gap = if_less(0, depth, depth - z, 1e4)
    return depth, gap, if_less(depth, 0, 0, if_less(end, gap, 1, 0))


@helper
def _clearance(framed: Array, v: Lanes, u: Lanes, z: Lanes, radius: Lanes, settings: SeedSettings) -> Lanes:
    """How well pixels stand in front of a ring around them. A plane at any tilt scores 0, the end of a limb most."""
    total, ends, hopeful = spread(0), spread(0), spread(1)
    for pair in range(len(_PAIRS)):
        du, dv = _PAIRS[pair, 0] * radius, _PAIRS[pair, 1] * radius
        a, gap_a, end_a = _ring(framed, v + dv, u + du, z, settings.end)
        b, gap_b, end_b = _ring(framed, v - dv, u - du, z, settings.end)
        least, raised = min(gap_a, gap_b), if_less(max(gap_a, gap_b), settings.plane, (a + a) * b / (a + b) - z, 0)
        clear = if_less(settings.clear, least, 1, 0)
        score = if_less(
            settings.raised, raised, 1, max(clear, if_less(settings.behind, least, settings.behind_score, 0))
        )
        total, ends = total + if_less(min(a, b), 0, HALF * clear, score), ends + end_a + end_b
        hopeful = if_less(total, f32(pair - 2) * HALF, 0, hopeful)
        if not largest(hopeful):
            break
    return if_less(settings.least_score, total, hopeful * (total + settings.end_score * ends) / len(_PAIRS), 0)


@fixed_kernel
def _find(
    overview: Array, focal: float, farthest: float, settings: SeedSettings, framed: Array, spots: Array, seeds: Array
) -> int:
    (height, width), stride = overview.shape, spots.shape[1]
    _frame(overview, framed)
    tried = count = 0
    for row in range(height):
        for column in range(row % 3, width, 3):
            spots[0, tried], spots[1, tried], spots[2, tried] = row, column, overview[row, column]
            tried += 0 < overview[row, column] < farthest
    for at in range(0, tried, LANES):
        depths = max(load(spots, 2 * stride + at), 1)
        radius = settings.ring * focal / depths
        store(
            spots,
            3 * stride + at,
            _clearance(framed, load(spots, at), load(spots, stride + at), depths, radius, settings),
        )
    for i in range(tried):
        v, u, z, score = spots[0, i], spots[1, i], spots[2, i], spots[3, i]
        if score > 0:
            solid, radius = 0, max(f32(settings.core) * focal / z, ONE)
            for pair in range(4):
                du, dv = _PAIRS[pair, 0] * radius, _PAIRS[pair, 1] * radius
                solid += abs(_probe(overview, v + dv, u + du) - z) < f32(settings.thickness)
                solid += abs(_probe(overview, v - dv, u - du) - z) < f32(settings.thickness)
            if solid >= settings.solid:
                spots[0, count] = (u - f32(width - 1) * HALF) * z / focal
                spots[1, count] = (v - f32(height - 1) * HALF) * z / focal
                spots[2, count] = z
                spots[3, count] = (
                    score + f32(settings.solid_score) * f32(solid) + f32(settings.near_score) / (ONE + z * f32(1e-3))
                )
                count += 1
    for seed in range(len(seeds)):
        best = argmax(spots[3], count)
        if count == 0 or spots[3, best] <= 0:
            return seed
        x, y, z = spots[0, best], spots[1, best], spots[2, best]
        seeds[seed, 0], seeds[seed, 1], seeds[seed, 2] = x, y, z
        for i in range(count):
            squared = (spots[0, i] - x) ** 2 + (spots[1, i] - y) ** 2 + (spots[2, i] - z) ** 2
            spots[3, i] = min(spots[3, i], squared - f32(settings.apart**2))
    return len(seeds)
