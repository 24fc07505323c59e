"""Patches: the image around a hypothesis, as if the sensor looked straight at it, upright and at one distance."""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand.state import AXES, centre_of, scale_of, side_of, sight_of
from rbfhand.kernels.jit import HALF, ONE, f32, helper, kernel
from rbfhand.kernels.simd import (
    LANES,
    Lanes,
    clip,
    floor,
    gather_pairs,
    largest,
    load,
    load_alternate,
    magnitude,
    root,
    spread,
    store,
    total,
)

SIDE, _CELL, _DIRECTIONS = LANES, 14.0, 8  # samples a side, the distance between them [mm], kinds of edge
_POOLED = SIDE // 2
# The features: for each pooled row, its edges by direction, its warmth, and how much of it is outside the frame;
# then the warmth of a patch `_WIDER` times as wide; then single numbers.
CONTEXT = _POOLED**2 * (_DIRECTIONS + 2)
LOG_DISTANCE, LOG_PIXEL, SKIN, CONTRAST, SIGHT = range(CONTEXT + _POOLED**2, CONTEXT + _POOLED**2 + 5)
FEATURES, _WIDER = SIGHT + 3, 2.6
_LEAST_CONTRAST = 2.0  # [K]
_OFFSETS = (np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2) * _CELL
_MIDDLE = np.where(np.abs(_OFFSETS) < 45, 0, -np.inf).astype(np.float32)  # where the skin's temperature is read
_INNER = np.array([0, *[1] * (SIDE - 2), 0], np.float32)
_COS, _SIN = (f(np.arange(_DIRECTIONS, dtype=np.float32) * 2 * np.pi / _DIRECTIONS) for f in (np.cos, np.sin))


@helper
def _plane(state: Array) -> tuple[tuple[float, float, float], ...]:
    """The hand's middle; and, square to the line of sight, the directions to its thumb's side and to its fingers."""
    x, y, z = centre_of(state)
    a, b, c = state[AXES + 1], state[AXES + 4], state[AXES + 7]
    along = (a * x + b * y + c * z) / (x * x + y * y + z * z)
    a, b, c = a - along * x, b - along * y, c - along * z
    up = scale_of(state) / np.sqrt(a * a + b * b + c * c + f32(1e-12))
    side = side_of(state) * up / np.sqrt(x * x + y * y + z * z)
    return (x, y, z), ((b * z - c * y) * side, (c * x - a * z) * side, (a * y - b * x) * side), (a * up, b * up, c * up)


@helper
def look_up(image: Array, optics: Array, x: Lanes, y: Lanes, z: Lanes) -> tuple[Lanes, Lanes]:
    """The image where points [mm] land, and 1 for those past the frame, whose edge continues."""
    zoom = (ONE + optics[4]) / max(z + optics[4] * root(x * x + y * y + z * z), 1)
    x, y = x * zoom * optics[0] + optics[2], y * zoom * optics[1] + optics[3]
    rows, columns = image.shape
    u, v = clip(x, 0, columns - 1.001), clip(y, 0, rows - 1.001)
    at, outside = floor(v) * columns + floor(u), min(max(magnitude(x - u), magnitude(y - v)), 1)
    u, v = u - floor(u), v - floor(v)
    (first, second), (third, fourth) = gather_pairs(image, at), gather_pairs(image, at + columns)
    first, third = first + u * (second - first), third + u * (fourth - third)
    return first + v * (third - first), outside


@helper
def _sample(image: Array, optics: Array, state: Array, width: float, patch: Array, outside: Array) -> None:
    (x, y, z), across, up = _plane(state)
    for row in range(SIDE):
        a, b = load(_OFFSETS, 0) * width, _OFFSETS[row] * width
        p, q, r = a * across[0] + (x + b * up[0]), a * across[1] + (y + b * up[1]), a * across[2] + (z + b * up[2])
        value, beyond = look_up(image, optics, p, q, r)
        store(patch, row * SIDE, value)
        store(outside, row * SIDE, beyond)


@helper
def _describe(work: Array, planes: Array, out: Array) -> tuple[float, float]:
    """Scale the patch from the room's temperature (0) to the skin's (1); then pool it and its edges, by direction."""
    patch, outside = work[1], work[2]  # edges are read one sample past each end of the patch
    mean, coldest, warmest, below = spread(0), spread(-np.inf), spread(-np.inf), spread(0)
    for row in range(SIDE):
        value = load(patch, row * SIDE)
        mean, coldest = mean + value, max(coldest, 0 - value)
        warmest = max(warmest, value + load(_MIDDLE, 0) + _MIDDLE[row])
    middle = total(mean) / f32(SIDE * SIDE)
    for row in range(SIDE):
        below += min(load(patch, row * SIDE), middle)
    room = HALF * (total(below) / f32(SIDE * SIDE) - largest(coldest))
    inverse = ONE / max(largest(warmest) - room, f32(_LEAST_CONTRAST))
    for row in range(SIDE):
        store(patch, row * SIDE, clip((load(patch, row * SIDE) - room) * inverse, 0, 1.3))
    for at in range(0, 2 * CONTEXT, LANES):
        store(planes, at, 0)
    for row in range(SIDE):
        value, to = load(patch, row * SIDE), row // 2 * 2 * CONTEXT // _POOLED
        across = (load(work, (SIDE + row) * SIDE + 1) - load(work, (SIDE + row) * SIDE - 1)) * load(_INNER, 0)
        along = load(patch, min(row + 1, SIDE - 1) * SIDE) - load(patch, max(row - 1, 0) * SIDE)
        slope = root(across * across + along * along)
        gain = 1.25 / root(slope + 0.1)
        for k in range(_DIRECTIONS):
            edge = max(across * _COS[k] + along * _SIN[k] - 0.6 * slope, 0) * gain
            store(planes, to + k * LANES, load(planes, to + k * LANES) + edge)
        to += _DIRECTIONS * LANES
        store(planes, to, load(planes, to) + 0.5 * value)
        store(planes, to + LANES, load(planes, to + LANES) + 0.15 * load(outside, row * SIDE))
    _pool(planes, CONTEXT, out)
    out[SKIN], out[CONTRAST] = min(max((largest(warmest) - f32(32)) / f32(6), -ONE), f32(2)), np.sqrt(inverse * f32(2))
    return room, inverse


@helper
def _pool(planes: Array, count: int, out: Array) -> None:
    for at in range(0, count, LANES):
        even, odd = load_alternate(planes, 2 * at)
        store(out, at, even + odd)


@kernel
def _features(
    images: Array, which: Array, optics: Array, states: Array, context: bool, work: Array, planes: Array, out: Array
) -> None:
    patch, outside = work[1], work[2]
    for n in range(len(states)):
        image, state, features = images[which[n]], states[n], out[n]
        _sample(image, optics, state, ONE, patch, outside)
        room, inverse = _describe(work, planes, features)
        if context:
            _sample(image, optics, state, f32(_WIDER), patch, outside)
            for row in range(_POOLED):
                pair = (load(patch, 2 * row * SIDE) + load(patch, (2 * row + 1) * SIDE) - 2 * room) * inverse
                store(planes, row * SIDE, 0.5 * clip(pair, 0, 2.6))
            _pool(planes, _POOLED**2, features[CONTEXT:])
        x, y, z = centre_of(state)
        features[LOG_DISTANCE] = np.log(np.sqrt(x * x + y * y + z * z) / (f32(300) * scale_of(state)))
        features[LOG_PIXEL] = features[LOG_DISTANCE] + np.log(f32(30) / optics[0])
        features[SIGHT], features[SIGHT + 1], features[SIGHT + 2] = sight_of(state)


def features_of(images: Array, which: Array, lens: Lens, states: Array, context: bool = False) -> Array:
    """Raw features (N, FEATURES) of states (N, STATE), each in the image that `which` (N,) names."""
    out, work = np.zeros((len(states), FEATURES), np.float32), np.zeros((3, SIDE, SIDE), np.float32)
    _features(images, which, lens.optics, states, context, work, np.empty(2 * CONTEXT, np.float32), out)
    return out


class ThermalView(NamedTuple):
    """One image (1, H, W), as the networks see it. States are in the camera frame."""

    image: Array
    lens: Lens

    def wide_features(self, states: Array) -> Array:
        return features_of(self.image, np.zeros(len(states), np.int64), self.lens, states, context=True)

    def close_features(self, states: Array) -> Array:
        return features_of(self.image, np.zeros(len(states), np.int64), self.lens, states)
