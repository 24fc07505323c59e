"""The localiser: a small convolutional network that finds hands in a whole image.

For each cell of CELL pixels a side, it gives the log odds that a hand's middle is near, and where that hand is.
"""

from collections.abc import Mapping

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand.anatomy import SIZE
from rbfhand.kernels.convolution import Architecture, Layer, Network
from rbfhand.kernels.jit import ONE, ZERO, f32, kernel
from rbfhand.thermal.mlx90640 import SHAPE
from rbfhand.thermal.planes import CHANNELS, USUAL_PIXEL
from rbfhand.thermal.queries import queries_at

CELL = 4
# Where answers start: the log odds; the way to the hand's middle [cells]; the direction of its fingers; and the
# logarithm of a pixel's size on it, in USUAL_PIXEL.
ODDS, OFFSET, UP, LOG_PIXEL, ANSWERS = 0, 1, 3, 5, 6
_SAME = 0.3  # [share of a hand's size] cells that put its middle this near each other mean one hand
_LOG_PIXELS = -1.7, 1.5

LOCALISER = Architecture(
    "localiser",
    (*SHAPE, CHANNELS),
    (Layer(32, 4, 2), Layer(32, 3), Layer(48, 4, 2), Layer(48, 3), Layer(48, 3), Layer(48, 3), Layer(16, source=5)),
)


def cell_middles(shape: tuple[int, int]) -> Array:
    """Image positions (cells, 2), column then row, in the order of the answers."""
    return np.indices([side // CELL for side in shape[::-1]], np.float32).T.reshape(-1, 2) * CELL + (CELL - 1) / 2


class Localiser:
    def __init__(self, weights: Mapping[str, Array], shape: tuple[int, int]) -> None:
        self.network, self._middles = (
            Network(LOCALISER._replace(shape=(*shape, CHANNELS)), weights),
            cell_middles(shape),
        )

    def __call__(self, channels: Array, most: int, least: float) -> Array:
        """Up to `most` peaks (K, ANSWERS) with more than the `least` log odds, the best first, in one image's channels.

        They hold image positions in place of offsets.
        """
        answers = self.network(channels.transpose(1, 2, 0))[0][..., :ANSWERS].copy().reshape(-1, ANSWERS)
        peaks = np.zeros((most, ANSWERS), np.float32)
        return peaks[: _vote(answers, self._middles, least, peaks)]


def queries_of(peaks: Array, lens: Lens) -> Array:
    distances = np.exp(peaks[:, LOG_PIXEL:].clip(*_LOG_PIXELS)) * (USUAL_PIXEL / lens.pitch)
    return queries_at(lens.rays(peaks[:, OFFSET:UP]) * distances, peaks[:, UP:LOG_PIXEL])


@kernel
def _vote(answers: Array, middles: Array, least: float, peaks: Array) -> int:
    """The best cell that is left, and those that agree with it, make a peak."""
    for i in range(len(answers)):
        for k in range(2):
            answers[i, OFFSET + k] = middles[i, k] + answers[i, OFFSET + k] * f32(CELL)
    for count in range(len(peaks)):
        peak, best, votes = peaks[count], 0, ZERO
        for i in range(len(answers)):
            best = i if answers[i, ODDS] > answers[best, ODDS] else best
        peak[ODDS], u, v = answers[best, ODDS], answers[best, OFFSET], answers[best, OFFSET + 1]
        if not peak[ODDS] > least:
            return count
        reach = f32(_SAME * SIZE / USUAL_PIXEL) * np.exp(-answers[best, LOG_PIXEL])
        for i in range(len(answers)):
            if (answers[i, OFFSET] - u) ** 2 + (answers[i, OFFSET + 1] - v) ** 2 <= reach * reach:
                weight, answers[i, ODDS] = ONE / (ONE + np.exp(min(-answers[i, ODDS], f32(50)))), -np.inf
                votes += weight
                for k in range(OFFSET, ANSWERS):
                    peak[k] += weight * answers[i, k]
        for k in range(OFFSET, ANSWERS):
            peak[k] /= votes
    return len(peaks)
