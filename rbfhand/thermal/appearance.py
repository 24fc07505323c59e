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
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper
from rbfhand.kernels.simd import LANES, STEPS, Lanes, if_less, load, root, spread, store, total
from rbfhand.thermal.evidence import EXCESS, HALO, SHARPNESS, SHORTFALL, WINDOW, Evidence, X, Y
from rbfhand.thermal.silhouette import LAYERS, NEGATIVE, Canvas, picture, taps_for

# Digits are tinted towards their tips, and the forearm negatively towards the elbow.
TINTS = np.zeros(NODES, np.float32)
TINTS[1:21], TINTS[FIRST_PAD:ELBOW], TINTS[ELBOW] = np.tile([0, 0.6, 0.85, 1], 5), 1, -1
TINTS[2:4] = 0.25, 0.7

# The planes of `Drawing.parts`. The silhouette's layers stand for the palm, the digits and the far forearm. Then
# come the forearm as a whole, the room, more or less blur, the lens's glow, and skin that is warmer on one side.
ARM, ROOM, BLUR, GLOW, ACROSS, DOWN, PARTS = range(LAYERS, LAYERS + 7)
RESIDUAL, WEIGHT, _PLANES = range(PARTS, PARTS + 3)
ARM_FROM = 0.25  # the tint from which the forearm has its own temperature
TAPS = taps_for(0.75)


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
    def empty(cls, shape: tuple[int, int]) -> Drawing:
        hand = zeros(NODES, 4), zeros(*SLOPES), zeros(NODES, 4)
        padded = zeros(LANES + _PLANES * shape[0] * shape[1])
        parts = padded[LANES:].reshape(_PLANES, -1)
        return cls(Canvas.empty(shape), *hand, padded, parts, zeros(PARTS + 1, PARTS + 1), zeros(PARTS))


@helper
def render(state: Array, stretch: float, evidence: Evidence, drawing: Drawing) -> None:
    """Draw a hand `stretch` times as wide and that much less tall as the lens would; see `Lens.squareness`."""
    nodes, parts, maps, scale = drawing.nodes, drawing.parts, evidence.maps, scale_of(state)
    articulate(state, nodes, drawing.slopes)
    (a, b, _), discs = centre_of(state), drawing.discs
    for node in range(NODES):
        x, y, z = to_camera(state, nodes[node, 0], nodes[node, 1], nodes[node, 2])
        discs[node, 0], discs[node, 1] = a + (x - a) * stretch, b + (y - b) / stretch
        discs[node, 2], discs[node, 3] = z, nodes[node, 3] * scale
    picture(discs, TINTS, CAPSULES, TAPS, evidence.grid, drawing.canvas, discs, parts)
    pixels, columns = parts.shape[1], evidence.grid.places.shape[2] // 2
    for first in range(0, columns, LANES):
        column = load(STEPS, 0) + first
        inner = if_less(0, column, if_less(column, columns - 1, 1, 0), 0)
        for at in range(first, pixels, columns):
            cover, along = load(parts, at), load(parts[NEGATIVE], at)
            arm, hidden = min(along / ARM_FROM, cover), cover * load(maps[SHORTFALL], at)
            store(parts[ARM], at, arm)
            store(parts[NEGATIVE], at, along - arm * ARM_FROM)
            store(parts[ROOM], at, 1 - cover)
            store(parts[GLOW], at, (1 - cover) * load(maps[HALO], at))
            store(parts[ACROSS], at, cover * load(maps[X], at))
            store(parts[DOWN], at, cover * load(maps[Y], at))
            store(parts[RESIDUAL], at, load(maps[EXCESS], at) + hidden)
            above = load(parts, at - columns * (at >= columns))
            below = load(parts, at + columns * (at < pixels - columns))
            sides = load(drawing.padded, at + LANES - 1) + load(parts, at + 1) - 2 * cover
            store(parts[BLUR], at, above + below - 2 * cover + sides * inner)


@helper
def compare(
    evidence: Evidence, drawing: Drawing, softness: float, expected: Array, scored: bool
) -> tuple[float, float]:
    """Solve the parts' temperatures, and leave the residuals and their weights. Returns the costs of both.

    Residuals count less and less from `softness` variances on. `expected` (2, PARTS) has each part's usual temperature
    and its spread, as shares of the contrast. Unless `scored`, the residuals' cost is left out.
    """
    parts, maps, cost = drawing.parts, evidence.maps, spread(0)
    for at in range(0, parts.shape[1], LANES):
        weight = load(maps[WINDOW], at) * load(maps[SHARPNESS], at)
        store(parts[WEIGHT], at, weight / _excess(_residual(drawing, at), maps, at, softness))
    unusual = _solve_warmth(drawing, expected[0], expected[1])
    for at in range(0, parts.shape[1], LANES):
        residual = _residual(drawing, at)
        store(parts[RESIDUAL], at, residual)
        if scored:
            cost += load(maps[WINDOW], at) * _log(_excess(residual, maps, at, softness))
    return total(cost) * softness * HALF, unusual


@helper
def _residual(drawing: Drawing, at: int) -> Lanes:
    residual = load(drawing.parts[RESIDUAL], at)
    for k in range(PARTS):
        residual -= drawing.warmth[k] * load(drawing.parts[k], at)
    return residual


@helper
def _excess(residual: Lanes, maps: Array, at: int, softness: float) -> Lanes:
    return 1 + residual * residual * load(maps[SHARPNESS], at) * (ONE / softness)


@helper
def _log(value: Lanes) -> Lanes:
    """The natural logarithm of at least 1, nearly, and never above 8: from the logarithm of its fourth root."""
    value = root(root(value))
    return 8 * (value - 1) / (value + 1)


@helper
def _solve_warmth(drawing: Drawing, usual: Array, spreads: Array) -> float:
    """The parts' temperatures by weighted least squares. Returns how unusual they are, as a cost."""
    parts, moments = drawing.parts, drawing.moments
    for i in range(0, PARTS + 1, 2):
        for j in range(0, min(i + 2, PARTS), 3):
            a = b = c = d = e = f = spread(0)
            for at in range(0, parts.shape[1], LANES):
                weight = load(parts[WEIGHT], at)
                first, second = load(parts[i], at) * weight, load(parts[i + 1], at) * weight
                x, y, z = load(parts[j], at), load(parts[j + 1], at), load(parts[j + 2], at)
                a, b, c, d, e, f = (
                    a + first * x,
                    b + first * y,
                    c + first * z,
                    d + second * x,
                    e + second * y,
                    f + second * z,
                )
            moments[i, j], moments[i, j + 1], moments[i, j + 2] = total(a), total(b), total(c)
            moments[i + 1, j], moments[i + 1, j + 1], moments[i + 1, j + 2] = total(d), total(e), total(f)
    for j in range(PARTS):
        moments[j, j] += ONE / spreads[j] ** 2
        moments[PARTS, j] += usual[j] / spreads[j] ** 2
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
        cost += HALF * ((drawing.warmth[j] - usual[j]) / spreads[j]) ** 2
    return cost
