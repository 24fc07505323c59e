"""Drawing capsules as a thermal array sees them. The simulator and the fit both draw with this.

Capsules are drawn in the stereographic plane, where a sphere is a disc whichever way it lies, on a canvas of 2×2
samples a pixel. Each node has a tint, which says how much its temperature differs. The result is three blurred
layers: how much of each pixel is covered, and its shares of positive and of negative tint.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.simd import LANES, clip, if_less, load, load_alternate, magnitude, root, spread, store
from rbfhand.thermal.lens import COLUMNS, PIXELS, ROWS, Lens

HEIGHT, WIDTH = 2 * ROWS, 2 * COLUMNS
SAMPLES = HEIGHT * WIDTH
DISTANCE, OWNER, TINT = 0, SAMPLES, 2 * SAMPLES  # where the canvas's planes start
COVER, POSITIVE, NEGATIVE, LAYERS = range(4)
TAPS = 10  # samples that reach one pixel, along each axis
_BINS, _REACH = 512, 1.6  # of the tables that turn plane coordinates into samples
_ROW = WIDTH + 2 * LANES


class Grid(NamedTuple):
    """Where a lens puts the canvas's samples in the plane."""

    places: Array  # (2, HEIGHT, WIDTH)
    bounds: Array  # (2, 2, _BINS): by axis, the first sample at or past a coordinate, and one more than the last before
    pitch: float  # between samples


class Canvas(NamedTuple):
    """Scratch memory. A sample's owner is the nearest capsule's index, plus half of the way along it."""

    planes: Array  # (3 * SAMPLES,) the signed distance to the outline [samples], the owner, the tint
    order: Array
    rows: Array

    @classmethod
    def empty(cls) -> "Canvas":
        return cls(zeros(3 * SAMPLES), np.zeros(64, np.int64), zeros(LAYERS * ROWS * _ROW))


@lru_cache(8)
def grid_of(lens: Lens) -> Grid:
    rays = lens.rays(np.moveaxis(np.indices((HEIGHT, WIDTH))[::-1], 0, -1) / 2 - 0.25)
    places = zeros(2, HEIGHT, WIDTH)
    places[:] = np.moveaxis(2 * rays[..., :2] / (1 + rays[..., 2:]), -1, 0)
    edges = np.linspace(-_REACH, _REACH, _BINS + 1)
    bounds = [
        [np.searchsorted(places[axis].max(axis), edges[:-1]), np.searchsorted(places[axis].min(axis), edges[1:])]
        for axis in (0, 1)
    ]
    return Grid(places, np.array(bounds, np.int32), f32(lens.pitch / 2))


def taps_for(blur: Array | float) -> Array:
    """The weights (..., TAPS) of the samples around a pixel, for a Gaussian blur [pixels]."""
    weights = np.exp(-0.5 * np.square((np.arange(TAPS) - (TAPS - 1) / 2) / 2 / np.asarray(blur)[..., None]))
    return (weights / weights.sum(-1, keepdims=True)).astype(np.float32)


@helper
def flatten(x: float, y: float, z: float, radius: float, disc: Array) -> float:
    """Write a sphere's place and radius in the plane, and its range. Returns the plane's scale there [1/mm]."""
    reach = np.sqrt(x * x + y * y + z * z)
    scale = f32(2) / max(reach + z, f32(20))
    disc[0], disc[1], disc[2], disc[3] = x * scale, y * scale, radius * scale, reach
    return scale


@helper
def _span(grid: Grid, axis: int, a: Array, b: Array) -> tuple[int, int]:
    low = min(a[axis] - a[2], b[axis] - b[2]) - HALF * grid.pitch
    high = max(a[axis] + a[2], b[axis] + b[2]) + HALF * grid.pitch
    first = min(max((low + f32(_REACH)) * f32(_BINS / 2 / _REACH), ZERO), f32(_BINS - 1))
    last = min(max((high + f32(_REACH)) * f32(_BINS / 2 / _REACH), ZERO), f32(_BINS - 1))
    return grid.bounds[axis, 0, int(first) & (_BINS - 1)], grid.bounds[axis, 1, int(last) & (_BINS - 1)]


@helper
def pixel_at(grid: Grid, x: float, y: float) -> int:
    """The index of the pixel at a place in the plane, or -1 outside the frame."""
    row, column = ROWS, COLUMNS
    for _ in range(2):
        column = 0
        while column < WIDTH and grid.places[0, min(row, HEIGHT - 1), column] < x:
            column += 1
        row = 0
        while row < HEIGHT and grid.places[1, row, min(column, WIDTH - 1)] < y:
            row += 1
    return row // 2 * COLUMNS + column // 2 if 0 < row < HEIGHT and 0 < column < WIDTH else -1


@helper
def draw(discs: Array, tints: Array, pairs: Array, grid: Grid, canvas: Canvas) -> None:
    """Draw the capsules between `pairs` (C, 2) of discs (nodes, 4), far ones first. Radius 0 leaves one out."""
    planes, order, sharpness = canvas.planes, canvas.order, ONE / grid.pitch
    for at in range(0, SAMPLES, LANES):
        store(planes, DISTANCE + at, 9)
        store(planes, TINT + at, 0)
    for i in range(len(pairs)):
        depth, j = discs[pairs[i, 0], 3] + discs[pairs[i, 1], 3], i
        while j and discs[pairs[order[j - 1], 0], 3] + discs[pairs[order[j - 1], 1], 3] < depth:
            order[j], j = order[j - 1], j - 1
        order[j] = i
    for i in range(len(pairs)):
        index = order[i]
        a, b = discs[pairs[index, 0]], discs[pairs[index, 1]]
        if not min(a[2], b[2]) > 0:
            continue
        left, right = _span(grid, 0, a, b)
        top, bottom = _span(grid, 1, a, b)
        ax, ay, radius, tint = a[0], a[1], a[2], tints[pairs[index, 0]]
        dx, dy, growth, fade = b[0] - ax + f32(1e-6), b[1] - ay, b[2] - radius, tints[pairs[index, 1]] - tint
        squared = dx * dx + dy * dy + f32(1e-14)
        ex, ey = dx / squared, dy / squared
        lean = growth / np.sqrt(max(squared - growth * growth, f32(1e-14)))  # a cone's side is nearest off the normal
        for column in range(left & -LANES, right, LANES):
            for at in range(top * WIDTH + column, bottom * WIDTH, WIDTH):
                x, y = load(grid.places, at) - ax, load(grid.places, SAMPLES + at) - ay
                t = clip(x * ex + y * ey + lean * magnitude(x * ey - y * ex), ZERO, ONE)
                x, y = x - t * dx, y - t * dy
                distance = (root(x * x + y * y) - radius - t * growth) * sharpness
                nearest, below = load(planes, DISTANCE + at), load(planes, TINT + at)
                store(planes, OWNER + at, if_less(distance, nearest, HALF * t + index, load(planes, OWNER + at)))
                store(planes, DISTANCE + at, min(distance, nearest))
                store(planes, TINT + at, below + clip(HALF - distance, ZERO, ONE) * (tint + t * fade - below))


@helper
def develop(canvas: Canvas, taps: Array, layers: Array) -> None:
    """Blur the canvas into the first three `layers` (..., PIXELS). Past the frame's edge, the scene continues."""
    planes, rows, layer = canvas.planes, canvas.rows, ROWS * _ROW
    for row in range(ROWS):
        for column in range(0, WIDTH, LANES):
            cover = signed = positive = spread(0)
            for k in range(TAPS):
                at = min(max(2 * row + k + 1 - TAPS // 2, 0), HEIGHT - 1) * WIDTH + column
                tint = load(planes, TINT + at)
                cover += taps[k] * clip(HALF - load(planes, DISTANCE + at), ZERO, ONE)
                signed, positive = signed + taps[k] * tint, positive + taps[k] * max(tint, ZERO)
            at = row * _ROW + LANES + column
            store(rows, at, cover)
            store(rows, at + layer, positive)
            store(rows, at + 2 * layer, positive - signed)
    for at in range(LANES, LAYERS * layer, _ROW):
        store(rows, at - LANES, rows[at])
        store(rows, at + WIDTH, rows[at + WIDTH - 1])
    for at in range(0, LAYERS * PIXELS, LANES):
        start, value = at // COLUMNS * _ROW + at % COLUMNS * 2 + LANES + 1 - TAPS // 2, spread(0)
        for k in range(TAPS):
            value += taps[k] * load_alternate(rows, start + k)
        store(layers, at, value)


@kernel
def _picture(
    spheres: Array, tints: Array, pairs: Array, taps: Array, grid: Grid, canvas: Canvas, discs: Array, out: Array
) -> None:
    for n in range(len(spheres)):
        for node in range(len(discs)):
            sphere = spheres[n, node]
            flatten(sphere[0], sphere[1], sphere[2], sphere[3], discs[node])
        draw(discs, tints[n], pairs, grid, canvas)
        develop(canvas, taps[n], out[n])


def layers_of(spheres: Array, tints: Array, pairs: Array, lens: Lens, blur: Array) -> Array:
    """Layers (N, LAYERS, ROWS, COLUMNS) of N scenes of spheres (N, nodes, 4) [mm] with tints (N, nodes)."""
    out = np.empty((len(spheres), LAYERS, ROWS, COLUMNS), np.float32)
    spheres, tints = (np.ascontiguousarray(array, np.float32) for array in (spheres, tints))
    discs = np.empty(spheres.shape[1:], np.float32)
    _picture(spheres, tints, pairs, taps_for(blur), grid_of(lens), Canvas.empty(), discs, out)
    return out
