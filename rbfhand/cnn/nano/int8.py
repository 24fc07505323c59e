"""Int8 networks, with TFLite's arithmetic to the bit.

Activations are kept as bytes 128 above TFLite's, which makes the zero of a ReLU's output 0.
"""

from typing import Any, NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.cnn.nano.architectures import INPUT_STEP, OUTPUT_STEP, Architecture, Geometry
from rbfhand.kernels.jit import kernel
from rbfhand.kernels.simd import LANES, multiply


class FloatLayer(NamedTuple):
    weights: Array  # (channels, kernel rows, kernel columns, depth)
    biases: Array  # (channels,)
    step: float  # what one step of its output is to stand for


class Int8Layer(NamedTuple):
    geometry: Geometry
    weights: Array  # int8
    biases: Array  # int32
    scales: Array  # (channels,) of the weights
    steps: tuple[float, float]  # of the input and the output
    multipliers: Array  # (channels,) an output is its sum × multiplier / 2 ** (31 + shift)
    shifts: Array

    @classmethod
    def of(cls, geometry: Geometry, layer: FloatLayer, input_step: float) -> Int8Layer:
        before, after = float(np.float32(input_step)), float(np.float32(layer.step))
        scales = np.maximum(np.abs(layer.weights).max((1, 2, 3)) / 127, np.abs(layer.biases) / before / 2**24)
        scales = np.clip(scales, after / before / 2**24, after / before * 0.49).astype(np.float32)
        weights = np.rint(layer.weights / scales[:, None, None, None]).clip(-127, 127).astype(np.int8)
        biases = np.rint(layer.biases / scales / before).clip(-(2**24), 2**24).astype(np.int32)
        fractions, exponents = np.frexp(before * scales.astype(float) / after)
        multipliers = np.floor(fractions * 2**31 + 0.5).astype(np.int64)
        carry = multipliers >> 31
        return cls(geometry, weights, biases, scales, (before, after), multipliers >> carry, -exponents - carry)


class Int8Network:
    def __init__(self, architecture: Architecture, layers: list[FloatLayer]) -> None:
        steps = [INPUT_STEP, *(layer.step for layer in layers)]
        self.layers = [Int8Layer.of(*parts) for parts in zip(architecture.geometries(), layers, steps, strict=False)]
        self._calls: list[Any] = []
        for layer in self.layers:
            g, matrix = layer.geometry, layer.weights.reshape(layer.geometry.channels, -1).T
            assert len(matrix) * 255 * 127 < 2**24  # so float32 holds every sum exactly
            matrix = np.pad(matrix, ((0, 0), (0, -g.channels % (2 * LANES)))).copy()
            rescaling = np.stack([layer.biases, layer.multipliers, layer.shifts])
            work = [np.empty((g.out_rows * g.out_columns, size), np.float32) for size in matrix.shape]
            self._calls.append((np.array(g), matrix, rescaling, 128 * (layer is self.layers[-1]), *work))

    def run(self, maps: Array) -> Array:
        """Bytes (N, cells, channels) for bytes (N, rows, columns, depth). Not for several threads at once."""
        for layer, call in zip(self.layers, self._calls, strict=True):
            g = layer.geometry
            out = np.empty((len(maps), g.out_rows * g.out_columns, g.channels), np.uint8)
            _convolve(maps.reshape(len(maps), g.rows, g.columns * g.depth), out, *call)
            maps = out.reshape(-1, g.out_rows // 2, 2, g.out_columns // 2, 2, g.channels).max((2, 4)) if g.pool else out
        return maps

    def __call__(self, inputs: Array) -> Array:
        return (self.run(inputs) - np.float32(128)) * np.float32(OUTPUT_STEP)


@kernel
def _convolve(
    maps: Array, out: Array, shape: Array, matrix: Array, rescaling: Array, zero: int, windows: Array, sums: Array
) -> None:
    rows, columns, depth, kernel_rows, kernel_columns, stride, top, left, _, out_columns, channels, _ = shape
    span = kernel_columns * depth
    for n in range(len(maps)):
        windows[:] = 0
        for cell in range(len(windows)):
            first_row, start = cell // out_columns * stride - top, (cell % out_columns * stride - left) * depth
            begin, end = max(start, 0), min(start + span, columns * depth)
            for row in range(max(first_row, 0), min(first_row + kernel_rows, rows)):
                source, window = maps[n, row][begin:end], windows[cell][(row - first_row) * span + begin - start :]
                for i in range(len(source)):
                    window[i] = source[i]
        multiply(windows, matrix, len(matrix), sums)
        for cell in range(len(sums)):
            for channel in range(channels):
                total, shift = np.int64(sums[cell, channel]) + rescaling[0, channel], rescaling[2, channel]
                high = (total * rescaling[1, channel] + (1 << 30)) >> 31
                rounded = (high + (1 << (shift - 1)) - (high < 0)) >> shift  # halves go away from zero
                out[n, cell, channel] = min(max(rounded + zero, 0), 255)
