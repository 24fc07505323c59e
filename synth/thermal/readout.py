"""From radiance to the frames that a driver delivers. Each take has a sensor of its own, with lasting faults."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.synth.thermal.radiance import celsius_of, radiance_of
from rbfhand.synth.thermal.scenery import each, mottle
from rbfhand.thermal.filters import gaussian

_OFFSET, _STRIPES = 15.0, 5.0  # the largest [K]
_BAD_READINGS = np.array([np.nan, -273.15, 742], np.float32)


def read_out(radiance: Array, room: Array, lens: Lens, rng: Generator, noise: float | None, faults: float) -> Array:
    """Frames (N, T, H, W) [°C], in the driver's order, of the radiance (N, T, 2, H, W) while each subpage was read.

    `room` (N, 1, 1) is the air's temperature. See `rooms` for `noise` and `faults`.
    """
    n, places = len(room), np.indices(lens.shape, np.float32)
    chess = (places.sum(0) % 2 == 1) ^ (rng.random((n, 1, 1, 1)) < 0.5)  # the subpage that is read first
    corners = np.square(places.T - np.array([lens.cy, lens.cx], np.float32)).sum(-1).T
    corners /= corners.max()
    excess = _glaring(np.where(chess, radiance[:, :, 0], radiance[:, :, 1]), room, lens, rng) - room[:, None]
    down, across = gaussian(0.8, lens.shape)
    crisp = each(rng, n, -1.5, 0.7).clip(0)  # some lenses are sharper than the renderer draws
    excess += crisp[:, None] * (excess - down @ excess @ across)
    frames = (
        excess * each(rng, n, 0.88, 1.06)[:, None] + (room + _fixed_pattern(n, corners, lens, faults, rng))[:, None]
    )
    level = each(rng, n, *((0.08, 0.5) if noise is None else (noise, noise)), 2)
    frames += (level * (1 + each(rng, n, 0.5, 1.5) * corners))[:, None] * rng.standard_normal(frames.shape, np.float32)
    flicker = each(rng, n, 0, 0.12, 2)[:, None] * rng.standard_normal((*frames.shape[:2], 2, 1), np.float32)
    frames += flicker[:, :, :1] + (flicker[:, :, 1:] + each(rng, n, -0.2, 0.2)[:, None]) * chess
    broken = np.repeat(np.flatnonzero(rng.random(n) < 0.08 * faults), 3)
    rows, columns = (rng.integers(size, size=len(broken)) for size in lens.shape)
    frames[broken, :, rows, columns] = rng.choice(_BAD_READINGS, (len(broken), 1))
    halved = rng.random(n) < 0.03 * faults
    frames[halved] = np.where(chess[halved] ^ (np.arange(frames.shape[1]) % 2 == 1)[:, None, None], frames[halved], 0)
    return frames[..., ::-1]


def _glaring(radiance: Array, room: Array, lens: Lens, rng: Generator) -> Array:
    """Temperatures through a lens that scatters some radiance near where it belongs, and some everywhere."""
    n, (down, across) = len(room), gaussian(3, lens.shape)
    stray, mean = radiance - radiance_of(room)[:, None], radiance.mean((2, 3), keepdims=True)
    glow = each(rng, n, 0, 0.14, 1.5)[:, None] * (down @ stray @ across - stray)
    # Glare lifts the background by more than it dims what causes it.
    background = 1 - (stray / np.maximum(stray.max((2, 3), keepdims=True), 0.05)).clip(0)
    glare = each(rng, n, 0.05, 0.55)[:, None] * (mean - radiance_of(room)[:, None]).clip(0, 0.15) * background
    return celsius_of(radiance + glow + glare)


def _fixed_pattern(n: int, corners: Array, lens: Lens, faults: float, rng: Generator) -> Array:
    """What each sensor adds to all its frames (N, H, W) [K]. Corners see some of its housing."""
    rows, columns = lens.shape
    pattern = each(rng, n, 0.03, 0.22, 2) * rng.standard_normal((n, rows, columns), np.float32)
    pattern += each(rng, n, 0.03, 0.25, 2) * rng.standard_normal((n, 1, columns), np.float32)
    pattern += each(rng, n, 0, 0.1, 2) * rng.standard_normal((n, rows, 1), np.float32)
    pattern += each(rng, n, -1, 2) * each(rng, n, 0, 1, 2) * corners ** rng.integers(1, 3, (n, 1, 1)).astype(np.float32)
    pattern += each(rng, n, 0, 0.4, 2) * mottle(n, 14, lens, rng)
    pattern += each(rng, n, -_OFFSET, _OFFSET) * np.where(each(rng, n, 0, 1) < 0.2 * faults, 1, 0.1)
    pattern += _stripes(n, rows, faults, rng)[:, :, None]
    pattern += _stripes(n, columns, faults, rng)[:, None]
    return pattern


def _stripes(n: int, lines: int, faults: float, rng: Generator) -> Array:
    """Offsets (N, lines) of a faulty sensor's rows or columns: unrelated, repeating, in bands, or of a few alone."""
    line, kind, width = np.arange(lines), rng.integers(4, size=(n, 1)), rng.choice([2, 2, 3, 4, 4, 6, 8], (n, 1))
    source = np.select([kind == 1, kind == 2], [line % width, (line + rng.integers(8, size=(n, 1))) // width], line)
    levels = np.take_along_axis(rng.random((n, lines)), source, axis=1)
    levels = np.where(kind == 3, (levels < 0.15) * rng.choice([-1, 1], (n, 1)), levels)
    levels = (levels - levels.mean(1, keepdims=True)) / np.ptp(levels, axis=1, keepdims=True).clip(1e-3)
    return levels * each(rng, n, 0.5, _STRIPES, 1.3)[:, 0] * (rng.random((n, 1)) < 0.07 * faults)
