"""The learned features of a place: two small convolutional networks on foveated patches.

The localiser walks from a seed to the hand, and says which way is up. On that upright patch, the encoder makes the
initialiser's features, and tells the hand's pixels from those of a desk, a thing or the other hand.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.fovea import LEVELS, Aim, Fovea
from rbfhand.depth.resample import NEAREST
from rbfhand.geometry.rotations import axes_towards
from rbfhand.kernels.convolution import Architecture, Layer, Network
from rbfhand.search.detection import Frame

WEIGHTS = Path(__file__).parents[1] / "trained" / "depth_encoder.npz"
COARSE, FINE = Fovea(32, 9.0), Fovea(64, 4.0)
FEATURES = 96
_SCALES = 0.65, 1.5  # of any hand
OFFSET_UNIT = 100.0  # [mm]
# Where answers start. Both networks give the log odds of a hand. Then the localiser gives the way to its middle, the
# direction of its fingers in the patch, and the logarithm of its scale; the encoder, that of the error to expect.
ODDS, OFFSET, UP, LOG_SCALE, LOG_ERROR = 0, 1, 4, 6, 1

LOCALISER = Architecture(
    "localiser",
    (COARSE.side, COARSE.side, LEVELS.shape[1]),
    (
        *(Layer(16, 4, 2), Layer(32, 3, 2), Layer(48, 3), Layer(64, 3, 2), Layer(64, 3), Layer(96, 3, 2)),
        *(Layer(128, 2), Layer(16, source=6)),
    ),
)
ENCODER = Architecture(
    "encoder",
    (FINE.side, FINE.side, LEVELS.shape[1]),
    (
        *(Layer(16, 4, 2), Layer(32, 3, 2), Layer(32, 3), Layer(64, 3, 2), Layer(64, 3), Layer(64)),
        *(Layer(96, 3, 2), Layer(96, 3), Layer(128, 3, 2), Layer(256, 2), Layer(256)),
        *(Layer(16, source=10), Layer(FEATURES, source=10)),
        # Each pixel of these holds a square of the mask's, and their sum is the mask.
        *(Layer(4**2, source=2), Layer(8**2, source=5), Layer(16**2, source=7)),
    ),
)


class Encoding(NamedTuple):
    aim: Aim
    odds: float  # the log odds that a hand is at the middle
    place_odds: float  # the same, by the localiser
    log_error: float  # of the mean joint error that this patch leaves, in units of 20 mm
    features: Array  # (FEATURES,)
    mask: Array  # like the patch: the log odds that a pixel is that hand's, or its forearm's


def aim_at(centre: Array, up: Array | None = None, scale: float = 1.0) -> Aim:
    """`up` is a direction in the camera frame that the patch shows upwards."""
    axes, distance = axes_towards(centre)
    if up is not None:
        x, y, _ = up.dot(axes).tolist()
        sin, cos = math.sin(roll := math.atan2(x, -y)), math.cos(roll)
        axes = axes.dot(np.array([(cos, -sin, 0), (sin, cos, 0), (0, 0, 1)], np.float32))
    return Aim(axes, distance, float(scale))


def localised(localiser: Network, frame: Frame, aim: Aim) -> tuple[Aim, float]:
    """A better aim at the hand that is near, and the log odds that there is one."""
    answer = localiser(LEVELS.take(COARSE.codes(COARSE.depths(frame, aim), aim), 0))[0][0, 0]
    centre = aim.centre + aim.axes.dot(answer[OFFSET:UP]) * (OFFSET_UNIT * aim.scale)
    centre[2] = max(centre.item(2), NEAREST)
    scale = min(max(aim.scale * math.exp(answer.item(LOG_SCALE)), _SCALES[0]), _SCALES[1])
    return aim_at(centre, aim.axes[:, :2].dot(answer[UP:LOG_SCALE]), scale), answer.item(ODDS)


class Encoder:
    def __init__(self) -> None:
        with np.load(WEIGHTS) as stored:
            self.localiser, self.encoder = Network(LOCALISER, stored), Network(ENCODER, stored)

    def encode(self, frame: Frame, aim: Aim) -> Encoding:
        answer, features, *parts = self.encoder(LEVELS.take(FINE.codes(FINE.depths(frame, aim), aim), 0))
        mask = np.zeros((FINE.side, FINE.side), np.float32)
        for part in parts:
            cells, cell = len(part), FINE.side // len(part)
            squares = mask.reshape(cells, cell, cells, cell)
            squares += part.reshape(cells, cells, cell, cell).swapaxes(1, 2)
        place_odds = localised(self.localiser, frame, aim)[1]
        return Encoding(aim, answer.item(ODDS), place_odds, answer.item(LOG_ERROR), features[0, 0].copy(), mask)
