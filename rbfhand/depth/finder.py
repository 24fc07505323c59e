"""The finder: a perceptron that tells the middles of hands from all else, by depth differences on rings around a spot.

The differences are those of Shotton and others (2011). It runs on an overview of the frame, at spots on no plane.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.resample import OUTSIDE, resample
from rbfhand.depth.settings import FinderSettings
from rbfhand.kernels import perceptron
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, fixed_kernel, helper, kernel
from rbfhand.kernels.simd import LANES, Lanes, argmax, clip, floor, gather_pairs, if_less, load, magnitude, root, store
from rbfhand.search.detection import Frame

_WIDEST = 256  # of the overview [pixels]
_AHEAD = np.eye(3, dtype=np.float32)
_RINGS = (13, 8), (26, 12), (41, 16), (58, 20), (80, 20), (110, 20), (155, 16)  # radius [mm] and probes
PROBES = np.concatenate(
    [radius * np.exp(2j * np.pi * (np.arange(count) + k % 2 / 2) / count) for k, (radius, count) in enumerate(_RINGS)]
).astype(np.complex64)
_OFFSETS = PROBES.view(np.float32).reshape(-1, 2)
_PAIRS = np.array([(np.cos(a), np.sin(a)) for a in np.pi / 4 * np.arange(4)], np.float32)
_AIMING, _ARM = 36, 60.0  # the rings turn to where so many outer probes are about this near in depth [mm], as an arm is
_HALF_WAY = 45.0  # [mm] a difference at which a feature is half way to its bound of 1
_UNREAD = 1.2  # the feature of a probe with no reading; outside the frame it is -1, as if something were in front
_X, _Y, _Z, _ROW, _COLUMN, _SPOT = range(6)  # the rows of `Spots.points`, and how many


class Spots(NamedTuple):
    """Where the finder looks. Arrays have room for a whole number of its batches."""

    number: int
    points: Array  # (_SPOT, room); x, y and z [mm] come first
    overview: Array  # in a border of OUTSIDE
    focal: float

    @classmethod
    def of(cls, frame: Frame, settings: FinderSettings) -> Spots:
        (height, width), camera = frame.pixels.shape, frame.camera
        assert camera
        half = (max(camera.cy, height - camera.cy) / camera.fy, max(camera.cx, width - camera.cx) / camera.fx)
        focal = f32(min(settings.focal, _WIDEST / 2 / max(half)))
        shape = (int(2 * half[0] * focal) + 1, int(2 * half[1] * focal) + 1)
        overview = resample(frame.pixels, frame.unit, camera, _AHEAD, focal, shape)
        framed = np.empty((shape[0] + 3, shape[1] + 2), np.float32)
        points = np.empty((_SPOT, overview.size // 2 + shape[0] + 2 * perceptron.BATCH), np.float32)
        farthest = camera.fx * settings.coarsest
        return cls(_choose(overview, focal, farthest, settings, framed, points), points, framed, focal)

    def features(self) -> Array:
        """(batches, probes, BATCH)."""
        out = np.empty((-(-self.number // perceptron.BATCH), len(PROBES), perceptron.BATCH), np.float32)
        _probe(self.overview, self.focal, self.points, out)
        return out


def find_seeds(frame: Frame, layers: Sequence[Array], settings: FinderSettings) -> Array:
    """(K, 3): points on what may be hands [mm], the likeliest first."""
    spots, seeds = Spots.of(frame, settings), np.empty((settings.most, 3), np.float32)
    odds = perceptron.batch_outputs(layers, spots.features()).ravel()
    return seeds[: _gather(spots.points, spots.number, odds, settings, seeds)]


@helper
def _depths(framed: Array, v: Lanes, u: Lanes) -> Lanes:
    height, width = framed.shape
    return gather_pairs(framed, floor(clip(v + 1.5, 0, height - 2)) * width + floor(clip(u + 1.5, 0, width - 1)))[0]


@helper
def _density(z: float, focal: float, settings: FinderSettings) -> float:
    return min((z / (focal * f32(settings.spacing))) ** 2, HALF)


@helper
def _pad(points: Array, count: int) -> None:
    for row in range(_SPOT):
        for i in range(count, count + perceptron.BATCH):
            points[row, i] = ONE


@fixed_kernel
def _choose(
    overview: Array, focal: float, farthest: float, settings: FinderSettings, framed: Array, points: Array
) -> int:
    """Evenly spaced pixels no farther than so many millimetres that stand out from pairs of points around them."""
    (height, width), stride, tried, count = overview.shape, points.shape[1], 0, 0
    framed[:] = OUTSIDE
    for v in range(height):
        y = (f32(v) - f32(height - 1) * HALF) / focal
        for u in range(width):
            z = framed[v + 1, u + 1] = overview[v, u]
            turn = f32(u) * f32(0.7548777) + f32(v) * f32(0.5698403)  # the most even of all such sequences
            if turn - np.floor(turn) < _density(z, focal, settings) and z > 0 and tried < stride - perceptron.BATCH:
                x = (f32(u) - f32(width - 1) * HALF) / focal
                points[_X, tried], points[_Y, tried], points[_Z, tried] = x * z, y * z, z
                points[_ROW, tried], points[_COLUMN, tried] = v, u
                tried += (x * z) ** 2 + (y * z) ** 2 + z**2 < farthest**2
    _pad(points, tried)
    for at in range(0, tried, LANES):
        z, v, u = load(points, _Z * stride + at), load(points, _ROW * stride + at), load(points, _COLUMN * stride + at)
        radius, least, raised = settings.ring * focal / z, settings.raised * max(z * 1e-3, 1), z - z
        for pair in range(len(_PAIRS)):
            du, dv = _PAIRS[pair, 0] * radius, _PAIRS[pair, 1] * radius
            a, b = _depths(framed, v + dv, u + du), _depths(framed, v - dv, u - du)
            a, b = if_less(0, a, a, 1e5), if_less(0, b, b, 1e5)
            raised += if_less(least, (a + a) * b / (a + b) - z, if_less(min(a, b), z - settings.ring, 0, 1), 0)
        store(points, _COLUMN * stride + at, if_less(raised, settings.pairs, -1, u))
    for i in range(tried):
        for row in range(_SPOT):
            points[row, count] = points[row, i]
        count += points[_COLUMN, i] >= 0
    _pad(points, count)
    return count


@kernel
def _probe(framed: Array, focal: float, points: Array, out: Array) -> None:
    stride = points.shape[1]
    for at in range(0, len(out) * perceptron.BATCH, LANES):
        z, v, u = load(points, _Z * stride + at), load(points, _ROW * stride + at), load(points, _COLUMN * stride + at)
        per_mm, batch, x, y = focal / z, out[at // perceptron.BATCH], z * 1e-9, z - z
        for k in range(len(_OFFSETS) - _AIMING, len(_OFFSETS)):
            depth = _depths(framed, v + _OFFSETS[k, 1] * per_mm, u + _OFFSETS[k, 0] * per_mm)
            near = if_less(0, depth, 1 / ((depth - z) * (depth - z) + _ARM**2), if_less(depth, 0, 0.3 / _ARM**2, 0))
            x, y = x + near * _OFFSETS[k, 0], y + near * _OFFSETS[k, 1]
        length = root(x * x + y * y)
        x, y = x / length * per_mm, y / length * per_mm
        for k in range(len(_OFFSETS)):
            a, b = _OFFSETS[k, 0], _OFFSETS[k, 1]
            depth = _depths(framed, v + a * y + b * x, u + a * x - b * y)
            feature = (depth - z) / (magnitude(depth - z) + _HALF_WAY)
            feature = if_less(depth, 0, -1, if_less(0, depth, feature, _UNREAD))
            store(batch, k * perceptron.BATCH + at % perceptron.BATCH, feature)


@fixed_kernel
def _gather(points: Array, count: int, odds: Array, settings: FinderSettings, seeds: Array) -> int:
    """Each seed is the mean, by their chances, of the spots around the likeliest one that is left."""
    for i in range(count):
        odds[i] -= max(points[_Z, i] - f32(settings.near), ZERO) / f32(settings.fading)
    for seed in range(len(seeds)):
        best = argmax(odds, count)
        if count == 0 or not odds[best] > settings.unlikely:
            return seed
        x, y, z = points[_X, best], points[_Y, best], points[_Z, best]
        a = b = c = mass = ZERO
        for i in range(count):
            squared = (points[_X, i] - x) ** 2 + (points[_Y, i] - y) ** 2 + (points[_Z, i] - z) ** 2
            if squared < f32(settings.reach) ** 2:
                chance = ONE / (ONE + np.exp(min(-odds[i], f32(30))))
                a, b, c = a + chance * points[_X, i], b + chance * points[_Y, i], c + chance * points[_Z, i]
                mass += chance
            if squared < f32(settings.apart) ** 2:
                odds[i] = -np.inf
        seeds[seed, _X], seeds[seed, _Y], seeds[seed, _Z] = a / mass, b / mass, c / mass
    return len(seeds)
