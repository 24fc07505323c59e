"""Where to start looking: warm blobs, each as far away as would make it a palm."""

from functools import lru_cache

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.kernels.jit import ONE, f32, fixed_kernel
from rbfhand.kernels.simd import LANES, STEPS, argmax, clip, largest, load, spread, store, total
from rbfhand.thermal.filters import blur, gaussian
from rbfhand.thermal.settings import SeedSettings

_SIGMAS = 1.42 ** np.arange(8)  # [pixels]
_SCALES = len(_SIGMAS) - 1


def seeds_of(images: Array, lens: Lens, settings: SeedSettings) -> Array:
    """The strongest blobs of each image, as points (N, count, 3) [mm]."""
    (points, *tables), found = _tables(lens, settings), np.empty((len(images), settings.most), np.int64)
    _find(images, tuple(tables), settings, np.empty((len(_SIGMAS) + 2, *lens.shape), np.float32), found)
    return points[found]


@lru_cache(8)
def _tables(lens: Lens, settings: SeedSettings) -> tuple[Array, ...]:
    """The point of each scale and pixel; a weight for each scale that is lower at unlikely distances; the blurs."""
    distances = settings.palm / _SIGMAS[:-1] / lens.pitch
    points = lens.rays(np.indices(lens.shape[::-1]).T) * distances[:, None, None, None]
    weights = np.minimum(np.minimum(distances * lens.pitch / settings.finest, settings.farthest / distances), 1) ** 2
    blurs = map(np.stack, zip(*(gaussian(sigma, lens.shape) for sigma in _SIGMAS), strict=True))
    return points.reshape(-1, 3).astype(np.float32), weights.astype(np.float32), *blurs


@fixed_kernel
def _find(images: Array, tables: tuple[Array, ...], settings: SeedSettings, work: Array, found: Array) -> None:
    """Differences of Gaussians on a map that saturates below the warmest skin, so that cool hands count as much."""
    warm, scratch = work[_SCALES + 1], work[_SCALES + 2]
    (weights, down, across), (rows, columns), pixels = tables, warm.shape, warm.size
    for n in range(len(images)):
        blur(images[n], (down[0], across[0]), scratch, warm)
        room = top = f32(np.inf)
        for _ in range(3):  # the mean of what is below the mean of what is below the mean
            below, count, peak = spread(0), spread(0), spread(-np.inf)
            for at in range(0, pixels, LANES):
                inside = clip((room - load(warm, at)) * 100 + 1, 0, 1)
                below, count, peak = below + inside * load(warm, at), count + inside, max(peak, load(warm, at))
            room, top = total(below) / max(total(count), ONE), min(largest(peak), f32(settings.skin))
        gain = f32(settings.saturation) / max(top - room, f32(2))
        for at in range(0, pixels, LANES):
            value = load(images[n], at)
            store(warm, at, clip((value - room) * gain, 0, 1) * clip((settings.too_hot - value) / 3, 0, 1))
        for k in range(_SCALES + 1):
            blur(warm, (down[k], across[k]), scratch, work[k])
        for k in range(_SCALES):
            for at in range(0, pixels, LANES):
                store(work[k], at, (load(work[k], at) - load(work[k + 1], at)) * weights[k])
        for seed in range(found.shape[1]):
            first = settings.large * pixels * (seed == 1)
            best = found[n, seed] = first + argmax(work.reshape(work.size)[first:], _SCALES * pixels - first)
            scale, row, column = best // pixels, best % pixels // columns, best % columns
            shrink = f32(1 / (settings.apart * _SIGMAS[scale]) ** 2)
            for k in range(max(scale - 2, 0), min(scale + 3, _SCALES)):
                for v in range(rows):
                    for u in range(0, columns, LANES):
                        x, y = load(STEPS, 0) + (u - column), f32(v - row)
                        apart = (x * x + y * y) * shrink
                        store(work[k, v], u, load(work[k, v], u) * min(apart * apart * 0.7, 1))
