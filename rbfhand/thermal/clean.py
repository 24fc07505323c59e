"""From what a driver delivers to an image of the scene: no bad pixels, no chess pattern, and not mirrored."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.jit import ONE, ZERO, f32, helper, kernel
from rbfhand.simd import LANES, Lanes, largest, load, magnitude, spread, store, total, which_less
from rbfhand.thermal.lens import COLUMNS, PIXELS, ROWS

COLDEST, HOTTEST = -40.0, 300.0  # the sensor's range [°C]
FEWEST_READINGS = 320  # most of one subpage
_SPIKE = 6.0  # the lens blurs too much for a pixel to differ this far from all its neighbours [K]
_FAINT, _NOISY = 9.0, 0.12  # frames that span less are blurred, and fully if their chess term is this large [K]
_STRIDE = COLUMNS + 2
_FIRST, _PADDED = _STRIDE + 1, (ROWS + 2) * _STRIDE


def clean(frames: Array) -> Array:
    """Images (N, ROWS, COLUMNS) of float32 frames [°C]. One with too few readings comes back all zero."""
    images = np.empty((len(frames), ROWS, COLUMNS), np.float32)
    _clean(frames.reshape(-1, PIXELS), np.empty((2, _PADDED), np.float32), images)
    return images


@helper
def _mirror_edges(padded: Array) -> None:
    """Reflect about the outermost pixels, which continues the chess pattern."""
    for at in range(_STRIDE, _PADDED - _STRIDE, _STRIDE):
        padded[at], padded[at + COLUMNS + 1] = padded[at + 2], padded[at + COLUMNS - 1]
    for at in range(_STRIDE):
        padded[at], padded[_PADDED - _STRIDE + at] = padded[2 * _STRIDE + at], padded[_PADDED - 3 * _STRIDE + at]


@helper
def _fill(padded: Array, filled: Array) -> bool:
    """Give each NaN its neighbours' mean, in favour of the direction in which they agree. Returns if any is left."""
    _mirror_edges(padded)
    left = False
    for at in range(_PADDED):
        filled[at] = padded[at]
    for row in range(ROWS):
        for at in range(_FIRST + row * _STRIDE, _FIRST + row * _STRIDE + COLUMNS):
            if np.isnan(filled[at]):
                value = weights = ZERO
                for step in (1, _STRIDE):
                    a, b = filled[at - step], filled[at + step]
                    a, b = (b if np.isnan(a) else a), (a if np.isnan(b) else b)
                    if not np.isnan(a):
                        weight = ONE / (ONE + abs(a - b))
                        value, weights = value + weight * (a + b), weights + weight + weight
                padded[at] = value / weights
                left |= weights == 0
    return left


@helper
def _drop_spikes(padded: Array) -> None:
    _mirror_edges(padded)
    for pixel in range(0, PIXELS, LANES):
        at = _FIRST + pixel // COLUMNS * _STRIDE + pixel % COLUMNS
        low = high = load(padded, at + 1)
        for step in (-1, -_STRIDE, _STRIDE, -_STRIDE - 1, -_STRIDE + 1, _STRIDE - 1, _STRIDE + 1):
            low, high = min(low, load(padded, at + step)), max(high, load(padded, at + step))
        spikes = which_less(_SPIKE + (high - low) * 0.5, magnitude(load(padded, at) - (high + low) * 0.5))
        for lane in range(LANES if spikes else 0):
            if spikes >> lane & 1:
                padded[at + lane] = np.nan


@kernel
def _clean(frames: Array, work: Array, images: Array) -> None:
    padded = work[0]
    for n in range(len(frames)):
        frame, blanks, readings = frames[n], 0, 0
        for pixel in range(PIXELS):
            blanks += frame[pixel] == 0
        blank = ZERO if blanks >= FEWEST_READINGS else f32(np.nan)  # a subpage that was not read stays zero
        for row in range(ROWS):
            for column in range(COLUMNS):
                value = frame[row * COLUMNS + COLUMNS - 1 - column]
                good = (value >= COLDEST) & (value <= HOTTEST) & (value != blank)
                padded[_FIRST + row * _STRIDE + column] = value if good else np.nan
                readings += good
        if readings < FEWEST_READINGS:
            for at in range(_PADDED):
                padded[at] = 0
        for attempt in range(2):
            if attempt:
                _drop_spikes(padded)
            while _fill(padded, work[1]):
                pass
        _mirror_edges(padded)
        _smooth(padded, images[n])


@helper
def _bend(padded: Array, at: int, step: int) -> Lanes:
    return load(padded, at - step) + load(padded, at + step) - 2 * load(padded, at)


@helper
def _smooth(padded: Array, image: Array) -> None:
    """Take out what alternates both ways: the subpages' offsets, and motion between them. Blur faint frames too."""
    noise, high, low = spread(0), spread(-np.inf), spread(-np.inf)
    for pixel in range(0, PIXELS, LANES):
        at = _FIRST + pixel // COLUMNS * _STRIDE + pixel % COLUMNS
        chess = (_bend(padded, at - _STRIDE, 1) + _bend(padded, at + _STRIDE, 1) - 2 * _bend(padded, at, 1)) / 16
        value = load(padded, at) - chess
        store(image, pixel, value)
        noise, high, low = noise + magnitude(chess), max(high, value), max(low, 0 - value)
    span = largest(high) + largest(low) + f32(1e-3)
    blur = min(max(f32(_FAINT) / span - ONE, ZERO), ONE) * min(total(noise) / f32(PIXELS * _NOISY), ONE) / 6
    for row in range(ROWS):
        for column in (0, LANES):
            store(padded, _FIRST + row * _STRIDE + column, load(image, row * COLUMNS + column))
    _mirror_edges(padded)
    for pixel in range(0, PIXELS, LANES):
        at = _FIRST + pixel // COLUMNS * _STRIDE + pixel % COLUMNS
        store(image, pixel, load(padded, at) + blur * (_bend(padded, at, 1) + _bend(padded, at, _STRIDE)))
