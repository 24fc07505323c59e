"""Crops, and what the small networks' outputs mean.

A crop (4, 3) is a view straight at a hand: the directions across it, along its fingers and of the line of sight,
then its middle [mm]. A crop whose first row is reversed shows a left hand as a right one.
"""

from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.geometry.rotations import towards

# The finder's outputs in each of its 3×4 cells, and their units.
SCORE, OFFSET, FARTHER, HEADING = 0, slice(1, 3), 3, slice(4, 6)
LOG_ODDS, PIXELS, LOG_RANGE = 3.0, 4.0, 0.4
STORED_SCORE = 9.0  # the unit of the scores in a model's file, where they have to fit into int8
CELLS = (np.indices((3, 4))[::-1].reshape(2, -1).T * 8 + 3.5).astype(np.float32)  # their image positions
_PIXEL = 11.0  # the width of a pixel at the range for which the finder answers 0 [mm]
_AGREEING = 3.0  # how near the best cell's answer another's has to be to count [pixels]
# The poser's outputs after the joints' 63, and the units of joints [mm] and of the range's logarithm.
RANGE, PRESENT, RIGHT, SURE = range(63, 67)
JOINT, FINE_RANGE = 40.0, 0.2
# The released shape's joints are these multiples of its outputs [mm], from this far before each lens.
WHOLE_JOINT, WHOLE_RANGE = 80.0, {55: 360.0, 110: 260.0}


def middles(joints: Any) -> Any:
    """(N, 3) of joints (N, 21, 3), as arrays or as tensors."""
    return 0.25 * joints[:, 0] + 0.75 * joints[:, 9]


def sightings(joints: Array, lens: Lens) -> Array:
    """What the finder should say of hands (N, 21, 3): image position, log range and heading (N, 5)."""
    middle, fingers = middles(joints), joints[:, 9] - joints[:, 0]
    heading = np.einsum("nij,ni->nj", towards(middle), fingers / np.linalg.norm(fingers, axis=1, keepdims=True))
    farther = np.log(np.linalg.norm(middle, axis=1) * lens.pitch / _PIXEL)
    return np.c_[lens.project(middle), farther, heading[:, :2]].astype(np.float32)


def sighted(outputs: Array, score_unit: float = LOG_ODDS) -> Array:
    """What the finder says (N, 5), from its outputs (N, 12, 8)."""
    places, scores = CELLS + PIXELS * outputs[..., OFFSET], score_unit * outputs[..., SCORE]
    best = np.arange(len(outputs)), scores.argmax(1)
    agree = np.square(places - places[best][:, None]).sum(-1) < _AGREEING**2
    weights = np.exp(scores - scores[best][:, None]) * agree
    answers = np.concatenate([places, LOG_RANGE * outputs[..., [FARTHER]], outputs[..., HEADING] / 2], axis=-1)
    return (weights[..., None] * answers).sum(1) / weights.sum(1, keepdims=True)


def crops_at(sightings: Array, lens: Lens) -> Array:
    rays, roll = lens.rays(sightings[:, :2]), np.arctan2(sightings[:, 4], sightings[:, 3])[:, None]
    x, y, _ = np.moveaxis(towards(rays), -1, 0)
    across, along = x * np.sin(roll) - y * np.cos(roll), x * np.cos(roll) + y * np.sin(roll)
    return np.stack([across, along, rays, rays * np.exp(sightings[:, [2]]) * _PIXEL / lens.pitch], 1).astype(np.float32)


def mirrored(crops: Array, which: Array | bool = True) -> Array:
    out = crops.copy()
    out[:, 0] *= np.where(which, -1, 1)[..., None]
    return out


def posed(outputs: Array, crops: Array) -> Array:
    """The joints (N, 21, 3) [mm] that the poser's outputs (N, 72) stand for."""
    seen = JOINT * outputs[:, :RANGE].reshape(-1, 21, 3) @ crops[:, :3] + crops[:, 3:]
    return seen * np.exp(FINE_RANGE * outputs[:, RANGE, None, None])
