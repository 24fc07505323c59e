"""What the verdict goes by: the encoder's and the initialiser's opinions, the fit, the arm, and the lead."""

import math

import numpy as np

from rbfhand.arrays import Array, read_only
from rbfhand.depth.encoder import Encoding
from rbfhand.depth.energy import FREE_SPACE, GAP, NEAREST, PLAUSIBILITY, POINTS, Work
from rbfhand.depth.support import ARM_CLUES, SKIN_CLUES, arm_support, skin_support
from rbfhand.depth.view import DepthView
from rbfhand.hand.anatomy import HAND_CAPSULES, SIZE
from rbfhand.hand.kinematics import joints_of, nodes_of
from rbfhand.hand.state import scale_of, turned
from rbfhand.kernels.jit import ZERO, f32, kernel
from rbfhand.search.hypotheses import SCORE
from rbfhand.search.verdict import LEAD

LEARNED = 5  # clues, which come first
_PIXEL, _OVERRULED, _FIT = range(LEARNED, LEARNED + 3)
_SKIN = _FIT + 10
_ARM = _SKIN + SKIN_CLUES
_CLUES = _ARM + ARM_CLUES + 1


def learned_clues(encoding: Encoding, starts: Array, hand: Array) -> Array:
    """Both networks' log odds, the error to expect, and `hand`'s distance from the nearest start, with its score."""
    apart = np.linalg.norm(joints_of(starts) - joints_of(hand), axis=2).mean(1)
    nearest = (apart - 10 * starts[:, SCORE]).argmin()
    return np.array(
        [encoding.place_odds, encoding.odds, encoding.log_error, math.log(apart[nearest] + 5), starts[nearest, SCORE]],
        np.float32,
    )


def all_clues(view: DepthView, learned: Array, lead: float, hand: Array, work: Work) -> Array:
    """`work` is as scoring `hand` on all of the view's evidence left it."""
    out = np.zeros(_CLUES, np.float32)
    out[:LEARNED], out[LEAD] = learned, lead
    out[_PIXEL], out[_OVERRULED] = math.log(view.distance / view.camera.fx), view.overruled
    _measure(hand, work.local, work.parts, f32(view.count * (view.distance / view.focal / SIZE) ** 2), out[_FIT:])
    skin_support(nodes_of(hand), view.patch, view.focal, out[_SKIN:])
    pixels, unit, nodes = read_only(view.frame.pixels), f32(view.frame.unit), nodes_of(turned(hand, view.axes))
    arm_support(nodes, pixels, unit, view.camera.intrinsics, np.empty(16, np.float32), out[_ARM:])
    return out


@kernel
def _measure(hand: Array, local: Array, parts: Array, area: float, out: Array) -> None:
    share = f32(1 / local.shape[1])
    typical = strays = on_hand = on_digits = ZERO
    for i in range(local.shape[1]):
        gap, capsule = np.sqrt(abs(local[GAP, i])), int(local[NEAREST, i])
        typical += share * min(gap, f32(3))
        strays += share * (gap > 12)
        on_hand += share * (capsule < HAND_CAPSULES)
        on_digits += share * (capsule < 15 and capsule % 3 > 0)
    out[0], out[1], out[2] = np.log(parts[POINTS] + 0.1), np.sqrt(parts[FREE_SPACE]), np.log(parts[PLAUSIBILITY] + 0.05)
    out[3], out[4], out[5], out[6] = typical, np.sqrt(strays), on_hand, np.sqrt(on_digits)
    out[7], out[8] = np.log(area * on_hand / scale_of(hand) ** 2 + 1e-3), max(-np.log(scale_of(hand)), 0)
    out[9] = max(parts[POINTS] - 2, 0)
