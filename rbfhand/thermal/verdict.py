"""What to believe about a hand fitted to a thermal image: whether it is one, and whether its pose is right.

Both come from small perceptrons, fitted on simulated frames. Clues are clipped to the range that those have seen.
`python -m rbfhand.bench.thermal_verdict` writes their weights.
"""

import math
from pathlib import Path

import numpy as np

from rbfhand import perceptron
from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.jit import ONE, f32, kernel
from rbfhand.simd import LANES, clip, load, spread, total
from rbfhand.thermal.appearance import ARM, RESIDUAL, Drawing
from rbfhand.thermal.evidence import ENERGY, NOISE, PIXEL, ROOM, SHORTFALL, SKIN, WINDOW, Evidence
from rbfhand.thermal.hypotheses import UNSEEN
from rbfhand.thermal.lens import PIXELS
from rbfhand.thermal.places import Place

WEIGHTS = Path(__file__).parents[1] / "trained" / "thermal_verdict.npz"


class Verdict:
    def __init__(self, fitting: bool) -> None:
        (self._lowest, self._highest), *self._layers = perceptron.load_layers(WEIGHTS, "fit" if fitting else "no_fit")

    def odds(self, clues: Array) -> list[float]:
        """The log odds that it is a hand, and that such a hand's pose is within 40 mm."""
        familiar = np.minimum(np.maximum(clues, self._lowest), self._highest)
        return list(perceptron.outputs(self._layers, familiar).tolist())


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
    return np.array([*[math.log(ratio if ratio > 1e-6 else 1e-6) for ratio in ratios], *plain, *rest], np.float32)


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
