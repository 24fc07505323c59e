"""What depth cameras do to a clean frame."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.jit import ZERO, f32, helper, kernel

FAULTS = 7
_EDGE = 25.0  # a step in depth that is an edge [mm]
_STEEP = 9.0  # one that may lose its reading [mm]
_NOTHING = f32(1e9)


def corrupt(frames: Array, rng: np.random.Generator, camera: Array | None = None) -> None:
    """Add one random camera's faults to each depth frame (N, H, W) [mm], in place.

    A camera has its own blur, noise (up to 3.5 mm) and ripple (up to 5 mm, which also stands for skin that is
    not made of capsules), and its own shares of edge pixels that fly towards the background, of edge
    pixels that are lost, of lost pixels anywhere, and of pixels into which an edge bleeds.
    `camera` (FAULTS,) fixes these, each from 0 to 1.
    """
    uniform = rng.random((len(frames), FAULTS)) if camera is None else np.tile(camera, (len(frames), 1))
    levels = (uniform ** (1.5, 1, 2, 6, 3, 1, 1.5) * (3.5, 0.7, 0.8, 0.08, 1, 5, 0.22)).astype(np.float32)
    rates, phases = rng.uniform(0.2, 0.7, (len(frames), 2, 1)), rng.uniform(0, 7, (len(frames), 2, 1))
    waves = np.sin((np.arange(max(frames.shape[1:])) * rates + phases).astype(np.float32))
    seeds = rng.integers(2**63, size=len(frames), dtype=np.uint64)
    _corrupt(frames, levels, waves, seeds, np.empty((frames.shape[1] + 2, frames.shape[2] + 2), np.float32))


@helper
def _scramble(counter: np.uint64) -> np.uint64:
    """Random bits from a counter, so that pixels do not wait for each other."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(29))


@helper
def _draw(bits: np.uint64, index: int) -> float:
    """The `index`th of six uniform numbers in 60 random bits."""
    return f32(np.int32((bits >> np.uint64(4 + 10 * index)) & np.uint64(1023))) * f32(1 / 1024)


@kernel
def _corrupt(frames: Array, levels: Array, waves: Array, seeds: Array, clean: Array) -> None:
    height, width = frames.shape[1:]
    for i in range(len(frames)):
        noise, flying, lost_at_edge, lost = levels[i, 0], levels[i, 1], levels[i, 2], levels[i, 3]
        bleeding, ripple, blur = levels[i, 4], levels[i, 5], levels[i, 6]
        for v in range(height + 2):
            source, line = frames[i, min(max(v - 1, 0), height - 1)], clean[v]
            for u in range(width):
                line[u + 1] = source[u] if source[u] > 0 else _NOTHING
            line[0], line[width + 1] = line[1], line[width]
        for v in range(height):
            above, line, below, out, across = clean[v], clean[v + 1], clean[v + 2], frames[i, v], waves[i, 1]
            first, swell = seeds[i] + np.uint64(v * width), ripple * waves[i, 0, v]
            for u in range(width):
                bits = _scramble(first + np.uint64(u))
                z, around = line[u + 1], (above[u + 1], below[u + 1], line[u], line[u + 2])
                nearest, deepest = min(around), max(around)
                bleeds = (z - nearest > f32(_EDGE)) & (_draw(bits, 5) < bleeding)
                deepest, z = (z, nearest + f32(3)) if bleeds else (deepest, z)
                gap = deepest - z if deepest < _NOTHING else f32(2 * _EDGE)
                at_edge, steep = gap > f32(_EDGE), gap > f32(_STEEP)
                kept = (z < _NOTHING) & (_draw(bits, 1) >= (lost_at_edge if steep else lost))
                for other in around:
                    z += blur * (other - line[u + 1]) if abs(other - line[u + 1]) < f32(2 * _EDGE) else ZERO
                z += noise * f32(2.45) * (_draw(bits, 4) - _draw(bits, 3)) + swell * across[u]
                z += gap * _draw(bits, 0) ** 2 if at_edge & (_draw(bits, 2) < flying) else ZERO
                out[u] = z if kept else ZERO
