"""Drawing capsules as a thermal array sees them. The simulator and the fit both draw with this.

Capsules are drawn in the stereographic plane, where a sphere is a disc whichever way it lies, on a canvas of 2×2
samples a pixel. Each node has a tint, which says how much its temperature differs. The result is three blurred
layers: how much of each pixel is covered, and its shares of positive and of negative tint.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.geometry.lens import Lens
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES, Lanes, clip, if_less, load, load_alternate, magnitude, root, spread, store

DISTANCE, OWNER, TINT = range(3)  # the canvas's planes
COVER, POSITIVE, NEGATIVE, LAYERS = range(4)
TAPS = 10  # samples that reach one pixel, along each axis
_BINS, _REACH = 512, 1.6  # of the tables that turn plane coordinates into samples


class Grid(NamedTuple):
    """Where a lens puts the canvas's samples in the plane."""

    places: Array  # (2, height, width), in samples
    bounds: Array  # (2, 2, _BINS): by axis, the first sample at or past a coordinate, and one more than the last before
    pitch: float  # between samples


class Canvas(NamedTuple):
    """Scratch memory. A sample's owner is the nearest capsule's index, plus half of the way along it."""

    planes: Array  # (3, height, width) the signed distance to the outline [samples], the owner, the tint
    order: Array
    rows: Array  # (LAYERS, height / 2, width + 2 LANES) the planes, blurred downwards

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> Canvas:
        rows, columns = shape
        return cls(
            zeros(3, 2 * rows, 2 * columns), np.zeros(64, np.int64), zeros(LAYERS, rows, 2 * columns + 2 * LANES)
        )


@lru_cache(8)
def grid_of(lens: Lens) -> Grid:
    places = zeros(2, 2 * lens.shape[0], 2 * lens.shape[1])
    rays = lens.rays(np.moveaxis(np.indices(places.shape[1:])[::-1], 0, -1) / 2 - 0.25)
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
    _, height, width = grid.places.shape
    row, column = height // 2, width // 2
    for _ in range(2):
        column = 0
        while column < width and grid.places[0, min(row, height - 1), column] < x:
            column += 1
        row = 0
        while row < height and grid.places[1, row, min(column, width - 1)] < y:
            row += 1
    return row // 2 * (width // 2) + column // 2 if 0 < row < height and 0 < column < width else -1


@helper
def draw(discs: Array, tints: Array, pairs: Array, grid: Grid, canvas: Canvas) -> None:
    """Draw the capsules between `pairs` (C, 2) of discs (nodes, 4), far ones first. Radius 0 leaves one out."""
    distances, owners, tinted = canvas.planes[DISTANCE], canvas.planes[OWNER], canvas.planes[TINT]
    order, sharpness, width = canvas.order, ONE / grid.pitch, distances.shape[1]
    for at in range(0, distances.size, LANES):
        store(distances, at, 9)
        store(tinted, at, 0)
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
            for at in range(top * width + column, bottom * width, width):
                x, y = load(grid.places[0], at) - ax, load(grid.places[1], at) - ay
                t = clip(x * ex + y * ey + lean * magnitude(x * ey - y * ex), ZERO, ONE)
                x, y = x - t * dx, y - t * dy
                distance = (root(x * x + y * y) - radius - t * growth) * sharpness
                nearest, below = load(distances, at), load(tinted, at)
                store(owners, at, if_less(distance, nearest, HALF * t + index, load(owners, at)))
                store(distances, at, min(distance, nearest))
                store(tinted, at, below + clip(HALF - distance, ZERO, ONE) * (tint + t * fade - below))


@helper
def _feed(sums: tuple[Lanes, ...], taps: Array, first: Lanes, second: Lanes) -> tuple[Lanes, ...]:
    """Add two rows of samples to the five rows of pixels that they reach, the lowest first."""
    return (
        taps[0] * first + taps[1] * second,
        sums[0] + taps[2] * first + taps[3] * second,
        sums[1] + taps[4] * first + taps[5] * second,
        sums[2] + taps[6] * first + taps[7] * second,
        sums[3] + taps[8] * first + taps[9] * second,
    )


@helper
def downsample(canvas: Canvas, taps: Array, layers: Array) -> None:
    """Blur the canvas into the first three `layers` (..., pixels). Past the frame's edge, the scene continues."""
    distances, tinted, rows = canvas.planes[DISTANCE], canvas.planes[TINT], canvas.rows
    height, width = distances.shape
    for column in range(0, width, LANES):
        cover = signed = positive = spread(0), spread(0), spread(0), spread(0), spread(0)
        for row in range(-4, height // 2):  # each turn finishes one row of pixels, and begins the fourth below it
            at, below = min(max(2 * row + 4, 0), height - 1), min(max(2 * row + 5, 0), height - 1)
            at, below = at * width + column, below * width + column
            first, second = HALF - load(distances, at), HALF - load(distances, below)
            cover = _feed(cover, taps, clip(first, ZERO, ONE), clip(second, ZERO, ONE))
            first, second = load(tinted, at), load(tinted, below)
            signed, positive = (
                _feed(signed, taps, first, second),
                _feed(positive, taps, max(first, ZERO), max(second, ZERO)),
            )
            if row >= 0:
                store(rows[COVER, row], LANES + column, cover[4])
                store(rows[POSITIVE, row], LANES + column, positive[4])
                store(rows[NEGATIVE, row], LANES + column, positive[4] - signed[4])
    for layer in range(LAYERS):
        for row in range(height // 2):
            line = rows[layer, row]
            store(line, 0, line[LANES])
            store(line, LANES + width, line[np.uint64(LANES + width - 1)])
    at = 0
    for layer in range(LAYERS):
        for row in range(height // 2):
            for start in range(LANES + 1 - TAPS // 2, width, 2 * LANES):
                value = spread(0)
                for k in range(0, TAPS, 2):
                    even, odd = load_alternate(rows[layer, row], start + k)
                    value = value + taps[k] * even + taps[k + 1] * odd
                store(layers, at, value)
                at += LANES


@helper
def picture(
    spheres: Array, tints: Array, pairs: Array, taps: Array, grid: Grid, canvas: Canvas, discs: Array, layers: Array
) -> None:
    """The layers of spheres (nodes, 4) [mm]. `discs` gets them flattened, and may be the same array."""
    for node in range(len(discs)):
        flatten(spheres[node, 0], spheres[node, 1], spheres[node, 2], spheres[node, 3], discs[node])
    draw(discs, tints, pairs, grid, canvas)
    downsample(canvas, taps, layers)


@kernel
def _pictures(
    spheres: Array, tints: Array, pairs: Array, taps: Array, grid: Grid, canvas: Canvas, discs: Array, out: Array
) -> None:
    for n in range(len(spheres)):
        picture(spheres[n], tints[n], pairs, taps[n], grid, canvas, discs, out[n])


def layers_of(spheres: Array, tints: Array, pairs: Array, lens: Lens, blur: Array) -> Array:
    """Layers (N, LAYERS, H, W) of N scenes of spheres (N, nodes, 4) [mm] with tints (N, nodes)."""
    out = np.empty((len(spheres), LAYERS, *lens.shape), np.float32)
    spheres, tints = (np.ascontiguousarray(array, np.float32) for array in (spheres, tints))
    discs = np.empty(spheres.shape[1:], np.float32)
    _pictures(spheres, tints, pairs, taps_for(blur), grid_of(lens), Canvas.empty(lens.shape), discs, out)
    return out
