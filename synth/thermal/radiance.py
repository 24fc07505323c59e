"""The radiance that reaches each pixel from solids that hide each other.

Rays are cast at 2×2 samples a pixel, in tiles that a solid mostly misses as a whole. A capsule's outline is soft over
the width of a sample, so that a finger counts by its width however thin it is.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.geometry.lens import Lens
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.synth.thermal.solids import FIRST, GRAZING, HAND, SECOND, SURFACE, TEXTURE, WAVE, Solids
from rbfhand.thermal.filters import blur

BLURS = np.linspace(0.45, 1.0, 23)  # the Gaussians' σ that can be chosen [pixels]
_KELVIN, _UNIT = 273.15, 300.0  # radiance is 1 at _UNIT kelvins
_NEAR = 8.0  # nothing closer is drawn [mm]
_TILE = 4, 8  # rows and columns of samples
_SAMPLES = _TILE[0] * _TILE[1]
# Where a tile's planes begin. Fixed offsets let the compiler see that they do not overlap.
_X, _Y, _Z, _RANGE, _RADIANCE, _COVER, _OTHER_COVER, _END = range(0, 8 * _SAMPLES, _SAMPLES)


class _Optics(NamedTuple):
    tiles: Array  # (tiles, _END) with their rays, and nothing drawn
    cones: Array  # (4, tiles) each tile's middle ray, and the tangent of the angle that holds all its rays
    places: Array  # (tiles, samples, 2) each sample's row and column
    down: Array  # (BLURS, H, 2 H) and
    across: Array  # (BLURS, 2 W, W): the matrices that blur samples into pixels
    pitch: float  # between samples [rad]


class _Sorted(NamedTuple):
    """Single solids. Those of scene n are `order[starts[n] : starts[n + 1]]`."""

    shapes: Array
    surfaces: Array
    order: Array
    starts: Array


def radiance_of(celsius: Array) -> Array:
    return np.square(np.square((celsius + _KELVIN) / _UNIT))


def celsius_of(radiance: Array) -> Array:
    return np.sqrt(np.sqrt(radiance)) * _UNIT - _KELVIN


def render(
    backdrops: Array, boxes: list[Solids], capsules: list[Solids], instants: int, lens: Lens, blurs: Array
) -> tuple[Array, Array]:
    """N scenes before `backdrops` (N, H, W) [°C], each with the blur of an index (N,) into BLURS.

    Returns the radiance (N, instants, H, W), and the share (N, instants, 2, H, W) of each pixel that sees each hand,
    which is not blurred.
    """
    n, optics, (rows, columns) = len(backdrops), _optics(lens), lens.shape
    radiance, cover = zeros(n, instants, rows, columns), zeros(n, instants, 2, rows, columns)
    still = [group._replace(shapes=group.shapes[:, None]) for group in boxes]
    scratch = zeros(2, *optics.tiles.shape), zeros(2 * rows, 2 * columns), zeros(rows, 2 * columns)
    _render(
        radiance_of(backdrops).astype(np.float32),
        _sorted(still, n, 1, 15),
        _sorted(capsules, n, instants, 8),
        blurs.astype(np.int64),
        optics,
        (*scratch, zeros(len(optics.tiles))),
        radiance,
        cover,
    )
    return radiance, cover


@lru_cache(4)
def _optics(lens: Lens) -> _Optics:
    (rows, columns), (tall, wide) = lens.shape, _TILE
    places = np.indices((2 * rows, 2 * columns)).reshape(2, 2 * rows // tall, tall, -1, wide)
    places = places.transpose(1, 3, 2, 4, 0).reshape(-1, _SAMPLES, 2)
    rays, tiles = lens.rays(places[..., ::-1] / 2 - 0.25), zeros(len(places), _END)
    tiles[:, :_RANGE] = rays.swapaxes(1, 2).reshape(-1, _RANGE)
    middles = rays.mean(1) / np.linalg.norm(rays.mean(1), axis=1, keepdims=True)
    angles = np.arccos((rays @ middles[..., None]).min((1, 2))) + lens.pitch / 2
    matrices = []
    for size in lens.shape:  # past the frame's edge, the scene continues
        sources = np.arange(-8, 2 * size + 8)
        weights = np.exp(-0.5 * np.square((np.arange(size)[:, None] + 0.25 - sources / 2) / BLURS[:, None, None]))
        weights *= weights > 1e-6
        matrices.append(weights / weights.sum(-1, keepdims=True) @ np.eye(2 * size)[sources.clip(0, 2 * size - 1)])
    tables = np.c_[middles, np.tan(angles)].T, matrices[0], matrices[1].swapaxes(1, 2)
    cones, down, across = (np.ascontiguousarray(table, np.float32) for table in tables)
    return _Optics(tiles, cones, np.ascontiguousarray(places, np.uint32), down, across, f32(lens.pitch / 2))


def _sorted(groups: list[Solids], count: int, instants: int, size: int) -> _Sorted:
    """Shapes become rows (solids, instants, size), whose fourth number is 0 in those that are left out."""
    shapes, surfaces, scenes = [zeros(0, instants, size)], [zeros(0, SURFACE)], [np.zeros(0, np.int64)]
    for group in groups:
        rows = group.shapes.reshape(*group.shapes.shape[:3], size)
        which, solid = np.nonzero(rows[:, 0, :, 3] > 0)
        shapes.append(np.broadcast_to(rows[which, :, solid], (len(which), instants, size)))
        surfaces.append(group.surfaces[which, solid])
        scenes.append(group.scenes[which])
    order = np.argsort(owners := np.concatenate(scenes), kind="stable")
    starts = np.searchsorted(owners[order], np.arange(count + 1))
    return _Sorted(
        np.ascontiguousarray(np.concatenate(shapes, dtype=np.float32)), np.concatenate(surfaces), order, starts
    )


@kernel
def _render(
    backdrops: Array,
    boxes: _Sorted,
    capsules: _Sorted,
    blurs: Array,
    optics: _Optics,
    scratch: tuple[Array, ...],
    radiance: Array,
    cover: Array,
) -> None:
    canvases, samples, halved, gaps = scratch
    still, canvas, places = canvases[0], canvases[1], optics.places
    _copy(optics.tiles, still, _X)
    _copy(optics.tiles, canvas, _X)
    for n in range(len(backdrops)):
        for tile in range(len(still)):
            for i in range(_SAMPLES):
                still[tile, _RANGE + i] = f32(1e9)
                still[tile, _RADIANCE + i] = backdrops[n, places[tile, i, 0] >> 1, places[tile, i, 1] >> 1]
        for index in boxes.order[boxes.starts[n] : boxes.starts[n + 1]]:
            _draw_box(boxes.shapes[index, 0], boxes.surfaces[index], optics.cones, still)
        order = capsules.order[capsules.starts[n] : capsules.starts[n + 1]]
        for instant in range(radiance.shape[1]):
            _copy(still, canvas, _RANGE)
            _sort_far_first(capsules.shapes[:, instant], order)
            for index in order:
                _draw_capsule(capsules.shapes[index, instant], capsules.surfaces[index], optics, gaps, canvas)
            _gather(canvas, places, samples, cover[n, instant])
            blur(samples, (optics.down[blurs[n]], optics.across[blurs[n]]), halved, radiance[n, instant])


@helper
def _copy(source: Array, target: Array, first: int) -> None:
    for tile in range(len(source)):
        for i in range(first, _END):
            target[tile, np.uint64(i)] = source[tile, np.uint64(i)]


@helper
def _gather(canvas: Array, places: Array, samples: Array, cover: Array) -> None:
    for tile in range(len(canvas)):
        covered = ZERO
        for i in range(_SAMPLES):
            covered += canvas[tile, _COVER + i] + canvas[tile, _OTHER_COVER + i]
        for i in range(_SAMPLES):
            samples[places[tile, i, 0], places[tile, i, 1]] = canvas[tile, _RADIANCE + i]
        for hand in range(2 if covered > 0 else 0):
            for i in range(_SAMPLES):
                cover[hand, places[tile, i, 0] >> 1, places[tile, i, 1] >> 1] += canvas[
                    tile, _COVER + hand * _SAMPLES + i
                ] / f32(4)


@helper
def _remoteness(capsule: Array) -> float:
    x, y, z = capsule[0] + capsule[4], capsule[1] + capsule[5], capsule[2] + capsule[6]
    return x * x + y * y + z * z


@helper
def _sort_far_first(capsules: Array, order: Array) -> None:
    """A soft outline blends with what has been drawn before it."""
    for i in range(1, len(order)):
        index, own, j = order[i], _remoteness(capsules[order[i]]), i
        while j and _remoteness(capsules[order[j - 1]]) < own:
            order[j], j = order[j - 1], j - 1
        order[j] = index


@helper
def _unit(value: float) -> float:
    return (value if value < ONE else ONE) if value > ZERO else ZERO


@helper
def _wave(phase: float) -> float:
    """Much like a cosine of period 1."""
    slope = abs(phase - np.floor(phase) - HALF) * f32(4) - ONE
    return slope * (f32(1.5) - HALF * slope * slope)


@helper
def _emitted(celsius: float, texture: tuple[float, ...], x: float, y: float, z: float) -> float:
    """The radiance of a point at (x, y, z) from its solid's origin."""
    height, a, b, c = texture
    first, second = _wave(a * (x + f32(977)) + b * y + c * z), _wave(c * x + a * y - b * (z + f32(1361)))
    third = _wave(f32(1.7) * (b * x - c * (y + f32(733)) + a * z))
    kelvins = (celsius + height * (first * second + HALF * third) + f32(_KELVIN)) * f32(1 / _UNIT)
    return (kelvins * kelvins) * (kelvins * kelvins)


@helper
def _draw_box(box: Array, surface: Array, cones: Array, canvas: Array) -> None:
    x, y, z, wide, tall, deep, ax, ay, az, bx, by, bz, cx, cy, cz = box
    texture = surface[TEXTURE], surface[WAVE], surface[WAVE + 1], surface[WAVE + 2]
    corner, remoteness = wide * wide + tall * tall + deep * deep, x * x + y * y + z * z
    middle, fade = surface[FIRST], (surface[SECOND] - surface[FIRST]) / corner
    for tile in range(len(canvas)):
        along = cones[0, tile] * x + cones[1, tile] * y + cones[2, tile] * z
        if np.sqrt(max(remoteness - along * along, ZERO)) > np.sqrt(corner) + cones[3, tile] * np.sqrt(remoteness):
            continue
        own = canvas[tile]
        for i in range(_SAMPLES):
            rx, ry, rz = own[_X + i], own[_Y + i], own[_Z + i]
            a, b = _slab(ax * rx + ay * ry + az * rz, ax * x + ay * y + az * z, wide)
            c, d = _slab(bx * rx + by * ry + bz * rz, bx * x + by * y + bz * z, tall)
            e, f = _slab(cx * rx + cy * ry + cz * rz, cx * x + cy * y + cz * z, deep)
            enters = max(a, c, e)
            hit = f32((enters < min(b, d, f)) & (enters > f32(_NEAR)) & (enters < own[_RANGE + i]))
            px, py, pz = hit * (enters * rx - x), hit * (enters * ry - y), hit * (enters * rz - z)
            emitted = _emitted(middle + fade * (px * px + py * py + pz * pz), texture, px, py, pz)
            own[_RADIANCE + i] += hit * (emitted - own[_RADIANCE + i])
            own[_RANGE + i] = min(own[_RANGE + i], enters if hit > 0 else f32(1e9))


@helper
def _slab(climb: float, middle: float, half: float) -> tuple[float, float]:
    """The ranges at which a ray enters and leaves the space between two faces."""
    inverse = ONE / (climb if abs(climb) > f32(1e-6) else f32(1e-6))
    return middle * inverse - half * abs(inverse), middle * inverse + half * abs(inverse)


@helper
def _passing(capsule: tuple[float, ...], rx: float, ry: float, rz: float) -> tuple[float, float, float, float]:
    """How far from a capsule's axis a ray passes, and the radius there; the t and the range at which it enters.

    A capsule is a sphere swept by t from 0 to 1, in which the ray's squared half-chord is c + 2bt - at².
    """
    x, y, z, radius, dx, dy, dz, dr = capsule
    side = max(dx * dx + dy * dy + dz * dz - dr * dr, f32(1e-3))
    start, climb = rx * x + ry * y + rz * z, rx * dx + ry * dy + rz * dz
    px, py, pz = x - start * rx, y - start * ry, z - start * rz
    a, b = side - climb * climb, radius * dr - (px * dx + py * dy + pz * dz)
    c, inverse = radius * radius - (px * px + py * py + pz * pz), ONE / max(a, f32(1e-3))
    t = _unit(b * inverse)
    widest = radius + t * dr
    passes = np.sqrt(max(widest * widest - c - t * (b + b - a * t), ZERO))
    t = _unit((b - climb * np.sqrt(max(b * b + a * c, ZERO) / side)) * inverse)
    return passes, widest, t, start + t * climb - np.sqrt(max(c + t * (b + b - a * t), ZERO))


@helper
def _draw_capsule(ends: Array, surface: Array, optics: _Optics, gaps: Array, canvas: Array) -> None:
    x, y, z, radius, x1, y1, z1, radius1 = ends
    capsule, cones, pitch = (x, y, z, radius, x1 - x, y1 - y, z1 - z, radius1 - radius), optics.cones, optics.pitch
    farthest = np.sqrt(max(x * x + y * y + z * z, x1 * x1 + y1 * y1 + z1 * z1))
    for tile in range(len(gaps)):
        passes, widest, _, _ = _passing(capsule, cones[0, tile], cones[1, tile], cones[2, tile])
        gaps[tile] = passes - widest - cones[3, tile] * farthest
    texture = surface[TEXTURE], surface[WAVE], surface[WAVE + 1], surface[WAVE + 2]
    first, fade, grazing = surface[FIRST], surface[SECOND] - surface[FIRST], surface[GRAZING]
    one, other = f32(surface[HAND] == 0), f32(surface[HAND] == 1)
    for tile in range(len(gaps)):
        if gaps[tile] > 0:
            continue
        own = canvas[tile]
        for i in range(_SAMPLES):
            rx, ry, rz = own[_X + i], own[_Y + i], own[_Z + i]
            passes, widest, t, reach = _passing(capsule, rx, ry, rz)
            sharpness, outward = ONE / (max(reach, ONE) * pitch), _unit(passes / widest)
            share = _unit(HALF + (widest - passes) * sharpness) - _unit(HALF - (widest + passes) * sharpness)
            share *= f32((reach > f32(_NEAR)) & (reach < own[_RANGE + i]))
            celsius = first + t * fade - grazing * (outward * outward) * (outward * outward)
            emitted = _emitted(celsius, texture, reach * rx - x, reach * ry - y, reach * rz - z)
            own[_RADIANCE + i] += share * (emitted - own[_RADIANCE + i])
            own[_COVER + i] += share * (one - own[_COVER + i])
            own[_OTHER_COVER + i] += share * (other - own[_OTHER_COVER + i])
            own[_RANGE + i] = min(own[_RANGE + i], reach if share > HALF else f32(1e9))
