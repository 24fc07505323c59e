"""What the depth initialiser says of an upright patch.

Asked for one rotation, a network averages all that could explain a frame. So it answers for twelve classes: either
hand, seen along each of its axes from either end. For each it gives a chance, and the axes times that chance. Then come
the way to the hand's middle, and the rest of a state, with the size as the logarithm of a multiple of the patch's.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.encoder import OFFSET_UNIT
from rbfhand.hand import anatomy, state

SIGHTS = np.r_[np.eye(3), -np.eye(3)].astype(np.float32)  # in the hand's frame
CLASS = 10  # numbers
OFFSET = 2 * len(SIGHTS) * CLASS
REST = OFFSET + 3
OUTPUTS = REST + state.STATE - state.ANGLES


def right_answers(hands: Array, axes: Array, centres: Array, scales: Array) -> Array:
    """(N, OUTPUTS) for hands (N, STATE), in patches with these axes (N, 3, 3), middles (N, 3) [mm] and scales (N,)."""
    seen = axes.swapaxes(1, 2) @ state.axes_of(hands)
    is_left = np.linalg.det(seen) < 0
    chances = np.c_[~is_left, is_left][:, :, None] * np.maximum(seen[:, 2] @ SIGHTS.T, 0)[:, None] ** 2
    classes = chances.reshape(len(hands), -1, 1) * np.c_[np.ones(len(hands)), seen.reshape(-1, 9)][:, None]
    offsets = np.einsum("nij,ni->nj", axes, state.centres_of(hands) - centres) / (OFFSET_UNIT * scales[:, None])
    rest = hands.copy()
    rest[:, state.SIZE] = np.log(hands[:, state.SIZE] / (anatomy.SIZE * scales))
    rest[hands[:, state.GIRTH] == 0, state.GIRTH] = 1
    return np.c_[classes.reshape(len(hands), -1), offsets, rest[:, state.ANGLES :]].astype(np.float32)
