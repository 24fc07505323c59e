"""What to believe about an attempt: whether it is a hand, and whether its pose is right.

Both come from perceptrons on the sensor's clues. `python -m rbfhand.refit` fits them to simulated frames.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.kernels import perceptron
from rbfhand.search.settings import Settings, VerdictSettings

PLACE, LEAD = 0, -1  # every sensor's first clue is its detector's opinion, and its last the lead over rival poses
PARTS = "limits", "attempt_layers"
FINDER = "finder"  # the name among a sensor's weights of what its detector has learned, if anything


def stored_name(fit: bool, part: str) -> str:
    return f"{'with' if fit else 'without'}_fit_{part}"


class Verdict(NamedTuple):
    limits: list[Array]  # each clue's lowest and highest value, or nothing
    attempt_layers: list[Array]
    settings: VerdictSettings
    worst_cost: float
    finder_layers: list[Array]

    @classmethod
    def load(cls, weights: Path, settings: Settings, fit: bool) -> Verdict:
        limits, attempt = (perceptron.load_layers(weights, stored_name(fit, part)) for part in PARTS)
        finder = perceptron.load_layers(weights, FINDER)
        return cls(limits, attempt, settings.verdict, settings.mode(fit).worst_cost, finder)

    def on_attempt(self, clues: Array, cost: float, distance: float) -> tuple[float, float]:
        """The log odds that it is a hand, `distance` [mm] away, and that such a hand's pose is within 40 mm."""
        hand, right = perceptron.outputs(self.attempt_layers, self._clipped(clues)).tolist()
        return hand - self.settings.misfit_penalty * max(cost - self.worst_cost, 0) - self._far(distance), right

    def lump_penalty(self, clues: Array) -> float:
        """What to take off the log odds of a new hand if its place did not look like one."""
        shortfall: float = max(self.settings.lump_odds - clues.item(PLACE), 0)
        return self.settings.lump_penalty * shortfall

    def _clipped(self, clues: Array) -> Array:
        return np.minimum(np.maximum(clues, self.limits[0]), self.limits[1]) if self.limits else clues

    def _far(self, distance: float) -> float:
        return max(distance - self.settings.far, 0) / 1000
