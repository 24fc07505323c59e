"""Running small convolutional networks on one picture."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.kernels.jit import f32, kernel
from rbfhand.kernels.simd import LANES, load, store


class Layer(NamedTuple):
    channels: int  # a multiple of LANES
    window: int = 1  # one of 3 or more sees a border of zeros, 1 wide
    stride: int = 1
    source: int | None = None  # the layer that a head reads. Heads are linear; the others form a rectified chain

    @property
    def padding(self) -> int:
        return int(self.window > 2)


class Architecture(NamedTuple):
    name: str
    shape: tuple[int, int, int]  # of the picture: rows, columns and channels
    layers: Sequence[Layer]  # the heads come last

    def names(self, index: int) -> list[str]:
        """Of a layer's stored arrays."""
        return [f"{self.name}_{index}_{part}" for part in ("weights", "scales", "biases")]

    def inputs(self) -> list[int]:
        """For each layer, which map it reads: 0 is the picture, and n + 1 what layer n gives."""
        return [index if layer.source is None else layer.source + 1 for index, layer in enumerate(self.layers)]


class Network:
    """For each layer, `stored` has int8 `weights` (channels, window, window, inputs), `scales` and `biases`."""

    def __init__(self, architecture: Architecture, stored: Mapping[str, Array]) -> None:
        rows, columns, channels = architecture.shape
        maps, self._steps = [zeros(rows + 2, columns + 2, channels)], []
        for index, (layer, source) in enumerate(zip(architecture.layers, architecture.inputs(), strict=True)):
            weights, scales, biases = (stored[name] for name in architecture.names(index))
            blocks = zeros(layer.channels // LANES, weights[0].size, LANES)
            np.multiply(weights.reshape(len(blocks), LANES, -1).swapaxes(1, 2), scales.reshape(-1, 1, LANES), blocks)
            spans = (side - 2 + 2 * layer.padding - layer.window for side in maps[source].shape[:2])
            maps.append(zeros(*(span // layer.stride + 3 for span in spans), layer.channels))
            geometry = layer.window, layer.stride, 1 - layer.padding
            least = f32(0 if layer.source is None else -np.inf)
            self._steps.append((maps[source], blocks, biases, geometry, least, maps[-1]))
        self._picture, *inner = (bordered[1:-1, 1:-1] for bordered in maps)
        self._heads = [out for out, layer in zip(inner, architecture.layers, strict=True) if layer.source is not None]

    @property
    def multiply_adds(self) -> int:
        return sum(blocks.size * out[1:-1, 1:-1, 0].size for _, blocks, *_, out in self._steps)

    def __call__(self, picture: Array) -> list[Array]:
        """What the heads give (rows, columns, channels) for a picture of that form. The next call overwrites it."""
        self._picture[:] = picture
        for step in self._steps:
            _convolve(*step)
        return self._heads


@kernel
def _convolve(
    source: Array, blocks: Array, biases: Array, geometry: tuple[int, int, int], least: float, out: Array
) -> None:
    """Four neighbouring pixels and LANES channels at a time."""
    (window, stride, first), rows, columns, inputs = geometry, len(out) - 2, out.shape[1] - 2, source.shape[2]
    flat, run, pitch = source.reshape(source.size), window * inputs, source.shape[1] * inputs
    for block in range(len(blocks)):
        weights = blocks[block]
        for v in range(0, rows, 2):
            for u in range(0, columns, 2):
                below, beside = min(rows - 1 - v, 1), min(columns - 1 - u, 1)
                down, across = below * stride * pitch, beside * stride * inputs
                a = b = c = d = load(biases, block * LANES)
                for row in range(window):
                    at = (first + v * stride + row) * pitch + (first + u * stride) * inputs
                    p, q, r, s = flat[at:], flat[at + across :], flat[at + down :], flat[at + down + across :]
                    for n in range(run):
                        w = load(weights, (row * run + n) * LANES)
                        a, b, c, d = a + p[n] * w, b + q[n] * w, c + r[n] * w, d + s[n] * w
                for y, x, sums in ((v, u, a), (v, u + beside, b), (v + below, u, c), (v + below, u + beside, d)):
                    store(out, ((y + 1) * (columns + 2) + x + 1) * out.shape[2] + block * LANES, max(sums, least))
