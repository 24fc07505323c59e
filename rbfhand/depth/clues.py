"""What the verdict goes by: the initialiser's and the finder's opinions, the shape, the fit, and the lead."""

import math

import numpy as np

from rbfhand.arrays import Array, read_only
from rbfhand.depth.energy import FREE_SPACE, GAP, NEAREST, PLAUSIBILITY, POINTS, Work
from rbfhand.depth.shape_statistics import STATISTICS
from rbfhand.depth.support import ARM_CLUES, SKIN_CLUES, arm_support, skin_support
from rbfhand.depth.view import DepthView
from rbfhand.hand.anatomy import HAND_CAPSULES, SIZE
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import scale_of, turned
from rbfhand.kernels.jit import ZERO, f32, kernel
from rbfhand.search.verdict import LEAD, PRESENCE

FOUND, _PIXEL, _SHAPE, EARLY = slice(1, 3), 3, 4, 4 + STATISTICS
_SKIN = EARLY + 10
_ARM = _SKIN + SKIN_CLUES
_CLUES = _ARM + ARM_CLUES + 1


def early_clues(view: DepthView, present: float, found: Array) -> Array:
    """What is known of a place before it is searched. The rest is 0."""
    out = np.zeros(_CLUES, np.float32)
    out[PRESENCE], out[FOUND], out[_SHAPE:EARLY] = min(present, 1), found, view.statistics
    out[_PIXEL] = math.log(view.distance / view.camera.fx)
    return out


def all_clues(view: DepthView, present: float, found: Array, lead: float, hand: Array, work: Work) -> Array:
    """`work` is as scoring `hand` on all of the view's evidence left it."""
    out = early_clues(view, present, found)
    out[LEAD] = lead
    _measure(hand, work.local, work.parts, f32(view.count * (view.distance / view.focal / SIZE) ** 2), out[EARLY:])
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
