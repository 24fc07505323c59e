"""The encoder: a small convolutional network that makes the RBF networks' features of a patch.

A right palm and a left back have one outline and different poses. So the specialists get other features for each
orientation: those of a hand that is known to have it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels.convolution import Architecture, Layer, Network
from rbfhand.thermal.orientations import ORIENTATIONS
from rbfhand.thermal.patch import CHANNELS, SIDE

WEIGHTS = Path(__file__).parents[1] / "trained" / "thermal_encoder.npz"
START_FEATURES, FEATURES = 14, 32  # for the initialiser; and for the specialists, in each orientation
ODDS, LOG_ERROR, START = range(3)  # in the first head

ENCODER = Architecture(
    "encoder",
    (SIDE, SIDE, CHANNELS),
    (
        *(Layer(32, 4, 2), Layer(32, 3), Layer(64, 3, 2), Layer(64, 3), Layer(96, 3, 2), Layer(96, 3)),
        *(Layer(128, 3, 2), Layer(256, 2), Layer(256)),
        *(Layer(START + START_FEATURES, source=8), Layer(2 * ORIENTATIONS * FEATURES, source=8)),
    ),
)


class Encodings(NamedTuple):
    """Of N patches."""

    odds: Array  # (N,) the log odds that a hand is at the middle
    log_errors: Array  # (N,) of the mean joint error that is left if the orientation is known, in units of 20 mm
    start_features: Array  # (N, START_FEATURES)
    features: Array  # (N, 2 * ORIENTATIONS, FEATURES)


class Encoder:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.network = Network(ENCODER, weights)

    def __call__(self, patches: Array) -> Encodings:
        firsts = np.empty((len(patches), START + START_FEATURES), np.float32)
        features = np.empty((len(patches), 2 * ORIENTATIONS * FEATURES), np.float32)
        for n, patch in enumerate(patches):
            firsts[n], features[n] = self.network(patch.transpose(1, 2, 0))
        return Encodings(
            firsts[:, ODDS],
            firsts[:, LOG_ERROR],
            firsts[:, START:].copy(),
            features.reshape(-1, 2 * ORIENTATIONS, FEATURES),
        )
