"""Taking out a sensor's fixed pattern along rows and columns, from one image.

A stripe shifts every pixel of its line alike, and no lens blurs it. So the step from one line to the next is the
difference that most of their pixels agree on, and how sharp those steps are says how strong the pattern is.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.jit import ONE, ZERO, f32, helper, kernel

_AGREE = 0.6  # [K] differences this far apart are not the same step
_WARM = 2.0  # [K] above a line's coldest pixel, another has half a say: an upright arm's edge is no stripe
_EXACT = 0.12  # [K] the error of a step that all pixels agree on
_BLURRED = 2.0  # a real edge leaves at least the inverse of this share of its step in the two beside it
_STRENGTH = 1.3  # the pattern's variance, as a multiple of the mean square of the sharp steps


def destriped(images: Array) -> Array:
    """Images (N, H, W) less their stripes, in place."""
    _destripe(images, np.empty((5, max(images.shape[1:]) + 1), np.float32))
    return images


@helper
def _nearness(apart: float) -> float:
    return max(ONE - apart * apart / f32(_AGREE**2), ZERO)


@helper
def _agreed(differences: Array, says: Array, count: int) -> tuple[float, float]:
    """The value that most differences are near, each counting by its say; and the share that are."""
    best = most = total = everyone = ZERO
    for j in range(0, count, 2):
        value, votes = differences[j], ZERO
        for i in range(count):
            votes += says[i] * _nearness(differences[i] - value)
        if votes > most:
            best, most = value, votes
    for i in range(count):
        total, everyone = total + differences[i] * says[i] * _nearness(differences[i] - best), everyone + says[i]
    return total / most, most / everyone


@helper
def _level_rows(image: Array, work: Array) -> None:
    """`steps[r]` leads to row r. The offsets that suit the steps best solve a tridiagonal system."""
    (rows, columns), differences, steps, weights, offsets, onward = (
        image.shape,
        work[0],
        work[1],
        work[2],
        work[3],
        work[4],
    )
    steps[0] = weights[0] = steps[rows] = weights[rows] = variance = ZERO
    for row in range(1, rows):
        coldest = f32(np.inf)
        for column in range(columns):
            differences[column] = image[row, column] - image[row - 1, column]
            onward[column] = (image[row, column] + image[row - 1, column]) / 2
            coldest = min(coldest, onward[column])
        for column in range(columns):
            onward[column] = ONE / (ONE + ((onward[column] - coldest) / f32(_WARM)) ** 2)
        steps[row], share = _agreed(differences, onward, columns)
        weights[row] = share * share * share * share / f32(_EXACT**2)
    for row in range(1, rows):
        sign = np.sign(steps[row])
        beside = max(sign * steps[row - 1], ZERO) + max(sign * steps[row + 1], ZERO)
        sharp = max(abs(steps[row]) - f32(_BLURRED) * beside, ZERO) * f32(1 < row < rows - 1)
        variance += sharp * sharp * min(weights[row] * f32(16 * _EXACT**2), ONE) * f32(_STRENGTH / rows)
    carried = passed = ZERO
    for row in range(rows):
        before, after = weights[row], weights[row + 1]
        pivot = ONE / (variance + f32(1e-6)) + before * (ONE - passed) + after
        carried = offsets[row] = (before * (steps[row] + carried) - after * steps[row + 1]) / pivot
        passed = onward[row] = after / pivot
    carried = ZERO
    for row in range(rows - 1, -1, -1):
        carried = offsets[row] + onward[row] * carried
        for column in range(columns):
            image[row, column] -= carried


@kernel
def _destripe(images: Array, work: Array) -> None:
    for n in range(len(images)):
        _level_rows(images[n], work)
        _level_rows(images[n].T, work)
