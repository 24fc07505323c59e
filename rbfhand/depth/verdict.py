"""What to believe about a fitted hand: whether it is one, whether its pose is right, and which joints are hidden.

The first two come from logistic regressions on simulated frames.
`python -m rbfhand.bench.verdict` writes their weights.
"""

import json
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth import cloud
from rbfhand.depth.energy import FREE_SPACE, GAP, NEAREST, PLAUSIBILITY, POINTS, Work
from rbfhand.depth.view import DepthView
from rbfhand.hand.anatomy import HAND_CAPSULES, SIZE
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import scale_of
from rbfhand.jit import ZERO, f32, kernel

WEIGHTS = Path(__file__).with_name("verdict.json")
IS_HAND, IS_RIGHT, IS_PROMISING = range(3)
FIT_CLUES = 10


def load(fit: bool) -> Array:
    """Weights (3, clues) for the log odds IS_HAND, IS_RIGHT (within 40 mm) and, before a search, IS_PROMISING."""
    return np.array(json.loads(WEIGHTS.read_bytes())["fit" if fit else "no_fit"])


def first_clues(view: DepthView, present: float) -> Array:
    """What is known of a place before it is searched: its traits and the initialiser's opinion. The rest is 0."""
    out = np.zeros(FIT_CLUES + len(view.traits) + 2, np.float32)
    out[FIT_CLUES:-2], out[-2:] = view.traits, (min(present, 1), 1)
    return out


def clues(view: DepthView, present: float, hand: Array, work: Work) -> Array:
    """All that the verdict goes by. `work` is as scoring `hand` on all of the view's evidence left it."""
    out = first_clues(view, present)
    _measure(hand, work.local, work.parts, f32(view.count * (view.distance / view.focal / SIZE) ** 2), out)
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


def hidden_joints(view: DepthView, hand: Array) -> Array:
    """(21,) bool: joints outside the frame, or farther behind the measured surface than their own flesh."""
    joints = nodes_of(hand)[:21]
    u, v = (joints[:, :2] / joints[:, 2:3] * view.focal + (cloud.MIDDLE + 0.5)).clip(0, cloud.PATCH - 1).astype(int).T
    surface = view.patch[v, u]
    return (surface < 0) | (surface > 0) & (surface < joints[:, 2] - 1.3 * np.maximum(joints[:, 3], 6) - 10)
