"""The initialiser's descriptor: coarse maps, across the line of sight, of an object's area, depth, edges and ridges.

Before there is a hypothesis to align with, the directions of edges tell a hand's rotation better than occupancy does.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.cloud import WIDE, behind, pixel_of
from rbfhand.hand.state import turn_to_camera, turn_to_hand
from rbfhand.kernels.jit import ONE, ZERO, f32, helper, kernel

_SIDE, _SPACING = 13, 24.0  # nodes along each side of a map, and the distance between them [mm]
_CHANNELS = 8  # area, depth, slope (2), the edge's direction without its sign (2), ridge, groove
FEATURES = _SIDE * _SIDE * _CHANNELS
_SLOPE_X, _SLOPE_Y, _RIDGE, _GROOVE, RELIEF = range(5)


@kernel
def survey(around: Array, points: Array, focal: float, relief: Array) -> None:
    """Fill `relief` (N, RELIEF) with the shape of the surface around the first N points; each is about 1 at most."""
    for i in range(len(relief)):
        z, pixel = points[2, i], pixel_of(points, i, focal)
        x = y = ridge = groove = ZERO
        for dv, du in ((0, 1), (1, 1), (1, 0), (1, -1)):
            way = dv * WIDE + du
            near, far = behind(around, pixel + way, z, f32(20)), behind(around, pixel - way, z, f32(20))
            reach = 2 if dv and du else 3
            step = (near - far) * f32((reach - 1) / 60)
            x, y = x + step * f32(du), y + step * f32(dv)
            a = behind(around, pixel + reach * way, z, f32(15))
            b = behind(around, pixel - reach * way, z, f32(15))
            ridge, groove = max(ridge, min(a, b)), max(groove, -(a + b))
        relief[i, _SLOPE_X], relief[i, _SLOPE_Y] = x, y
        relief[i, _RIDGE], relief[i, _GROOVE] = ridge * f32(1 / 15), groove * f32(1 / 15)


@helper
def _turn(first: Array, second: Array, charted: Array, maps: Array) -> bool:
    """If two states differ by quarter turns and a mirror, make the second's maps from the first's."""
    a, c, _ = turn_to_hand(second, *turn_to_camera(first, ONE, ZERO, ZERO))
    b, d, _ = turn_to_hand(second, *turn_to_camera(first, ZERO, ONE, ZERO))
    if abs(a * c) > 1e-5:
        return False
    a, b, c, d, half = np.rint(a), np.rint(b), np.rint(c), np.rint(d), _SIDE // 2
    for y in range(-half, half + 1):
        for x in range(-half, half + 1):
            old = charted[((y + half) * _SIDE + x + half) * _CHANNELS :]
            new = maps[((int(c) * x + int(d) * y + half) * _SIDE + int(a) * x + int(b) * y + half) * _CHANNELS :]
            new[0], new[1], new[6], new[7] = old[0], old[1], old[6], old[7]
            new[2], new[3] = a * old[2] + b * old[3], c * old[2] + d * old[3]
            new[4], new[5] = (a * a - c * c) * old[4], (a * d + b * c) * old[5]
    return True


@kernel
def chart(points: Array, relief: Array, distance: float, states: Array, out: Array) -> None:
    """For each state, which only rolls and mirrors the view, fill the first FEATURES of a row of `out`."""
    for row in range(len(states)):
        maps, turned = out[row], False
        for earlier in range(row):
            turned = turned or _turn(states[earlier], states[row], out[earlier], maps)
        if turned:
            continue
        for k in range(FEATURES):
            maps[k] = ZERO
        for i in range(len(relief)):
            x, y, _ = turn_to_hand(states[row], points[0, i], points[1, i], ZERO)
            x, y = x * f32(1 / _SPACING) + f32(_SIDE // 2), y * f32(1 / _SPACING) + f32(_SIDE // 2)
            if min(x, y) < 0 or max(x, y) >= _SIDE - 1:
                continue
            p, q, _ = turn_to_hand(states[row], relief[i, _SLOPE_X], relief[i, _SLOPE_Y], ZERO)
            flat = f32(0.82) / np.sqrt(p * p + q * q + f32(1e-9))
            # The factors give the channels about equal shares of the variance.
            values = (
                f32(0.5),
                (points[2, i] - distance) * f32(0.007),
                p * f32(0.82),
                q * f32(0.82),
                (p * p - q * q) * flat,
                (p + p) * q * flat,
                relief[i, _RIDGE] * f32(1.1),
                relief[i, _GROOVE] * f32(0.75),
            )
            ix, iy = int(x), int(y)
            x, y = x - f32(ix), y - f32(iy)
            for dy in range(2):
                first, share = np.uint64(((iy + dy) * _SIDE + ix) * _CHANNELS), y if dy else ONE - y
                for k in range(_CHANNELS):
                    maps[first + np.uint64(k)] += values[k] * (share - share * x)
                    maps[first + np.uint64(k + _CHANNELS)] += values[k] * (share * x)
        for node in range(0, FEATURES, _CHANNELS):
            damping = ONE / np.sqrt(maps[node] + ONE)
            for k in range(_CHANNELS):
                maps[node + k] *= damping
