"""The shapes of the small networks."""

from typing import NamedTuple

from rbfhand.thermal.mlx90640 import SHAPE

PATCH = 24  # cells a side
INPUT_STEP, OUTPUT_STEP = 1 / 200, 1 / 32  # what one step of an int8 input or output stands for


class Layer(NamedTuple):
    """A convolution, padded as TFLite's SAME, or with `size` 0 a dense layer. All but the last have a ReLU."""

    channels: int  # a multiple of 8
    size: int = 0
    stride: int = 1
    pool: bool = False  # 2×2 max-pooling follows


class Geometry(NamedTuple):
    """A layer as a convolution, in which a dense layer's kernel covers its whole input."""

    rows: int
    columns: int
    depth: int
    kernel_rows: int
    kernel_columns: int
    stride: int
    top: int  # padding
    left: int
    out_rows: int  # before any pooling
    out_columns: int
    channels: int
    pool: bool


class Architecture(NamedTuple):
    shape: tuple[int, int, int]  # of the input: rows, columns, channels
    layers: tuple[Layer, ...]

    def geometries(self) -> list[Geometry]:
        shape, found = self.shape, []
        for channels, size, stride, pool in self.layers:
            kernel = (size, size) if size else shape[:2]
            out = [-(-n // stride) if size else 1 for n in shape[:2]]
            pads = [((o - 1) * stride + k - n) // 2 for o, k, n in zip(out, kernel, shape, strict=False)]
            found.append(Geometry(*shape, *kernel, stride, pads[0], pads[1], out[0], out[1], channels, pool))
            shape = out[0] >> pool, out[1] >> pool, channels
        return found


# The networks of each shape of model, by name.
SHAPES = {
    "cropping": {
        "finder": Architecture(
            (*SHAPE, 1),
            (Layer(16, 4, 2), Layer(24, 3, 2), Layer(32, 3), Layer(40, 3, 2), Layer(40, 3), Layer(8, 1)),
        ),
        "poser": Architecture(
            (PATCH, PATCH, 2),
            (Layer(24, 4, 2), Layer(40, 3, 2), Layer(48, 3), Layer(56, 3, 2), Layer(144), Layer(128), Layer(72)),
        ),
    },
    "released": {
        "whole": Architecture(
            (*SHAPE, 1), (*(Layer(width, 3, pool=True) for width in (8, 16, 32)), Layer(336), Layer(64))
        ),
    },
}
