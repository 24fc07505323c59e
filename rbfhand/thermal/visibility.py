"""What shows of a drawn hand."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand.anatomy import BONES, CAPSULES, FIRST_PAD
from rbfhand.hand.kinematics import nodes_of
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, fixed_kernel, helper, kernel
from rbfhand.thermal.appearance import Drawing
from rbfhand.thermal.evidence import EXCESS, Evidence
from rbfhand.thermal.settings import DigitSettings
from rbfhand.thermal.silhouette import Grid, flatten, grid_of, pixel_at

_LENGTHS = BONES[:5].sum(1)
_BURIED = 22.0  # a joint this far behind another sphere's centre is not merely inside its own flesh [mm]


@helper
def _ramp(value: float, ends: tuple[float, float]) -> float:
    low, high = ends
    return min(max((value - f32(low)) / f32(high - low), ZERO), ONE)


@helper
def _apart(discs: Array, a: int, b: int) -> float:
    return np.sqrt((discs[a, 0] - discs[b, 0]) ** 2 + (discs[a, 1] - discs[b, 1]) ** 2)


@helper
def count_digits(evidence: Evidence, drawing: Drawing, settings: DigitSettings) -> tuple[float, float]:
    """How many digits are raised but do not show, and how many are raised, both by degrees.

    A digit does not show if it points at the sensor, lies in line with another, or ends where it is not warm.
    """
    nodes, discs, unseen, count = drawing.nodes, drawing.discs, ZERO, ZERO
    for digit in range(5):
        base, last, pad = 1 + 4 * digit, 3 + 4 * digit, FIRST_PAD + digit
        reach = np.sqrt(nodes[pad, 0] ** 2 + nodes[pad, 1] ** 2 + nodes[pad, 2] ** 2) - nodes[base, 1]
        raised = _ramp(reach / _LENGTHS[digit], settings.raised) if digit else _ramp(nodes[pad, 0], settings.thumb_out)
        if raised > 0:
            to_mm = nodes[last, 3] / discs[last, 2]
            shows = _ramp(_apart(discs, base, pad) * to_mm / _LENGTHS[digit], settings.across)
            for joint in range(1, 21):
                if joint % 4 != 1 and (joint - 1) // 4 != digit:
                    shows = min(shows, _ramp(_apart(discs, last, joint) * to_mm, settings.beside))
            x, y = HALF * (discs[last, 0] + discs[pad, 0]), HALF * (discs[last, 1] + discs[pad, 1])
            pixel = pixel_at(evidence.grid, x, y)
            shows = min(shows, _ramp(evidence.maps[EXCESS, pixel], settings.warm) if pixel >= 0 else ZERO)
            unseen, count = unseen + raised * (ONE - shows), count + raised
    return unseen, count


def hidden_joints(evidence: Evidence, drawing: Drawing) -> Array:
    """(21,) bool: the drawn hand's joints that are outside the frame, or behind another part of it."""
    hidden = np.empty(21, np.bool_)
    _find_hidden(evidence.grid, drawing.discs, hidden)
    return hidden


def hidden_by_itself(hand: Array, lens: Lens) -> Array:
    """The same for a state that has not been drawn."""
    hidden, discs = np.empty(21, np.bool_), nodes_of(hand)
    _flatten(discs)
    _find_hidden(grid_of(lens), discs, hidden)
    return hidden


@kernel
def _flatten(nodes: Array) -> None:
    for n in range(len(nodes)):
        flatten(nodes[n, 0], nodes[n, 1], nodes[n, 2], nodes[n, 3], nodes[n])


@fixed_kernel
def _find_hidden(grid: Grid, discs: Array, hidden: Array) -> None:
    for joint in range(len(hidden)):
        hidden[joint] = pixel_at(grid, discs[joint, 0], discs[joint, 1]) < 0
        for capsule in range(len(CAPSULES)):
            a, b = discs[CAPSULES[capsule, 0]], discs[CAPSULES[capsule, 1]]
            x, y, dx, dy = discs[joint, 0] - a[0], discs[joint, 1] - a[1], b[0] - a[0], b[1] - a[1]
            t = min(max((x * dx + y * dy) / (dx * dx + dy * dy + f32(1e-12)), ZERO), ONE)
            covered = (x - t * dx) ** 2 + (y - t * dy) ** 2 < (a[2] + t * (b[2] - a[2])) ** 2
            hidden[joint] |= covered and a[3] + t * (b[3] - a[3]) < discs[joint, 3] - f32(_BURIED)
