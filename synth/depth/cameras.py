"""Families of depth cameras: time of flight, structured light and active stereo.

The last two triangulate by matching windows of pixels. That merges close fingers, widens and frays outlines, and makes
noise smooth; and what their second viewpoint does not see lies in a shadow with no readings.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, maximum_filter

from rbfhand.arrays import Array
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.synth.depth import noise

TIME_OF_FLIGHT, STRUCTURED_LIGHT, STEREO = range(3)
SHARES = 0.42, 0.24, 0.34  # of the families among simulated cameras
_TILE, _MARGIN = 256, 8  # the side of the field of smooth noise; the widest window [pixels]
_ONE_SURFACE = 45.0  # [mm] a window blends depths that are this close


class _Matching(NamedTuple):
    """One triangulating camera, in the pixels of the frame that it is given."""

    closing: int  # the width of the gaps that it bridges, plus 1
    growth: int  # what it adds to the width of near things
    smoothing: int  # the radius of the window in which it blends
    fraying: float  # the spread of its outlines
    grain: float  # tiles of smooth noise for each pixel
    noise: float  # [mm] at the hand; it grows with the square of the depth, as do the steps
    ripple: float  # [mm] of longer waves, which also stand for skin that is not made of capsules
    step: float  # [mm]
    baseline: float  # [pixels × mm] of the shadow, times the focal length; negative if it falls to the other side
    holes: float  # readings are lost where smooth noise exceeds this; less, on steep surfaces
    distance: float  # [mm] of the hand


def measure(frames: Array, focal: float, distances: Array, rng: Generator, family: int | None = None) -> None:
    """Give each clean frame (N, H, W) [mm] the faults of a camera of its own, in place. Hands are `distances` away."""
    families = rng.choice(3, len(frames), p=SHARES) if family is None else np.full(len(frames), family)
    timed = frames[families == TIME_OF_FLIGHT]
    noise.corrupt(timed, rng)
    frames[families == TIME_OF_FLIGHT] = timed
    work = np.empty((2, *(side + 2 * _MARGIN for side in frames.shape[1:])), np.float32)
    for index in np.flatnonzero(families != TIME_OF_FLIGHT).tolist():
        draws = rng.random(14).tolist()
        camera = _matching(families[index] == STEREO, focal, float(distances[index]), draws)
        _match(frames[index], camera, draws[9] < 0.3, _smooth_noise(), int(draws[10] * _TILE**2), work)


def _matching(stereo: bool, focal: float, distance: float, draws: list[float]) -> _Matching:
    """Its window covers 7–22 mm of the hand: 5–9 pixels of a usual camera at 0.4–1.2 m."""
    pixel, spanned = distance / focal, 7 + 15 * draws[0] if stereo else 6 + 9 * draws[0]
    window = min(spanned / pixel, _MARGIN - 2)
    return _Matching(
        closing=max(round(window * (0.5 + 0.7 * draws[1])), 1),
        growth=min(int(window * 0.4 * draws[2] + draws[11]), 2),
        smoothing=round(window * (0.2 + 0.35 * draws[3])) if stereo else int(draws[3] * window > 1.5),
        fraying=(0.1 + 0.16 * draws[4]) * window * (0.7 if stereo else 1),
        grain=min(10 / window, 5) * (0.7 if stereo else 1.3),
        noise=spanned * (0.04 + 0.12 * draws[5]),
        ripple=3.2 * draws[13],
        step=spanned * (0.03 if stereo else 0.25 * draws[6]) + 0.01,
        baseline=focal * (25 + 55 * draws[7]) * (1 if draws[12] < 0.5 else -1),
        holes=4.2 - 2.2 * draws[8] ** 2,
        distance=distance,
    )


@cache
def _smooth_noise() -> Array:
    """A flat tile that repeats, with a standard deviation of 1."""
    tile = gaussian_filter(np.random.default_rng(0).normal(size=(_TILE, _TILE)), 3.5, mode="wrap")
    return (tile / tile.std()).astype(np.float32).ravel()


@helper
def _spread(source: Array, out: Array, step: int, width: int, sign: float) -> None:
    """The largest (sign 1) or least (-1) of `width` entries that are `step` apart. Flat, and but for the ends."""
    first, count = (width - (sign > 0)) // 2 * step, len(out) - 2 * _MARGIN * step
    target = out[_MARGIN * step :]
    for i in range(count):
        target[i] = f32(-1e9)
    for k in range(width):
        shifted = source[_MARGIN * step - first + k * step :]
        for i in range(count):
            target[i] = max(target[i], sign * shifted[i])
    for i in range(count):
        target[i] *= sign


@helper
def _blend(source: Array, out: Array, step: int, radius: int) -> None:
    """The mean of the depths on one surface within `radius` entries that are `step` apart."""
    count, share = len(out) - 2 * _MARGIN * step, f32(1 / (2 * radius + 1))
    own, target = source[_MARGIN * step :], out[_MARGIN * step :]
    for i in range(count):
        target[i] = own[i]
    for k in range(-radius, radius + 1):
        shifted = source[(_MARGIN + k) * step :]
        for i in range(count):
            gap = shifted[i] - own[i]
            target[i] += share * gap * (abs(gap) < f32(_ONE_SURFACE))


@kernel
def _match(frame: Array, camera: _Matching, downwards: bool, tile: Array, origin: int, work: Array) -> None:
    (height, width), stride, grain, last = frame.shape, work.shape[2], f32(camera.grain), _TILE**2 - 1
    first, second, fraying = work[0].reshape(work[0].size), work[1].reshape(work[1].size), f32(camera.fraying)
    for v in range(work.shape[1]):  # as inverse depths, so that no reading is the farthest
        row = origin + int(f32(v) * grain) * _TILE
        for u in range(stride):
            at = row + int(f32(u) * grain)
            y = f32(v - _MARGIN) + HALF + fraying * tile[np.uint64(at & last)]
            x = f32(u - _MARGIN) + HALF + fraying * tile[np.uint64(at + 24_700 & last)]
            z = frame[np.uint64(min(max(int(y), 0), height - 1)), np.uint64(min(max(int(x), 0), width - 1))]
            work[0, v, u] = work[1, v, u] = ONE / z if z > 0 else ZERO
    for size, sign in ((camera.closing + camera.growth, ONE), (camera.closing, -ONE)):
        if size > 1:
            _spread(first, second, 1, size, sign)
            _spread(second, first, stride, size, sign)
    for i in range(len(first)):
        first[i] = second[i] = ONE / max(first[i], f32(1e-9))
    if camera.smoothing:
        _blend(first, second, 1, camera.smoothing)
        _blend(second, first, stride, camera.smoothing)
    _cast_shadows(work[0].T if downwards else work[0][:, ::1], f32(camera.baseline))
    for v in range(height):
        row, line, out = origin + 41_000 + int(f32(v) * grain) * _TILE, (v + _MARGIN) * stride + _MARGIN, frame[v]
        for u in range(width):
            at, z = row + int(f32(u) * grain), first[np.uint64(line + u)]
            if not 0 < z < f32(1e8):
                out[u] = ZERO
                continue
            slope = abs(first[np.uint64(line + u + 1)] - z) + abs(first[np.uint64(line + u + stride)] - z)
            far = min(z / f32(camera.distance), f32(3)) ** 2
            step = f32(camera.step) * far
            coarse = origin + (int(f32(v) * grain * HALF) + 99) * _TILE + int(f32(u) * grain * HALF)
            z += f32(camera.noise) * far * tile[np.uint64(at & last)]
            z = np.rint((z + f32(camera.ripple) * tile[np.uint64(coarse + 17_000 & last)]) / step) * step
            out[u] = z if tile[np.uint64(coarse & last)] + min(slope * f32(0.06), f32(1.3)) < camera.holes else ZERO


@helper
def _cast_shadows(lines: Array, baseline: float) -> None:
    """Drop what a viewpoint to one side, along the lines, sees behind something else."""
    count = lines.shape[1]
    for line in range(len(lines)):
        reached = f32(-1e9)
        for k in range(count):
            at = k if baseline > 0 else count - 1 - k
            position = f32(k) + abs(baseline) / lines[line, at]
            if position < reached - ONE:
                lines[line, at] = ZERO
            elif lines[line, at] < f32(1e8):
                reached = max(reached, position)


def soften(frame: Array, per_mm: float, rng: Generator) -> None:
    """Blend a clean float32 frame (H, W) over a few millimetres, in place: skin has no creases between capsules."""
    radius = min(max(round(rng.uniform(2, 7) * per_mm), 1), _MARGIN)
    padded = np.pad(frame, _MARGIN, "edge")
    _soften(padded, radius, np.zeros(padded.size, np.float32))
    frame += (padded[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] - frame) * rng.random() ** 0.5


@kernel
def _soften(frame: Array, radius: int, work: Array) -> None:
    _blend(frame.reshape(frame.size), work, 1, radius)
    _blend(work, frame.reshape(frame.size), frame.shape[1], radius)


def dim(frame: Array, where: Array, rng: Generator, least: float = -0.4) -> None:
    """Take ragged patches of readings from some pixels of a frame (H, W), in place, as dark things and edges do.

    They are where smooth noise exceeds a level of at least so many standard deviations.
    """
    tile, grain = _smooth_noise().reshape(_TILE, _TILE), rng.uniform(0.3, 1.2)
    fields = [
        tile[np.ix_(*(((np.arange(n) * g).astype(int) + rng.integers(_TILE)) % _TILE for n in frame.shape))]
        for g in (grain, 3 * grain)
    ]
    edges = np.hypot(*np.gradient(frame)) > 12
    edges = maximum_filter(edges, rng.integers(1, 8)) * rng.uniform(0, 3)
    frame[where & (fields[0] + 0.4 * fields[1] + edges > rng.uniform(least, least + 2))] = 0


def punch(frame: Array, rng: Generator) -> None:
    """Take readings from a frame (H, W), in place: small clumps, or the grid that a finer colour image leaves."""
    if rng.random() < 0.6:
        side = rng.integers(1, 5)
        lost = rng.random(tuple(-(-size // side) for size in frame.shape)) < rng.uniform(0.02, 0.25)
        frame[lost.repeat(side, 0).repeat(side, 1)[: len(frame), : frame.shape[1]]] = 0
    else:
        coarser = rng.uniform(0.6, 0.9)
        for lines in (frame, frame.T):
            lines[np.diff(np.floor(np.arange(len(lines) + 1) * coarser + rng.random())) == 0] = 0
