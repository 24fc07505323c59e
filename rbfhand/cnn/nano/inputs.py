"""What the small networks are shown: a whole image or a patch of it, from the room at 0 to skin at 200.

The firmware's nano.c does the same in C, and a test holds the two together.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.cnn.nano.architectures import INPUT_STEP, PATCH
from rbfhand.geometry.lens import Lens
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES, load, store
from rbfhand.thermal.mlx90640 import COLUMNS, PIXELS, SHAPE
from rbfhand.thermal.patch import look_up

CELL = 11.0  # between a patch's cells [mm]
_CELLS, _FULL = PATCH * PATCH, round(1 / INPUT_STEP)
_WARMEST, _LEAST_CONTRAST = 38.0, 2.0  # of skin [°C]; [K]
_DOWN, _ACROSS = ((np.indices((PATCH, PATCH)) - (PATCH - 1) / 2) * CELL).reshape(2, -1).astype(np.float32)
_MIDDLE = np.flatnonzero(np.maximum(np.abs(_DOWN), np.abs(_ACROSS)) < 4 * CELL)  # where skin's temperature is read


def whole(images: Array, lenses: Array | int | None = None) -> Array:
    """Inputs (N, 24, 32, 1) uint8 of cleaned images. If `lenses` are given, the first four cells tell which."""
    out = np.empty((len(images), *SHAPE, 1), np.uint8)
    _whole(images.reshape(-1, PIXELS), out.reshape(-1, PIXELS))
    if lenses is not None:
        out[:, :2, :2] = np.reshape(_FULL * np.equal(lenses, 110), (-1, 1, 1, 1))
    return out


def patches(images: Array, which: Array, lens: Lens, crops: Array) -> Array:
    """Inputs (N, PATCH, PATCH, 2) uint8 for crops (N, 4, 3), each of the image that `which` (N,) names.

    The second channel marks what lies outside the frame. Its corners hold the range, the size of a pixel there,
    the skin's temperature and the contrast.
    """
    out = np.empty((len(crops), PATCH, PATCH, 2), np.uint8)
    work = np.empty((2, _CELLS), np.float32)
    _patches(images, which, lens.optics, np.ascontiguousarray(crops, np.float32), work, out.reshape(-1, _CELLS, 2))
    return out


@helper
def _mean_below(values: Array, limit: float) -> float:
    total = count = ZERO
    for i in range(len(values)):
        total += values[i] if values[i] <= limit else ZERO
        count += ONE if values[i] <= limit else ZERO
    return total / count if count else limit


@helper
def _levels(values: Array, warmest: float) -> tuple[float, float]:
    """The room's temperature, a little above that of the coldest quarter or so; and the contrast."""
    room = _mean_below(values, _mean_below(values, _mean_below(values, f32(np.inf))))
    contrast = max(warmest - room, f32(_LEAST_CONTRAST))
    return room + f32(0.03) * contrast, contrast


@helper
def _byte(value: float) -> int:
    return int(min(max(value * f32(_FULL), ZERO), f32(255)) + HALF)


@kernel
def _whole(images: Array, out: Array) -> None:
    for n in range(len(images)):
        warmest = images[n, 0]
        for at in range(PIXELS):
            warmest = max(warmest, images[n, at])
        room, contrast = _levels(images[n], min(warmest, f32(_WARMEST)))
        for at in range(PIXELS):
            out[n, at] = _byte((images[n, at] - room) / contrast)


@kernel
def _patches(images: Array, which: Array, optics: Array, crops: Array, work: Array, out: Array) -> None:
    values, outside = work[0], work[1]
    for n in range(len(crops)):
        crop = crops[n]
        for at in range(0, _CELLS, LANES):
            a, b = load(_ACROSS, at), load(_DOWN, at)
            x, y = a * crop[0, 0] + b * crop[1, 0] + crop[3, 0], a * crop[0, 1] + b * crop[1, 1] + crop[3, 1]
            value, beyond = look_up(images[which[n]], optics, x, y, a * crop[0, 2] + b * crop[1, 2] + crop[3, 2])
            store(values, at, value)
            store(outside, at, beyond)
        skin = values[_MIDDLE[0]]
        for cell in _MIDDLE:
            skin = max(skin, values[cell])
        room, contrast = _levels(values, skin)
        for at in range(_CELLS):
            out[n, at, 0] = _byte((values[at] - room) / contrast * (ONE - outside[at]))
            out[n, at, 1] = _byte(outside[at])
        distance = np.sqrt(crop[3, 0] * crop[3, 0] + crop[3, 1] * crop[3, 1] + crop[3, 2] * crop[3, 2])
        facts = f32(90) / distance, distance / optics[0] / f32(COLUMNS), (skin - f32(22)) / f32(16), f32(2) / contrast
        for corner in range(4):
            first = corner // 2 * (PATCH - 2) * PATCH + corner % 2 * (PATCH - 2)
            for at in (first, first + 1, first + PATCH, first + PATCH + 1):
                out[n, at, 1] = _byte(facts[corner])
