"""Names for a few hand signs, read from the joints by geometry."""

import math

import numpy as np

from rbfhand.arrays import Array

GESTURES = (
    *("thumbs_up", "thumbs_down", "fist", "crossed_fingers", "victory"),
    *("ok", "raised_hand", "pointing", "pinch", "none"),
)


def gesture_of(joints: Array) -> str:
    """One of GESTURES, for joints (21, 3) in the camera frame. Up is the top of the picture."""
    apart = np.linalg.norm(joints[:, None] - joints, axis=-1).tolist()
    palm = apart[0][9]
    # How much farther from the wrist than its knuckle each fingertip is, as a share of the finger's length.
    reach = [
        (apart[0][k + 3] - apart[0][k]) / (apart[k][k + 1] + apart[k + 1][k + 2] + apart[k + 2][k + 3])
        for k in (5, 9, 13, 17)
    ]
    fingers = "".join("1" if value > 0.75 else "0" if value < 0.2 else "-" for value in reach)
    thumb_out = min(apart[4][6], apart[4][9], apart[4][17]) > 0.55 * palm
    if fingers == "0000":
        rise = float(joints[2, 1] - joints[4, 1]) / apart[2][4]
        if not thumb_out:
            return "fist"
        return "none" if abs(rise) < math.cos(math.radians(55)) else "thumbs_up" if rise > 0 else "thumbs_down"
    if apart[4][8] < 0.3 * palm:
        return "ok" if min(reach[1:]) > 0.55 else "pinch"
    if fingers == "1100":
        order = float((joints[8] - joints[12]) @ (joints[5] - joints[9])) / apart[5][9] ** 2
        return "crossed_fingers" if order < 0.3 else "victory" if order > 1.4 else "none"
    if fingers == "1111" and min(reach) > 0.85 and apart[4][17] > 0.8 * palm:
        return "raised_hand"
    return "pointing" if fingers == "1000" else "none"
