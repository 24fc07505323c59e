"""The initialiser's question and answer.

Asked for one pose, a network averages all that could explain a frame. So the initialiser instead
scores a fixed set of upright rotations of a right hand. It is asked once for each roll about the line
of sight, and again in a mirror, which covers every rotation of either hand. It also says whether there
is a hand at all, where its middle is, and how large it is.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import CENTRE
from rbfhand.rotations import from_vectors

VIEWS, ROLLS = 64, 12
PRESENT, OFFSET, LOG_SCALE, SCORES = 0, 1, 4, 5  # where each answer starts
OUTPUTS = SCORES + VIEWS
OFFSET_UNIT = 100.0  # [mm]


def upright(sights: Array) -> Array:
    """For lines of sight (N, 3) in the hand's frame, the rotations (N, 3, 3) that show its fingers along y."""
    across: Array = np.cross((0, 1, 0), sights)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(sights, across), sights], axis=1).astype(np.float32)


def _spiral(count: int) -> Array:
    y, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.c_[np.sqrt(1 - y * y) * np.cos(turn), y, np.sqrt(1 - y * y) * np.sin(turn)]


def rolls(angles: Array) -> Array:
    """Rotations (N, 3, 3) about the line of sight."""
    return from_vectors(angles[:, None] * (0, 0, 1)).astype(np.float32)


UPRIGHT = upright(_spiral(VIEWS))
_ROLLED = rolls(np.arange(ROLLS) * 2 * np.pi / ROLLS)
QUESTIONS = np.stack([_ROLLED, _ROLLED * state.MIRROR])  # (side, roll, 3, 3), right then left


def nearly_upright(sights: Array) -> Array:
    """Rotations (N, 3, 3) with these lines of sight, each as close as can be to one that the initialiser scores."""
    axes = upright(sights)
    left = UPRIGHT[(sights @ UPRIGHT[:, 2].T).argmax(1)] @ axes.swapaxes(1, 2)
    return rolls(np.arctan2(left[:, 1, 0] - left[:, 0, 1], left[:, 0, 0] + left[:, 1, 1])) @ axes


def posed(axes: Array) -> Array:
    """States (N, STATE) of typical hands with these axes and their middles at the origin."""
    states = state.neutral(len(axes))
    states[:, : state.AXES], state.axes_of(states)[:] = -axes @ CENTRE, axes
    return states
