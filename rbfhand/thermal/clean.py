"""From what a driver delivers to an image of the scene: no bad pixels, no chess pattern, and not mirrored.

The kernels work on a copy with a border of one pixel.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.jit import ONE, ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES, Lanes, largest, load, magnitude, spread, store, total, which_less

COLDEST, HOTTEST = -40.0, 300.0  # the sensor's range [°C]
READ_SHARE = 5 / 12  # of a frame's pixels that need a reading: most of one subpage
_SPIKE = 6.0  # the lens blurs too much for a pixel to differ this far from all its neighbours [K]
_FAINT, _NOISY = 9.0, 0.12  # frames that span less are blurred, and fully if their chess term is this large [K]


def clean(frames: Array) -> Array:
    """Images (N, H, W) of float32 frames (N, H, W) [°C]. One with too few readings comes back all zero."""
    (_, rows, columns), images = frames.shape, np.empty(frames.shape, np.float32)
    work = np.empty((2, rows + 2, columns + 2), np.float32)
    _clean(np.ascontiguousarray(frames), int(READ_SHARE * (rows * columns)), work, images)
    return images


@helper
def _mirror_edges(padded: Array) -> None:
    """Reflect about the outermost pixels, which continues the chess pattern."""
    height, width = padded.shape
    for row in range(1, height - 1):
        padded[row, 0], padded[row, width - 1] = padded[row, 2], padded[row, width - 3]
    for column in range(width):
        padded[0, column], padded[height - 1, column] = padded[2, column], padded[height - 3, column]


@helper
def _fill(padded: Array, filled: Array) -> bool:
    """Give each NaN its neighbours' mean, in favour of the direction in which they agree. Returns if any is left."""
    _mirror_edges(padded)
    (height, width), gaps, left = padded.shape, False, False
    for row in range(height):
        for column in range(width):
            filled[row, column] = padded[row, column]
            gaps |= np.isnan(padded[row, column])
    for row in range(1, height - 1 if gaps else 0):
        for column in range(1, width - 1):
            if np.isnan(filled[row, column]):
                value = weights = ZERO
                for down, across in ((0, 1), (1, 0)):
                    a, b = filled[row - down, column - across], filled[row + down, column + across]
                    a, b = (b if np.isnan(a) else a), (a if np.isnan(b) else b)
                    if not np.isnan(a):
                        weight = ONE / (ONE + abs(a - b))
                        value, weights = value + weight * (a + b), weights + weight + weight
                padded[row, column] = value / weights
                left |= weights == 0
    return left


@helper
def _drop_spikes(padded: Array) -> None:
    _mirror_edges(padded)
    height, width = padded.shape
    for row in range(1, height - 1):
        for column in range(1, width - 1, LANES):
            at = row * width + column
            low = high = load(padded, at + 1)
            for step in (-1, -width, width, -width - 1, -width + 1, width - 1, width + 1):
                low, high = min(low, load(padded, at + step)), max(high, load(padded, at + step))
            spikes = which_less(_SPIKE + (high - low) * 0.5, magnitude(load(padded, at) - (high + low) * 0.5))
            for lane in range(LANES if spikes else 0):
                if spikes >> lane & 1:
                    padded[row, column + lane] = np.nan


@kernel
def _clean(frames: Array, fewest: int, work: Array, images: Array) -> None:
    (_, rows, columns), padded = frames.shape, work[0]
    for n in range(len(frames)):
        frame, blanks, readings = frames[n], 0, 0
        for row in range(rows):
            for column in range(columns):
                blanks += frame[row, column] == 0
        blank = ZERO if blanks >= fewest else f32(np.nan)  # a subpage that was not read stays zero
        for row in range(rows):
            for column in range(columns):
                value = frame[row, np.uint64(columns - 1 - column)]
                good = (value >= COLDEST) & (value <= HOTTEST) & (value != blank)
                padded[row + 1, column + 1] = value if good else np.nan
                readings += good
        if readings < fewest:
            padded[:] = 0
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
    (rows, columns), width = image.shape, padded.shape[1]
    noise, high, low = spread(0), spread(-np.inf), spread(-np.inf)
    for row in range(rows):
        for column in range(0, columns, LANES):
            at = (row + 1) * width + column + 1
            chess = (_bend(padded, at - width, 1) + _bend(padded, at + width, 1) - 2 * _bend(padded, at, 1)) / 16
            value = load(padded, at) - chess
            store(image[row], column, value)
            noise, high, low = noise + magnitude(chess), max(high, value), max(low, 0 - value)
    span = largest(high) + largest(low) + f32(1e-3)
    blur = min(max(f32(_FAINT) / span - ONE, ZERO), ONE) * min(total(noise) / f32(image.size * _NOISY), ONE) / 6
    for row in range(rows):
        for column in range(0, columns, LANES):
            store(padded[row + 1], column + 1, load(image[row], column))
    _mirror_edges(padded)
    for row in range(rows):
        for column in range(0, columns, LANES):
            at = (row + 1) * width + column + 1
            store(image[row], column, load(padded, at) + blur * (_bend(padded, at, 1) + _bend(padded, at, width)))
