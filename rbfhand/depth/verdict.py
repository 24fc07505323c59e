"""What to believe about a fitted hand: whether it is one, whether its pose is right, and which joints are hidden.

The first two come from logistic regressions on simulated frames.
`python -m rbfhand.bench.verdict` writes their weights.
"""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth import cloud
from rbfhand.depth.energy import FREE_SPACE, GAP, NEAREST, PLAUSIBILITY, POINTS, Work
from rbfhand.depth.traits import TRAITS
from rbfhand.depth.view import DepthView
from rbfhand.hand.anatomy import HAND_CAPSULES, SIZE
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import scale_of
from rbfhand.jit import ZERO, f32, kernel

WEIGHTS = Path(__file__).with_name("verdict.json")
# The clues: ten that `_measure` takes from the fit, the lead over the best rival pose, the traits, the
# initialiser's opinion; then what no regression learns, the cost and the distance; and a constant.
LEAD, FIRST_TRAIT = 10, 11
PRESENT, COST, DISTANCE, CONSTANT, CLUES = range(FIRST_TRAIT + TRAITS, FIRST_TRAIT + TRAITS + 5)
USUAL_LEAD, MOST_LEAD = 0.5, 0.7
_WORST_FIT = {True: 3.5, False: 9.0}  # with the fit and without, a cost that real hands rarely exceed [mm]


class Odds(NamedTuple):
    """Log odds."""

    hand: float  # that it is a hand
    right: float  # that it is, and its pose is within 40 mm
    promising: float  # that it is a hand, by what was known before the search


class Verdict(NamedTuple):
    weights: Array  # (3, CLUES), a row for each of the odds
    worst_fit: float

    @classmethod
    def load(cls, fit: bool) -> "Verdict":
        return cls(np.array(json.loads(WEIGHTS.read_bytes())["fit" if fit else "no_fit"]), _WORST_FIT[fit])

    def odds(self, clues: Array) -> Odds:
        """Real clutter can fit worse than any simulated thing; and most of a room is far, most hands near."""
        hand, right, promising = _weigh(self.weights, clues)
        misfit, far = 3 * max(clues.item(COST) - self.worst_fit, 0), max(clues.item(DISTANCE) / 1000 - 1, 0)
        hand -= misfit + far
        # The second regression is of hands alone, so the chances multiply.
        return Odds(hand, -math.log(math.exp(_softplus(-hand) + _softplus(-right)) - 1 + 1e-12), promising - far)


@kernel
def _weigh(weights: Array, clues: Array) -> tuple[float, float, float]:
    hand = right = promising = 0.0
    for k in range(CLUES):
        hand, right = hand + weights[0, k] * clues[k], right + weights[1, k] * clues[k]
        promising += weights[2, k] * clues[k]
    return hand, right, promising


def _softplus(x: float) -> float:
    return math.log1p(math.exp(min(x, 50)))


def first_clues(view: DepthView, present: float) -> Array:
    """What is known of a place before it is searched. The rest is 0."""
    out = np.zeros(CLUES, np.float32)
    out[FIRST_TRAIT:PRESENT], out[PRESENT], out[DISTANCE], out[CONSTANT] = (
        view.traits,
        min(present, 1),
        view.distance,
        1,
    )
    return out


def clues(view: DepthView, present: float, lead: float, hand: Array, work: Work) -> Array:
    """All that the verdict goes by. `work` is as scoring `hand` on all of the view's evidence left it."""
    out = first_clues(view, present)
    out[LEAD], out[COST] = lead, sum(work.parts.tolist())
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
    hidden = np.empty(21, np.bool_)
    _find_hidden(nodes_of(hand), view.patch, view.focal, hidden)
    return hidden


@kernel
def _find_hidden(nodes: Array, patch: Array, focal: float, hidden: Array) -> None:
    for joint in range(len(hidden)):
        x, y, z, radius = nodes[joint]
        u, v = x / z * focal + (cloud.MIDDLE + 0.5), y / z * focal + (cloud.MIDDLE + 0.5)
        surface = patch[int(min(v, cloud.PATCH - 1)) if v > 0 else 0, int(min(u, cloud.PATCH - 1)) if u > 0 else 0]
        hidden[joint] = surface < 0 or 0 < surface < z - 1.3 * max(radius, 6) - 10
