"""What to believe about a hand fitted to a thermal image: whether it is one, and whether its pose is right.

Both are logistic regressions, on simulated frames, of the clues and their squares.
`python -m rbfhand.bench.thermal_verdict` writes their weights.
"""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.jit import ONE, f32, kernel
from rbfhand.simd import LANES, clip, load, spread, total
from rbfhand.thermal.appearance import ARM, RESIDUAL, Drawing
from rbfhand.thermal.evidence import ENERGY, NOISE, PIXEL, ROOM, SHORTFALL, SKIN, WINDOW, Evidence
from rbfhand.thermal.hypotheses import UNSEEN
from rbfhand.thermal.lens import PIXELS
from rbfhand.thermal.places import Place

WEIGHTS = Path(__file__).with_name("verdict.json")


class Verdict(NamedTuple):
    lowest: Array  # clues are clipped to the range that the regressions have seen
    highest: Array
    weights: Array  # (2, 2 * clues + 1)

    @classmethod
    def load(cls, fitting: bool) -> "Verdict":
        stored = json.loads(WEIGHTS.read_bytes())["fit" if fitting else "no_fit"]
        return cls(*(np.array(stored[name]) for name in cls._fields))

    def terms(self, clues: Array) -> Array:
        """What the regressions weigh, for clues (N, n)."""
        terms = np.empty((len(clues), 2 * clues.shape[1] + 1))
        _expand(clues, *self, terms)
        return terms

    def odds(self, clues: Array) -> tuple[float, float]:
        """The log odds that it is a hand, and that such a hand's pose is within 40 mm."""
        return _expand(clues[None], *self, np.empty((1, self.weights.shape[1])))


@kernel
def _expand(clues: Array, lowest: Array, highest: Array, weights: Array, terms: Array) -> tuple[float, float]:
    """Fill `terms`, and weigh its last row."""
    count, hand, right = len(lowest), 0.0, 0.0
    for n in range(len(clues)):
        for k in range(count):
            scaled = 2 * (clues[n, k] - lowest[k]) / (highest[k] - lowest[k]) - 1
            terms[n, k] = -1 if scaled < -1 else 1 if scaled > 1 else scaled
            terms[n, count + k] = terms[n, k] ** 2
        terms[n, -1] = 1
    for k in range(weights.shape[1]):
        hand, right = hand + weights[0, k] * terms[-1, k], right + weights[1, k] * terms[-1, k]
    return hand, right


def clues(
    place: Place,
    agreement: tuple[float, float],
    ridges: int,
    hand: Array,
    hidden: Array,
    report: Array,
    evidence: Evidence,
    drawing: Drawing,
) -> Array:
    """All that the verdict goes by. `agreement` is the chosen face's share by the initialiser and by the fit."""
    levels, present = evidence.levels.tolist(), min(max(sum(place.chances.tolist()), 0.02), 0.99)
    reported, numbers = report.tolist(), hand.tolist()
    contrast = max(levels[SKIN] - levels[ROOM], 0.1)
    unexplained, area, behind, on_skin = _measure(evidence.maps, drawing.parts)
    ratios = (
        present / (1 - present),
        max(place.met, 0.05),
        unexplained / (levels[ENERGY] + 0.01),
        on_skin,
        area * max(levels[PIXEL], 10) ** 2,
        contrast,
        levels[NOISE] / contrast,
        levels[PIXEL],
        math.hypot(*numbers[: state.AXES]),
        *(cost + 1 for cost in reported[:UNSEEN]),
    )
    plain = (
        levels[SKIN],
        behind,
        ridges,
        sum(hidden.tolist()),
        *agreement,
        *numbers[state.FOREARM : state.GIRTH + 1],
    )
    rest = *reported[UNSEEN:], *drawing.warmth.tolist(), *numbers[state.THICKNESS :]
    return np.array([*[math.log(ratio if ratio > 1e-6 else 1e-6) for ratio in ratios], *plain, *rest], float)


@kernel
def _measure(maps: Array, parts: Array) -> tuple[float, float, float, float]:
    """The squared residuals; the hand's area; the background's warmth behind the arm; and the skin's residuals."""
    unexplained = area = arm = behind = on_skin = spread(0)
    for at in range(0, PIXELS, LANES):
        window, residual = load(maps, WINDOW * PIXELS + at), clip(load(parts, RESIDUAL * PIXELS + at), -1, 1)
        cover, on_arm = window * load(parts, at), window * load(parts, ARM * PIXELS + at)
        unexplained, area, arm = unexplained + window * residual * residual, area + cover - on_arm, arm + on_arm
        behind += on_arm * load(maps, SHORTFALL * PIXELS + at)
        on_skin += (cover - on_arm) * residual * residual
    return (
        total(unexplained),
        total(area),
        total(behind) / (total(arm) + ONE),
        total(on_skin) / (total(area) + f32(0.1)),
    )
