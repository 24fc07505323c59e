"""What the verdict goes by."""

import math

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.kernels.jit import ONE, f32, kernel
from rbfhand.kernels.simd import LANES, clip, load, spread, total
from rbfhand.search.hypotheses import SCORE
from rbfhand.thermal.appearance import ARM, RESIDUAL, Drawing
from rbfhand.thermal.evidence import ENERGY, NOISE, PIXEL, ROOM, SHORTFALL, SKIN, WINDOW, Evidence
from rbfhand.thermal.hypotheses import UNSEEN


def clues_of(
    opinions: tuple[float, ...],
    ridges: int,
    row: Array,
    hidden: Array,
    report: Array,
    evidence: Evidence,
    drawing: Drawing,
) -> list[float]:
    """All but the lead. See `Sighting` for the `opinions`."""
    levels = evidence.levels.tolist()
    reported, numbers = report.tolist(), row.tolist()
    contrast = max(levels[SKIN] - levels[ROOM], 0.1)
    unexplained, area, behind, on_skin = _measure(evidence.maps, drawing.parts)
    ratios = (
        unexplained / (levels[ENERGY] + 0.01),
        on_skin,
        area * max(levels[PIXEL], 10) ** 2,
        contrast,
        levels[NOISE] / contrast,
        levels[PIXEL],
        math.hypot(*numbers[: state.AXES]),
        *(cost + 1 for cost in reported[:UNSEEN]),
    )
    logs = [math.log(ratio if ratio > 1e-6 else 1e-6) for ratio in ratios]
    plain = levels[SKIN], behind, ridges, sum(hidden.tolist()), math.exp(numbers[SCORE])
    forearm, proportions = numbers[state.FOREARM : state.SHAPE], numbers[state.THICKNESS : state.STATE]
    return [*opinions, *logs, *plain, *forearm, *reported[UNSEEN:], *drawing.warmth.tolist(), *proportions]


@kernel
def _measure(maps: Array, parts: Array) -> tuple[float, float, float, float]:
    """The squared residuals; the hand's area; the background's warmth behind the arm; and the skin's residuals."""
    unexplained = area = arm = behind = on_skin = spread(0)
    for at in range(0, parts.shape[1], LANES):
        window, residual = load(maps[WINDOW], at), clip(load(parts[RESIDUAL], at), -1, 1)
        cover, on_arm = window * load(parts, at), window * load(parts[ARM], at)
        unexplained, area, arm = unexplained + window * residual * residual, area + cover - on_arm, arm + on_arm
        behind += on_arm * load(maps[SHORTFALL], at)
        on_skin += (cover - on_arm) * residual * residual
    return (
        total(unexplained),
        total(area),
        total(behind) / (total(arm) + ONE),
        total(on_skin) / (total(area) + f32(0.1)),
    )
