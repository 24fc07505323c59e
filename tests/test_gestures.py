import numpy as np
import pytest

import rbfhand
from rbfhand.gestures import gesture_of

UP, FOLDED, CURVED = [0, 0, 3, 3], [0, 80, 95, 60], [0, 45, 55, 30]
THUMB_OUT, THUMB_IN, THUMB_TO_INDEX = [-30, -20, 0, -10], [5, 20, 45, 40], [5, 0, 30, 25]
FINGERS_UP, THUMB_UP, THUMB_DOWN = [1, 0, 0, 0], [0, 0, -1, 1], [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "rotation", "digits"),
    [
        ("raised_hand", FINGERS_UP, [THUMB_OUT, UP, UP, UP, UP]),
        ("fist", FINGERS_UP, [THUMB_IN, FOLDED, FOLDED, FOLDED, FOLDED]),
        ("thumbs_up", THUMB_UP, [THUMB_OUT, FOLDED, FOLDED, FOLDED, FOLDED]),
        ("thumbs_down", THUMB_DOWN, [THUMB_OUT, FOLDED, FOLDED, FOLDED, FOLDED]),
        ("pointing", FINGERS_UP, [THUMB_IN, UP, FOLDED, FOLDED, FOLDED]),
        ("victory", FINGERS_UP, [THUMB_IN, [12, 0, 3, 3], [-8, 0, 3, 3], FOLDED, FOLDED]),
        ("crossed_fingers", FINGERS_UP, [THUMB_IN, [-12, 20, 3, 3], [11, -5, 15, 5], FOLDED, FOLDED]),
        ("ok", FINGERS_UP, [THUMB_TO_INDEX, CURVED, UP, UP, UP]),
        ("pinch", FINGERS_UP, [THUMB_TO_INDEX, CURVED, FOLDED, FOLDED, FOLDED]),
        ("none", FINGERS_UP, [THUMB_OUT, *[[0, 25, 35, 20]] * 4]),
    ],
)
def test_signs_are_named_at_any_size(name, rotation, digits):
    pose = np.r_[0, 0, 400, rotation, np.radians(digits).ravel()]
    for size in (140, 215):
        assert gesture_of(rbfhand.forward_kinematics(pose, False, np.array([size, 1, 1, 1]))) == name
