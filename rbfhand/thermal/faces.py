"""The hypotheses that are kept apart: a right or a left hand, that shows its palm, its back or either edge.

Asked where the scout stopped, the initialiser gives the chance of each. Their sum is the chance of a hand.
"""

import numpy as np

from rbfhand import starts
from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import CENTRE

SIGHTS = np.array([(0, 0, -1), (0, 0, 1), (-1, 0, 0), (1, 0, 0)], np.float32)  # in the hand's frame
PALM, BACK, FACES = 0, 1, len(SIGHTS)
OTHER_SIDE = np.roll(np.arange(2 * FACES), FACES)
_SAME_OUTLINE = np.array([5, 4, 2, 3, 1, 0, 6, 7])  # the other hand's back for a palm, and so on
_PREFERENCE = np.array([1, 0.12, 0.3, 0.3] * 2)
_AXES = np.concatenate([starts.upright(SIGHTS), state.MIRROR[:, None] * starts.upright(SIGHTS)])
_FLAT = np.array([1.6, 1.6, 1, 1])  # a hand counts as edge-on only when it has turned about 60°


def face_of(sights: Array) -> Array:
    """The face (N,) that lines of sight (N, 3) in the hand's frame show."""
    return (sights @ SIGHTS.T * _FLAT).argmax(1)


def preferred(chances: Array, sides: slice) -> Array:
    """Chances among the hands that are wanted. The outline tells much more than warmth does, and palms win ties."""
    out = np.zeros((2, FACES))
    preference = _PREFERENCE if out[sides].size == out.size else _PREFERENCE**0.3  # with one side there are no ties
    chances = np.maximum(chances, 0.01)
    out[sides] = ((chances + 0.5 * chances[_SAME_OUTLINE]) * preference).reshape(2, FACES)[sides]
    return out.ravel() / out.sum()


def turned(questions: Array, hypotheses: Array) -> Array:
    """Typical hands (N, STATE) where questions (N, STATE) are: the right's faces, then the left's, by index (N,)."""
    hands, axes = questions.copy(), state.axes_of(questions)
    state.axes_of(hands)[:] = new = axes @ _AXES[hypotheses]
    hands[:, : state.AXES] += (axes - new) @ CENTRE
    return hands
