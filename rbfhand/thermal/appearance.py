"""How a hand would look in a thermal image, and what that leaves unexplained.

The drawn map is the background plus a sum of parts, each with a temperature of its own. Those temperatures are
linear, so they are solved anew for every pose. That is why a warm room, cold fingers or a sleeve do not move the hand.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import CAPSULES, ELBOW, FIRST_PAD, NODES
from rbfhand.hand.kinematics import SLOPES, articulate
from rbfhand.hand.state import centre_of, scale_of, to_camera
from rbfhand.jit import HALF, ONE, ZERO, f32, helper
from rbfhand.simd import LANES, Lanes, load, root, spread, store, total
from rbfhand.thermal.evidence import EXCESS, HALO, SHARPNESS, SHORTFALL, WINDOW, Evidence, X, Y
from rbfhand.thermal.lens import COLUMNS, PIXELS
from rbfhand.thermal.silhouette import LAYERS, NEGATIVE, Canvas, develop, draw, flatten, taps_for

# Digits are tinted towards their tips, and the forearm negatively towards the elbow.
TINTS = np.zeros(NODES, np.float32)
TINTS[1:21], TINTS[FIRST_PAD:ELBOW], TINTS[ELBOW] = np.tile([0, 0.6, 0.85, 1], 5), 1, -1
TINTS[2:4] = 0.25, 0.7

# The planes of `Drawing.parts`. The silhouette's layers stand for the palm, the digits and the far forearm. Then
# come the forearm as a whole, the room, more or less blur, the lens's glow, and skin that is warmer on one side.
ARM, ROOM, BLUR, GLOW, ACROSS, DOWN, PARTS = range(LAYERS, LAYERS + 7)
RESIDUAL, WEIGHT, _PLANES = range(PARTS, PARTS + 3)
ARM_FROM = 0.25  # the tint from which the forearm has its own temperature
# Each part's usual temperature and its spread, as shares of the contrast.
USUAL = np.array([1, -0.15, 0, -0.1, 0, 0, 0, 0, 0], np.float32)
_SPREADS = np.array([0.15, 0.15, 0.5, 0.25, 0.05, 0.1, 0.08, 0.05, 0.05], np.float32)
TAPS = taps_for(0.75)
_INNER = np.array([0, *[1] * (COLUMNS - 2), 0], np.float32)


class Drawing(NamedTuple):
    """One hand as it was last drawn."""

    canvas: Canvas
    nodes: Array  # see `articulate`
    slopes: Array
    discs: Array  # see `flatten`
    padded: Array  # the parts, after LANES zeros
    parts: Array
    moments: Array  # (PARTS + 1, PARTS + 1) the parts' normal equations, factorised
    warmth: Array  # (PARTS,) their temperatures

    @classmethod
    def empty(cls) -> "Drawing":
        hand = zeros(NODES, 4), zeros(*SLOPES), zeros(NODES, 4)
        padded = zeros(LANES + _PLANES * PIXELS)
        parts = padded[LANES:].reshape(_PLANES, PIXELS)
        return cls(Canvas.empty(), *hand, padded, parts, zeros(PARTS + 1, PARTS + 1), zeros(PARTS))


@helper
def render(state: Array, stretch: float, evidence: Evidence, drawing: Drawing) -> None:
    """Draw a hand `stretch` times as wide and that much less tall as the lens would; see `Lens.squareness`."""
    nodes, parts, maps, scale = drawing.nodes, drawing.parts, evidence.maps, scale_of(state)
    articulate(state, nodes, drawing.slopes)
    a, b, _ = centre_of(state)
    for node in range(NODES):
        x, y, z = to_camera(state, nodes[node, 0], nodes[node, 1], nodes[node, 2])
        x, y = a + (x - a) * stretch, b + (y - b) / stretch
        flatten(x, y, z, nodes[node, 3] * scale, drawing.discs[node])
    draw(drawing.discs, TINTS, CAPSULES, evidence.grid, drawing.canvas)
    develop(drawing.canvas, TAPS, parts)
    for at in range(0, PIXELS, LANES):
        cover, along = load(parts, at), load(parts, NEGATIVE * PIXELS + at)
        arm, hidden = min(along / ARM_FROM, cover), cover * load(maps, SHORTFALL * PIXELS + at)
        store(parts, ARM * PIXELS + at, arm)
        store(parts, NEGATIVE * PIXELS + at, along - arm * ARM_FROM)
        store(parts, ROOM * PIXELS + at, 1 - cover)
        store(parts, GLOW * PIXELS + at, (1 - cover) * load(maps, HALO * PIXELS + at))
        store(parts, ACROSS * PIXELS + at, cover * load(maps, X * PIXELS + at))
        store(parts, DOWN * PIXELS + at, cover * load(maps, Y * PIXELS + at))
        store(parts, RESIDUAL * PIXELS + at, load(maps, EXCESS * PIXELS + at) + hidden)
        above, below = load(parts, at - COLUMNS * (at >= COLUMNS)), load(parts, at + COLUMNS * (at < PIXELS - COLUMNS))
        sides = load(drawing.padded, at + LANES - 1) + load(parts, at + 1) - 2 * cover
        store(parts, BLUR * PIXELS + at, above + below - 2 * cover + sides * load(_INNER, at % COLUMNS))


@helper
def compare(evidence: Evidence, drawing: Drawing, softness: float) -> tuple[float, float]:
    """Solve the parts' temperatures, and leave the residuals and their weights. Returns the costs of both.

    Residuals count less and less from `softness` variances on.
    """
    image = unusual = ZERO
    for solved in (False, True):
        image = _weigh(evidence, drawing, softness, solved)
        if not solved:
            unusual = _solve_warmth(drawing)
    return image, unusual


@helper
def _weigh(evidence: Evidence, drawing: Drawing, softness: float, solved: bool) -> float:
    parts, maps, cost = drawing.parts, evidence.maps, spread(0)
    for at in range(0, PIXELS, LANES):
        residual = load(parts, RESIDUAL * PIXELS + at)
        for k in range(PARTS):
            residual -= drawing.warmth[k] * load(parts, k * PIXELS + at)
        sharpness, window = load(maps, SHARPNESS * PIXELS + at), load(maps, WINDOW * PIXELS + at)
        excess = 1 + residual * residual * sharpness * (ONE / softness)
        cost += window * _log(excess)
        if solved:
            store(parts, RESIDUAL * PIXELS + at, residual)
        else:
            store(parts, WEIGHT * PIXELS + at, window * sharpness / excess)
    return total(cost) * softness * HALF


@helper
def _log(value: Lanes) -> Lanes:
    """The natural logarithm of at least 1, nearly, and never above 8: from the logarithm of its fourth root."""
    value = root(root(value))
    return 8 * (value - 1) / (value + 1)


@helper
def _solve_warmth(drawing: Drawing) -> float:
    """The parts' temperatures by weighted least squares. Returns how unusual they are, as a cost."""
    parts, moments = drawing.parts, drawing.moments
    for i in range(PARTS + 1):
        for j in range(0, min(i + 1, PARTS), 3):
            a = b = c = spread(0)
            for at in range(0, PIXELS, LANES):
                weighted = load(parts, i * PIXELS + at) * load(parts, WEIGHT * PIXELS + at)
                a += weighted * load(parts, j * PIXELS + at)
                b += weighted * load(parts, (j + 1) * PIXELS + at)
                c += weighted * load(parts, (j + 2) * PIXELS + at)
            moments[i, j], moments[i, j + 1], moments[i, j + 2] = total(a), total(b), total(c)
    for j in range(PARTS):
        moments[j, j] += ONE / _SPREADS[j] ** 2
        moments[PARTS, j] += USUAL[j] / _SPREADS[j] ** 2
    for j in range(PARTS):  # Cholesky; the right-hand side rides along, and the diagonal is kept inverted
        for i in range(j, PARTS + 1):
            value = moments[i, j]
            for k in range(j):
                value -= moments[i, k] * moments[j, k]
            moments[i, j] = ONE / np.sqrt(max(value, f32(1e-6))) if i == j else value * moments[j, j]
    cost = ZERO
    for j in range(PARTS - 1, -1, -1):
        value = moments[PARTS, j]
        for k in range(j + 1, PARTS):
            value -= moments[k, j] * drawing.warmth[k]
        drawing.warmth[j] = value * moments[j, j]
        cost += HALF * ((drawing.warmth[j] - USUAL[j]) / _SPREADS[j]) ** 2
    return cost
