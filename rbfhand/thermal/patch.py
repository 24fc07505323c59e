"""Patches: the image around a query, as if the sensor looked straight at it, upright and at one distance."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.foveation import foveated
from rbfhand.hand.state import AXES, centre_of, scale_of, side_of
from rbfhand.kernels.jit import ONE, f32, helper, kernel
from rbfhand.kernels.simd import LANES, Lanes, clip, floor, gather_pairs, largest, load, magnitude, root, spread, store
from rbfhand.thermal.planes import DETAIL, LEAST_CONTRAST, USUAL_PIXEL, Planes, squashed

SIDE, CHANNELS = 2 * LANES, 4
_OFFSETS = foveated(SIDE, 7.5)  # [mm]
_MIDDLE = np.where(np.abs(_OFFSETS) < 40, 0, -np.inf).astype(np.float32)  # where the skin's temperature is read
_NEAR_SKIN = 2.5  # [K] within which the second channel tells a hand from a face


def patches_of(planes: Planes, which: Array, queries: Array) -> Array:
    """(N, CHANNELS, SIDE, SIDE) at queries (N, STATE), each in the image that `which` (N,) names.

    The channels are the warmth from the room's (0) to the skin's (1); that near the skin's, enlarged; the detail; and
    how large a pixel is there, or -1 outside the frame.
    """
    out, lens = np.empty((len(queries), CHANNELS, SIDE, SIDE), np.float32), planes.lens
    _sample(planes.warmth, planes.channels, which, lens.optics, f32(lens.pitch / USUAL_PIXEL), queries, out)
    return out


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


@kernel
def _sample(
    warmth: Array, channels: Array, which: Array, optics: Array, pitch: float, queries: Array, out: Array
) -> None:
    for n in range(len(queries)):
        ((x, y, z), across, up), patch, warmest = _plane(queries[n]), out[n], spread(-np.inf)
        coarseness = f32(0.9) + f32(0.6) * np.log(np.sqrt(x * x + y * y + z * z) * pitch)
        for row in range(SIDE):
            for column in range(0, SIDE, LANES):
                a, b, at = load(_OFFSETS, column), _OFFSETS[row], row * SIDE + column
                p, q = a * across[0] + (x + b * up[0]), a * across[1] + (y + b * up[1])
                r = a * across[2] + (z + b * up[2])
                value, outside = look_up(warmth[which[n]], optics, p, q, r)
                warmest = max(warmest, value + load(_MIDDLE, column) + _MIDDLE[row])
                store(patch[0], at, value)
                store(patch[2], at, look_up(channels[which[n], DETAIL], optics, p, q, r)[0] * (1 - outside))
                store(patch[3], at, coarseness - outside * (coarseness + ONE))
        skin = largest(warmest)
        for at in range(0, SIDE * SIDE, LANES):
            value = load(patch[0], at)
            store(patch[0], at, clip(value / max(skin, f32(LEAST_CONTRAST)), -0.5, 1.9))
            store(patch[1], at, squashed(value - skin + 1, _NEAR_SKIN))
