"""How a drawn hand's image changes with a step, as normal equations. Only the outline moves the hand."""

from typing import Any, NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import CAPSULES, ELBOW, NODE_CHAIN, NODES, RADII
from rbfhand.hand.kinematics import BY_WIDTH, SLOPES
from rbfhand.hand.state import GIRTH, SIZE, STEP, TO_STEP, scale_of, to_camera, turn_to_hand
from rbfhand.jit import HALF, ONE, ZERO, f32, helper
from rbfhand.simd import LANES, Lanes, first_lane, load, magnitude, multiply, store, which_less
from rbfhand.thermal.appearance import ARM, ARM_FROM, PARTS, ROOM, TAPS, TINTS, WEIGHT, Drawing
from rbfhand.thermal.evidence import SHORTFALL, Evidence
from rbfhand.thermal.lens import COLUMNS, PIXELS, ROWS
from rbfhand.thermal.silhouette import COVER, DISTANCE, NEGATIVE, OWNER, POSITIVE, SAMPLES, WIDTH

# By whether a sample's index is odd, its weights in the four pixels that it reaches most.
_SPLAT = np.array([TAPS[8:0:-2], TAPS[7::-2]]) / TAPS[1:-1].sum()
_MOVED = 2 * LANES  # the entries of a step but the size
_ENTRY = np.delete(np.arange(STEP), SIZE - TO_STEP)
_STRIDE = COLUMNS + 4  # of the Jacobian's pixels, which have a margin


class Linearisation(NamedTuple):
    """Scratch memory."""

    motions: Array  # how each disc's place and radius change with a step
    jacobian: Array  # how each pixel does
    rows: Array  # the same for the pixels that change, weighted, and then their parts and residual
    products: Array

    @classmethod
    def empty(cls) -> "Linearisation":
        rows, products = zeros(PIXELS, _MOVED + LANES), zeros(_MOVED + PARTS + 1, _MOVED)
        return cls(zeros(NODES, 3, _MOVED), zeros((ROWS + 4) * _STRIDE, _MOVED), rows, products)


@helper
def add_image(normal: Array, state: Array, evidence: Evidence, drawing: Drawing, work: Linearisation) -> None:
    """Add the normal equations of a hand that has just been drawn and compared."""
    _find_motions(state, drawing, work.motions)
    _find_jacobian(evidence, drawing, work.motions, work.jacobian)
    _add_products(normal, drawing, work)


@helper
def _find_motions(state: Array, drawing: Drawing, motions: Array) -> None:
    scale, nodes, slopes = scale_of(state), drawing.nodes, drawing.slopes
    for node in range(NODES):
        x, y, z = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        cx, cy, cz = to_camera(state, x, y, z)
        disc, chain = drawing.discs[node], 6 + 4 * NODE_CHAIN[node]
        inverse = ONE / max(cz + disc[3], f32(20))
        zoom = f32(2) * inverse * scale  # of the plane, for each millimetre of the 180 mm hand
        sx, sy, sz = turn_to_hand(state, cx, cy, cz + disc[3])
        for k in range(3):
            shrink = disc[k] * inverse * scale / disc[3]
            gx, gy, gz = turn_to_hand(state, zoom * f32(k == 0), zoom * f32(k == 1), ZERO)
            gx, gy, gz = gx - shrink * sx, gy - shrink * sy, gz - shrink * sz
            row = motions[node, k]
            row[0], row[1], row[2] = gx, gy, gz
            row[3], row[4], row[5] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
            for j in range(SLOPES):
                moved = gx * slopes[node, j, 0] + gy * slopes[node, j, 1] + gz * slopes[node, j, 2]
                if j >= BY_WIDTH or j < 2 or node != ELBOW:
                    row[np.uint64(chain + j if j < BY_WIDTH else _MOVED - SLOPES + j)] = moved
        motions[node, 2, GIRTH - TO_STEP + (node != ELBOW)] = zoom * RADII[node]


@helper
def _find_jacobian(evidence: Evidence, drawing: Drawing, motions: Array, jacobian: Array) -> None:
    """Each sample on the outline spreads its motion, times the step in temperature there, over 4×4 pixels."""
    planes, grid, warmth = drawing.canvas.planes, evidence.grid, drawing.warmth
    for start in range(0, SAMPLES, LANES):
        edges = which_less(magnitude(load(planes, DISTANCE + start)), HALF)
        while edges:
            at = np.uint64(start + first_lane(edges))
            edges &= edges - 1
            row, column = at // np.uint64(WIDTH), at % np.uint64(WIDTH)
            owner = np.uint64(planes[np.uint64(OWNER) + at])
            t = (planes[np.uint64(OWNER) + at] - f32(owner)) * f32(2)
            a, b, s = np.uint64(CAPSULES[owner, 0]), np.uint64(CAPSULES[owner, 1]), ONE - t
            x = grid.places[0, row, column] - s * drawing.discs[a, 0] - t * drawing.discs[b, 0]
            y = grid.places[1, row, column] - s * drawing.discs[a, 1] - t * drawing.discs[b, 1]
            inverse = ONE / np.sqrt(x * x + y * y + f32(1e-12))
            x, y, tint = x * inverse, y * inverse, s * TINTS[a] + t * TINTS[b]
            pixel = (row >> np.uint64(1)) * np.uint64(COLUMNS) + (column >> np.uint64(1))
            step = warmth[COVER] - warmth[ROOM] - evidence.maps[SHORTFALL, pixel] + warmth[POSITIVE] * max(tint, ZERO)
            step += warmth[ARM] * min(max(-tint / f32(ARM_FROM), ZERO), ONE)
            step += warmth[NEGATIVE] * max(-tint - f32(ARM_FROM), ZERO)
            s, t = s * step / grid.pitch, t * step / grid.pitch
            low, high = _motion(motions, a, b, s, t, x, y, 0), _motion(motions, a, b, s, t, x, y, LANES)
            corner = (np.int64(row) + 1 >> 1) * _STRIDE + (np.int64(column) + 1 >> 1)
            for i in range(4):
                for j in range(4):
                    to = (corner + i * _STRIDE + j) * _MOVED
                    share = _SPLAT[row & np.uint64(1), i] * _SPLAT[column & np.uint64(1), j]
                    store(jacobian, to, load(jacobian, to) + share * low)
                    store(jacobian, to + LANES, load(jacobian, to + LANES) + share * high)


@helper
def _motion(motions: Array, a: Any, b: Any, s: float, t: float, x: float, y: float, lane: int) -> Lanes:
    """How far the outline moves outwards, along (x, y), between discs `a` and `b`."""
    a, b = np.int64(a) * 3 * _MOVED + lane, np.int64(b) * 3 * _MOVED + lane
    first = x * load(motions, a) + y * load(motions, a + _MOVED) + load(motions, a + 2 * _MOVED)
    return s * first + t * (x * load(motions, b) + y * load(motions, b + _MOVED) + load(motions, b + 2 * _MOVED))


@helper
def _add_products(normal: Array, drawing: Drawing, work: Linearisation) -> None:
    """Eliminate the parts' temperatures by their Schur complement. This also clears the Jacobian."""
    rows, parts, products, jacobian, count = work.rows, drawing.parts, work.products, work.jacobian, 0
    for pixel in range(PIXELS):
        at = (pixel // COLUMNS + 2) * _STRIDE + pixel % COLUMNS + 2
        if jacobian[at, 0] != 0:
            weight = np.sqrt(parts[WEIGHT, pixel])
            for lane in (0, LANES):
                store(rows, count * rows.shape[1] + lane, weight * load(jacobian, at * _MOVED + lane))
                store(jacobian, at * _MOVED + lane, 0)
            for k in range(PARTS + 1):
                rows[count, _MOVED + k] = weight * parts[k, pixel]
            count += 1
    multiply(rows.T, rows, count, products)
    for j in range(PARTS):
        for lane in (0, LANES):
            value = load(products, (_MOVED + j) * _MOVED + lane)
            for k in range(j):
                value -= drawing.moments[j, k] * load(products, (_MOVED + k) * _MOVED + lane)
            store(products, (_MOVED + j) * _MOVED + lane, value * drawing.moments[j, j])
    for i in range(_MOVED):
        for lane in (0, LANES):
            value = load(products, i * _MOVED + lane)
            for k in range(_MOVED, _MOVED + PARTS):
                value -= products[k, i] * load(products, k * _MOVED + lane)
            store(products, i * _MOVED + lane, value)
    for i in range(_MOVED):
        line = normal[_ENTRY[i]]
        for j in range(i + 1):
            line[np.uint64(j + (j >= SIZE - TO_STEP))] += products[i, j]
        normal[STEP, _ENTRY[i]] -= products[_MOVED + PARTS, i]
