"""What depth cameras do to a clean frame."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.jit import HALF, f32, inlined, kernel

_EDGE = 25.0  # a step in depth that is an edge [mm]


def corrupt(frames: Array, rng: np.random.Generator) -> None:
    """Add one random camera's faults to each depth frame (N, H, W) [mm], in place.

    A camera has its own noise (up to 3.5 mm), and its own shares of edge pixels that fly towards the
    background, of edge pixels that are lost, and of lost pixels anywhere.
    """
    levels = (rng.random((len(frames), 4)) ** (1.5, 1, 2, 6) * (3.5, 0.7, 0.6, 0.08)).astype(np.float32)
    _corrupt(frames, levels, rng.integers(2**63, size=len(frames), dtype=np.uint64), np.empty_like(frames[0]))


@inlined
def _draw(bits: np.uint64, index: int) -> float:
    """The `index`th of six uniform numbers in 60 random bits."""
    return f32((bits >> np.uint64(4 + 10 * index)) & np.uint64(1023)) * f32(1 / 1024)


@kernel
def _corrupt(frames: Array, levels: Array, seeds: Array, frame: Array) -> None:
    height, width = frames.shape[1:]
    for i in range(len(frames)):
        out, bits = frames[i], seeds[i]
        for v in range(height):
            for u in range(width):
                frame[v, u] = out[v, u]
        noise, flying, lost_at_edge, lost = levels[i, 0], levels[i, 1], levels[i, 2], levels[i, 3]
        for v in range(height):
            for u in range(width):
                z = frame[v, u]
                if z > 0:
                    bits = bits * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    gap = f32(0)
                    above, below = frame[max(v - 1, 0), u], frame[min(v + 1, height - 1), u]
                    for other in (above, below, frame[v, max(u - 1, 0)], frame[v, min(u + 1, width - 1)]):
                        gap = max(gap, other - z if other > 0 else f32(2 * _EDGE))
                    z += noise * f32(2) * (_draw(bits, 5) + _draw(bits, 4) + _draw(bits, 3) - f32(3) * HALF)
                    if gap > _EDGE and _draw(bits, 2) < flying:
                        z += gap * _draw(bits, 0) ** 2
                    out[v, u] = z if _draw(bits, 1) >= (lost_at_edge if gap > _EDGE else lost) else 0
