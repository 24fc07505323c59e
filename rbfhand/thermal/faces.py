"""The hypotheses that are kept apart: a right or a left hand, that shows its palm, its back or either edge.

Asked where the scout stopped, the initialiser gives the chance of each. Their sum is the chance of a hand.
"""

import numpy as np

from rbfhand import starts
from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import CENTRE
from rbfhand.jit import kernel
from rbfhand.simd import argmax

SIGHTS = np.array([(0, 0, -1), (0, 0, 1), (-1, 0, 0), (1, 0, 0)], np.float32)  # in the hand's frame
PALM, BACK, FACES = 0, 1, len(SIGHTS)
OTHER_SIDE = np.roll(np.arange(2 * FACES), FACES)
_SAME_OUTLINE = np.array([5, 4, 2, 3, 1, 0, 6, 7])  # the other hand's back for a palm, and so on
_PREFERENCE = np.array([1, 0.12, 0.3, 0.3] * 2)
_AXES = np.concatenate([starts.upright(SIGHTS), state.MIRROR[:, None] * starts.upright(SIGHTS)])
_HOPELESS = 0.02  # the chance of a face that is not worth asking about
_FLAT = np.array([1.6, 1.6, 1, 1])  # a hand counts as edge-on only when it has turned about 60°


def face_of(sights: Array) -> Array:
    """The face (N,) that lines of sight (N, 3) in the hand's frame show."""
    return (sights @ SIGHTS.T * _FLAT).argmax(1)


def likeliest(chances: Array, sides: slice, most: int) -> tuple[Array, Array]:
    """Up to `most` faces of the hands that are wanted, the likeliest first, and the costs (-log) of their chances."""
    faces, work = np.empty(most, np.int64), np.zeros(2 * FACES + most, np.float32)
    count = _prefer(chances, sides.start * FACES, sides.stop * FACES, work, faces)
    return faces[:count], work[2 * FACES :][:count]


@kernel
def _prefer(chances: Array, first: int, end: int, work: Array, faces: Array) -> int:
    """The outline tells much more than warmth does, and palms win ties."""
    total, power = 0.0, 1 if end - first == 2 * FACES else 0.3  # with one side there are no ties
    for k in range(first, end):
        work[k] = (max(chances[k], 0.01) + 0.5 * max(chances[_SAME_OUTLINE[k]], 0.01)) * _PREFERENCE[k] ** power
        total += work[k]
    for n in range(len(faces)):
        face = faces[n] = argmax(work, 2 * FACES)
        if n and not work[face] > _HOPELESS * total:
            return n
        work[2 * FACES + n], work[face] = -np.log(work[face] / total), 0
    return len(faces)


def turned(questions: Array, hypotheses: Array) -> Array:
    """Typical hands (N, STATE) where questions (N or 1, STATE) are: the right's faces, then the left's, by index."""
    hands = np.empty((len(hypotheses), state.STATE), np.float32)
    _turn(np.ascontiguousarray(questions, np.float32), hypotheses, hands)
    return hands


@kernel
def _turn(questions: Array, hypotheses: Array, hands: Array) -> None:
    for n in range(len(hands)):
        question, hand, turn = questions[min(n, len(questions) - 1)], hands[n], _AXES[hypotheses[n]]
        for k in range(len(hand)):
            hand[k] = question[k]
        for k in range(3):
            axis = state.turn_to_camera(question, turn[0, k], turn[1, k], turn[2, k])
            for row in range(3):
                hand[state.AXES + 3 * row + k] = axis[row]
                hand[row] += (question[state.AXES + 3 * row + k] - axis[row]) * CENTRE[k]
