"""Where to start looking: warm blobs, each as far away as would make it a palm."""

from functools import lru_cache

import numpy as np

from rbfhand.arrays import Array
from rbfhand.jit import ONE, f32, kernel
from rbfhand.simd import LANES, argmax, clip, largest, load, spread, store, total
from rbfhand.thermal.filters import blur, gaussian
from rbfhand.thermal.lens import COLUMNS, PIXELS, ROWS, Lens

_SIGMAS = 1.42 ** np.arange(8)  # [pixels]
_DOWN, _ACROSS = (np.stack(matrices) for matrices in zip(*map(gaussian, _SIGMAS), strict=True))
_SCALES = len(_SIGMAS) - 1
_LARGE = 5  # the second seed is of this scale or more: a near hand's fingers would take every seed from its palm
_PALM = 35.0  # the σ at which a hand stands out most [mm]
_COLUMNS = np.arange(COLUMNS, dtype=np.float32)
_SKIN, _TOO_HOT = 35.0, 41.0  # [°C]


def seeds_of(images: Array, lens: Lens, count: int) -> Array:
    """The `count` strongest blobs of each image, as points (N, count, 3) [mm]."""
    points, weights = _tables(lens)
    found = np.empty((len(images), count), np.int64)
    _find(images, weights, _DOWN, _ACROSS, np.empty((len(_SIGMAS) + 2, ROWS, COLUMNS), np.float32), found)
    return points[found]


@lru_cache(8)
def _tables(lens: Lens) -> tuple[Array, Array]:
    """The point of each scale and pixel, and a weight for each scale that is lower at unlikely distances."""
    distances = _PALM / _SIGMAS[:-1] / lens.pitch
    points = lens.rays(np.indices((COLUMNS, ROWS)).T) * distances[:, None, None, None]
    weights = np.minimum(np.minimum(distances * lens.pitch / 4.5, 600 / distances), 1) ** 2
    return points.reshape(-1, 3).astype(np.float32), weights.astype(np.float32)


@kernel
def _find(images: Array, weights: Array, down: Array, across: Array, work: Array, found: Array) -> None:
    """Differences of Gaussians on a map that saturates below the warmest skin, so that cool hands count as much."""
    warm, scratch = work[_SCALES + 1], work[_SCALES + 2]
    for n in range(len(images)):
        blur(images[n], (down[0], across[0]), scratch, warm)
        room = top = f32(np.inf)
        for _ in range(3):  # the mean of what is below the mean of what is below the mean
            below, count, peak = spread(0), spread(0), spread(-np.inf)
            for at in range(0, PIXELS, LANES):
                inside = clip((room - load(warm, at)) * 100 + 1, 0, 1)
                below, count, peak = below + inside * load(warm, at), count + inside, max(peak, load(warm, at))
            room, top = total(below) / max(total(count), ONE), min(largest(peak), f32(_SKIN))
        gain = f32(1.3) / max(top - room, f32(2))
        for at in range(0, PIXELS, LANES):
            value = load(images[n], at)
            store(warm, at, clip((value - room) * gain, 0, 1) * clip((_TOO_HOT - value) / 3, 0, 1))
        for k in range(_SCALES + 1):
            blur(warm, (down[k], across[k]), scratch, work[k])
        for at in range(0, _SCALES * PIXELS, LANES):
            store(work, at, (load(work, at) - load(work, at + PIXELS)) * weights[at // PIXELS])
        for seed in range(found.shape[1]):
            first = _LARGE * PIXELS * (seed == 1)
            best = found[n, seed] = first + argmax(work.reshape(work.size)[first:], _SCALES * PIXELS - first)
            scale, row, column = best // PIXELS, best % PIXELS // COLUMNS, best % COLUMNS
            shrink = f32(1 / (2.2 * _SIGMAS[scale]) ** 2)
            for at in range(max(scale - 2, 0) * PIXELS, min(scale + 3, _SCALES) * PIXELS, LANES):
                x, y = load(_COLUMNS, at % COLUMNS) - column, f32(at % PIXELS // COLUMNS - row)
                apart = (x * x + y * y) * shrink
                store(work, at, load(work, at) * min(apart * apart * 0.7, 1))
