"""How a drawn hand's image changes with a step, as normal equations. Only the outline moves the hand."""

from typing import Any, NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import CAPSULES, ELBOW, NODE_CHAIN, NODES, RADII
from rbfhand.hand.kinematics import BY_CHAIN, BY_WIDTH
from rbfhand.hand.state import GIRTH, SIZE, STEP, TO_STEP, scale_of, to_camera, turn_to_hand
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper
from rbfhand.kernels.simd import LANES, Lanes, first_lane, load, magnitude, spread, store, which_less
from rbfhand.thermal.appearance import ARM, ARM_FROM, PARTS, ROOM, TAPS, TINTS, WEIGHT, Drawing
from rbfhand.thermal.evidence import SHORTFALL, Evidence
from rbfhand.thermal.silhouette import COVER, DISTANCE, NEGATIVE, OWNER, POSITIVE

# By whether a sample's index is odd, its weights in the three nearest pixels. They have the blur's mean and variance.
_MEAN, _SQUARE = (2 * TAPS[8::-2] @ np.arange(-2, 3, dtype=np.float32) ** power for power in (1, 2))
_THREE = np.array([_SQUARE - _MEAN, 2 - 2 * _SQUARE, _SQUARE + _MEAN]) / 4
_SPLAT = np.array([_THREE, _THREE[::-1]])
# The entries of a step but the size, in two vectors. The second is the fingers', which most pixels do not depend on.
_MOVED, _FINGERS = 2 * LANES, range(10, 26)
_ENTRY = np.array([*(i for i in range(STEP) if i not in _FINGERS and i != SIZE - TO_STEP), *_FINGERS])
_LANE = np.insert(np.argsort(_ENTRY), SIZE - TO_STEP, 0)
_BY_FINGERS = (NODE_CHAIN[CAPSULES[:, 1]] - 1) // 4 == 0  # which capsules they move
# In a row: the first vector, the parts and residual, the second.
_PARTS, _HIGH, _ROW = LANES, LANES + PARTS + 1, 3 * LANES
_AT_ONCE = 7
_DRAWN = np.unique(CAPSULES)  # nodes


class Linearisation(NamedTuple):
    """Scratch memory."""

    motions: Array  # how each disc's place and radius change with a step
    jacobian: Array  # how each pixel does, with a border of one
    touched: Array  # for each vector and pixel of that, 1 if it and those above and below are not zero
    rows: Array  # those pixels, weighted
    products: Array  # of each entry of a row with the two vectors

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> Linearisation:
        rows, columns = shape
        jacobian, touched = zeros(2, rows + 2, columns + 2, LANES), zeros(2, rows + 2, columns + 2)
        return cls(
            zeros(NODES, 3, _MOVED), jacobian, touched, zeros(rows * columns, _ROW), zeros(_HIGH + LANES, _MOVED)
        )


@helper
def add_image(normal: Array, state: Array, evidence: Evidence, drawing: Drawing, work: Linearisation) -> None:
    """Add the normal equations of a hand that has just been drawn and compared."""
    _find_motions(state, drawing, work.motions)
    _find_jacobian(evidence, drawing, work)
    _add_products(normal, drawing, work)


@helper
def _find_motions(state: Array, drawing: Drawing, motions: Array) -> None:
    scale, nodes, slopes = scale_of(state), drawing.nodes, drawing.slopes
    for node in _DRAWN:
        x, y, z = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        cx, cy, cz = to_camera(state, x, y, z)
        disc, chain = drawing.discs[node], _LANE[6 + 4 * NODE_CHAIN[node]]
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
            for j in range(6):  # the chain's angles, of which the forearm has two; then palm width and finger length
                by, lane = (BY_CHAIN + j, chain + j) if j < 4 else (BY_WIDTH + j - 4, LANES + j - 6)
                if j >= 4 or j < 2 or node != ELBOW:
                    row[np.uint64(lane)] = (
                        gx * slopes[node, 0, by] + gy * slopes[node, 1, by] + gz * slopes[node, 2, by]
                    )
        motions[node, 2, _LANE[GIRTH - TO_STEP] + (node != ELBOW)] = zoom * RADII[node]


@helper
def _find_jacobian(evidence: Evidence, drawing: Drawing, work: Linearisation) -> None:
    """Each sample on the outline spreads its motion, times the step in temperature there, over 3×3 pixels."""
    distances = drawing.canvas.planes[DISTANCE]
    for row in range(len(distances)):
        for start in range(0, distances.shape[1], LANES):
            edges = which_less(magnitude(load(distances[row], start)), HALF)
            while edges:
                _spread_motion(np.uint64(row), np.uint64(start + first_lane(edges)), evidence, drawing, work)
                edges &= edges - 1


@helper
def _spread_motion(row: Any, column: Any, evidence: Evidence, drawing: Drawing, work: Linearisation) -> None:
    grid, warmth, (_, height, width) = evidence.grid, drawing.warmth, work.touched.shape
    owner = np.uint64(drawing.canvas.planes[OWNER, row, column])
    t = (drawing.canvas.planes[OWNER, row, column] - f32(owner)) * f32(2)
    a, b, s = np.uint64(CAPSULES[owner, 0]), np.uint64(CAPSULES[owner, 1]), ONE - t
    x = grid.places[0, row, column] - s * drawing.discs[a, 0] - t * drawing.discs[b, 0]
    y = grid.places[1, row, column] - s * drawing.discs[a, 1] - t * drawing.discs[b, 1]
    inverse = ONE / np.sqrt(x * x + y * y + f32(1e-12))
    x, y, tint = x * inverse, y * inverse, s * TINTS[a] + t * TINTS[b]
    top, left = np.int64(row >> np.uint64(1)), np.int64(column >> np.uint64(1))
    shortfall = evidence.maps[SHORTFALL, np.uint64(top * (width - 2) + left)]
    step = warmth[COVER] - warmth[ROOM] - shortfall + warmth[POSITIVE] * max(tint, ZERO)
    step += warmth[ARM] * min(max(-tint / f32(ARM_FROM), ZERO), ONE)
    step += warmth[NEGATIVE] * max(-tint - f32(ARM_FROM), ZERO)
    s, t = s * step / grid.pitch, t * step / grid.pitch
    for vector in range(1 + _BY_FINGERS[owner]):
        motion = _motion(work.motions, a, b, s, t, x, y, vector * LANES)
        for j in range(3):
            work.touched[np.uint64(vector), np.uint64(top + 1), np.uint64(left + j)] = 1
        for i in range(3):
            first, share = ((vector * height + top + i) * width + left) * LANES, _SPLAT[row & np.uint64(1), i] * motion
            for j in range(3):
                to = first + j * LANES
                store(work.jacobian, to, load(work.jacobian, to) + _SPLAT[column & np.uint64(1), j] * share)


@helper
def _motion(motions: Array, a: Any, b: Any, s: float, t: float, x: float, y: float, lane: int) -> Lanes:
    """How far the outline moves outwards, along (x, y), between discs `a` and `b`."""
    a, b = np.int64(a) * 3 * _MOVED + lane, np.int64(b) * 3 * _MOVED + lane
    first = x * load(motions, a) + y * load(motions, a + _MOVED) + load(motions, a + 2 * _MOVED)
    return s * first + t * (x * load(motions, b) + y * load(motions, b + _MOVED) + load(motions, b + 2 * _MOVED))


@helper
def _touched(touched: Array, at: int) -> int:
    """A bit for each of LANES pixels that is not zero."""
    width = touched.shape[1]
    return which_less(0, load(touched, at - width) + load(touched, at) + load(touched, at + width))


@helper
def _gather(parts: Array, work: Linearisation) -> tuple[int, int]:
    """Move the Jacobian to `rows`. Returns how many pixels the fingers move, which come first, and how many all do."""
    rows, jacobian, fingers, count = work.rows, work.jacobian, 0, 0
    _, height, width = work.touched.shape
    for vectors in (2, 1):
        fingers = count
        for row in range(1, height - 1):
            for start in range(1, width - 1, LANES):
                moved = _touched(work.touched[1], row * width + start)
                columns = moved if vectors == 2 else _touched(work.touched[0], row * width + start) & ~moved
                while columns:
                    column = start + first_lane(columns)
                    columns &= columns - 1
                    pixel = np.uint64((row - 1) * (width - 2) + column - 1)
                    weight = np.sqrt(parts[WEIGHT, pixel])
                    for vector in range(vectors):
                        at = ((vector * height + row) * width + column) * LANES
                        store(rows, count * _ROW + vector * _HIGH, weight * load(jacobian, at))
                        store(jacobian, at, 0)
                    for k in range(PARTS + 1):
                        rows[np.uint64(count), _PARTS + k] = weight * parts[k, pixel]
                    count += 1
    work.touched.reshape(work.touched.size)[:] = 0
    return fingers, count


@helper
def _multiply(rows: Array, count: int, entries: int, vector: int, products: Array) -> None:
    """The products of the rows' first entries with one of their vectors, summed over the first `count` rows."""
    for first in range(0, entries, _AT_ONCE):
        a = b = c = d = e = f = g = spread(0)
        for n in range(count):
            row, lanes = rows[n][first:], load(rows, n * _ROW + vector * _HIGH)
            a, b, c, d = a + row[0] * lanes, b + row[1] * lanes, c + row[2] * lanes, d + row[3] * lanes
            e, f, g = e + row[4] * lanes, f + row[5] * lanes, g + row[6] * lanes
        for k, sums in enumerate((a, b, c, d, e, f, g)):
            store(products, (first + k) * _MOVED + vector * LANES, sums)


@helper
def _add_products(normal: Array, drawing: Drawing, work: Linearisation) -> None:
    """Eliminate the parts' temperatures by their Schur complement."""
    (fingers, count), products = _gather(drawing.parts, work), work.products
    for vector, pixels, entries in ((0, count, _HIGH), (1, fingers, _HIGH + LANES)):
        _multiply(work.rows, pixels, entries, vector, products)
    for j in range(PARTS):
        for lane in (0, LANES):
            value = load(products, (_PARTS + j) * _MOVED + lane)
            for k in range(j):
                value -= drawing.moments[j, k] * load(products, (_PARTS + k) * _MOVED + lane)
            store(products, (_PARTS + j) * _MOVED + lane, value * drawing.moments[j, j])
    for i in range(_MOVED):
        row = i if i < LANES else i - LANES + _HIGH
        for lane in range(i & LANES, _MOVED, LANES):
            value = load(products, row * _MOVED + lane)
            for k in range(_PARTS, _PARTS + PARTS):
                value -= products[k, i] * load(products, k * _MOVED + lane)
            store(products, row * _MOVED + lane, value)
        for j in range(i, _MOVED):
            normal[np.uint64(max(_ENTRY[i], _ENTRY[j])), np.uint64(min(_ENTRY[i], _ENTRY[j]))] += products[row, j]
        normal[STEP, _ENTRY[i]] -= products[_PARTS + PARTS, i]
