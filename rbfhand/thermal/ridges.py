"""Counting the digits that stand apart in an image: warm ridges that run outwards from the palm."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand.anatomy import CENTRE
from rbfhand.hand.state import to_camera
from rbfhand.kernels.jit import HALF, ZERO, f32, fixed_kernel, helper
from rbfhand.kernels.simd import LANES, Lanes, clip, largest, load, spread, store
from rbfhand.thermal.evidence import NOISE, PIXEL, ROOM, SKIN
from rbfhand.thermal.patch import look_up
from rbfhand.thermal.settings import RidgeSettings

# A fan of points in a query's plane, about a pivot in the palm [rad, mm].
_ANGLES, _RADII = np.radians(np.linspace(-100, 100, 4 * LANES)), np.arange(45, 175, 5, dtype=np.float32)
_SIN, _COS = np.sin(_ANGLES).astype(np.float32), np.cos(_ANGLES).astype(np.float32)
_SPACING, _WIDTH = float(_ANGLES[1] - _ANGLES[0]), len(_ANGLES) + 2


def count_ridges(image: Array, lens: Lens, query: Array, levels: Array, settings: RidgeSettings) -> int:
    """From 0 to 5, around a query that has met a hand whose evidence has these `levels`."""
    return _count(image, lens.optics, query, levels, settings, np.zeros((2, len(_RADII) + 1, _WIDTH), np.float32))


@helper
def _seen(image: Array, optics: Array, query: Array, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    x, y, z = to_camera(query, x + CENTRE[0], y, CENTRE[2])
    return look_up(image, optics, x, y, z)


@fixed_kernel
def _count(image: Array, optics: Array, query: Array, levels: Array, settings: RidgeSettings, work: Array) -> int:
    """Find the outward path with the most ridge on it, erase it, and repeat."""
    ridge, sums = work[0], work[1]
    flank, faintest = max(f32(settings.flank), f32(settings.least_flank) * levels[PIXEL]), f32(settings.faintest)
    contrast = max(levels[SKIN] - levels[ROOM], f32(2))
    for ring in range(len(_RADII)):
        for at in range(0, len(_ANGLES), LANES):
            sin, cos, radius, flanks = load(_SIN, at), load(_COS, at), _RADII[ring], spread(-np.inf)
            value, outside = _seen(image, optics, query, radius * sin, radius * cos + settings.pivot)
            for aside in (flank, -flank):
                x, y = radius * sin + aside * cos, radius * cos - aside * sin + settings.pivot
                flanks = max(flanks, _seen(image, optics, query, x, y)[0])
            height = (value - flanks - HALF * levels[NOISE]) / contrast - 10 * outside
            store(ridge, ring * _WIDTH + 1 + at, clip(height, -0.05, settings.tallest) - faintest)
    for count in range(5):
        most, end = f32(settings.weakest), -1
        for ring in range(len(_RADII)):
            for at in range(ring * _WIDTH + 1, (ring + 1) * _WIDTH - 1, LANES):
                aside = max(load(sums, at - 1), load(sums, at + 1)) - faintest
                path = max(max(load(sums, at), aside), ZERO) + load(ridge, at)
                store(sums, at + _WIDTH, path)
                if largest(path) > most:
                    most, end = largest(path), ring
        if end < 0:
            return count
        column = 0
        for at in range(_WIDTH):
            column = at if sums[end + 1, at] == most else column
        for ring in range(len(_RADII) - 1, -1, -1):
            reach = int((flank + 2) / (_RADII[ring] * _SPACING) + HALF)
            for at in range(max(column - reach, 0), min(column + reach + 1, _WIDTH)):
                ridge[ring, at] = -0.1
            if ring == end and sums[ring + 1, column] > 0:
                end, best = end - 1, column
                for at in (max(column - 1, 1), min(column + 1, _WIDTH - 2)):
                    best = at if sums[ring, at] - faintest > sums[ring, best] else best
                column = best
    return 5
