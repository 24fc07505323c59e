"""Gauss-Newton on a hand's state: the parts that are the same for every kind of measurement.

The normal equations are a matrix (STEP + 1, STEP + 1), of which the lower triangle is used. Its last
row is the gradient.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.anatomy import CONTACTS, ELBOW, NODE_CHAIN, PROBE_SHARES, PROBES, RADII
from rbfhand.hand.kinematics import BY_FINGERS, BY_WIDTH
from rbfhand.hand.state import ANGLES, GIRTH, LIMITS, SIZE, STATE, STEP, TO_STEP, scale_of, take_step
from rbfhand.jit import HALF, ONE, ZERO, f32, helper

FREE = STATE - ANGLES  # the numbers that have a prior
_ROW = 15  # the entries of a step that can move one point of the skin, and the residual
_SQUEEZE = 3.0  # how far flesh gives way [mm]
# The damping of each entry of a step, and the entry itself, are in proportion to how far it moves the skin.
_DAMPING = np.array([*[1] * 3, *[6400] * 3, *[60, 60, 30, 12] * 5, 100, 100, 20, 6400, 150, 400, 400], np.float32)
_KNOWN_SHAPE = np.array([2000, 10, 500, 1000], np.float32)  # thickness also depends on the camera and the distance


class Prior(NamedTuple):
    """A mixture of K Gaussians over a state's numbers from ANGLES on, with the size's logarithm in place of the size.

    The cost of a state is that of the Gaussian that suits it best.
    """

    means: Array  # (K, FREE)
    precisions: Array  # (K, FREE, FREE)
    floors: Array  # (K,) each Gaussian's cost at its mean

    @classmethod
    def weighted(cls, tables: Mapping[str, Array], weight: float) -> "Prior":
        """A bank's prior, with `weight` units of cost for each unit of log likelihood."""
        return cls(
            tables["prior_means"], tables["prior_precisions"] * f32(weight), tables["prior_floors"] * f32(weight)
        )

    def with_shape(self, shape: Array, certainty: float) -> "Prior":
        """The same prior for a hand whose shape (4,) is known, from not at all (0) to exactly (1)."""
        means, precisions = self.means.copy(), self.precisions.copy()
        means[:, -4:] = np.log(shape[0]), *shape[1:]
        precisions[:, -4:, -4:] += np.diag(_KNOWN_SHAPE * certainty)
        return Prior(means, precisions, self.floors)


@helper
def add_residual(
    normal: Array,
    state: Array,
    nodes: Array,
    slopes: Array,
    a: int,
    b: int,
    t: float,
    direction: tuple[float, float, float],
    by_radius: float,
    residual: float,
    weight: float,
) -> None:
    """Add a residual [mm] that depends on the sphere a share `t` of the way from node `a` to node `b`.

    It grows by `direction` (in the hand's frame) for each millimetre that the sphere moves, and by
    `by_radius` for each that it swells. Node `a` is on the same chain as `b`, or fixed to the palm.
    """
    scale, s = scale_of(state), ONE - t
    nx, ny, nz = direction[0] * scale, direction[1] * scale, direction[2] * scale
    x, y, z = _mix(nodes, a, b, t, 0), _mix(nodes, a, b, t, 1), _mix(nodes, a, b, t, 2)
    swell = by_radius * scale
    row = normal[STEP + 1]
    row[0], row[1], row[2] = nx, ny, nz
    row[3], row[4], row[5] = y * nz - z * ny, z * nx - x * nz, x * ny - y * nx
    for k in range(6):
        row[6 + k if k < 4 else 8 + k] = (
            nx * (s * slopes[a, k, 0] + t * slopes[b, k, 0])
            + ny * (s * slopes[a, k, 1] + t * slopes[b, k, 1])
            + nz * (s * slopes[a, k, 2] + t * slopes[b, k, 2])
        )
    row[10] = x * nx + y * ny + z * nz + swell * _mix(nodes, a, b, t, 3)
    row[11] = swell * (s * RADII[a] + (ZERO if b == ELBOW else t * RADII[b]))
    row[14] = residual
    if b == ELBOW:  # the forearm has two angles, and then its girth
        row[8] = swell * t * RADII[b]
    shift = 4 * NODE_CHAIN[b]
    for i in range(_ROW):
        line = normal[np.uint64(i if i < 6 else i + shift if i < 10 else i + SIZE - TO_STEP - 10)]
        value = weight * row[i]
        for j in range(6):
            line[j] += value * row[j]
        if i >= 6:
            for j in range(6, 10):
                line[np.uint64(j + shift)] += value * row[j]
        if i >= 10:
            for j in range(10, _ROW - 1):
                line[j + SIZE - TO_STEP - 10] += value * row[j]


assert (BY_WIDTH, BY_FINGERS, GIRTH - ANGLES) == (4, 5, 22)  # the order that add_residual relies on


@helper
def _mix(nodes: Array, a: int, b: int, t: float, column: int) -> float:
    return nodes[a, column] + t * (nodes[b, column] - nodes[a, column])


@helper
def place_probes(nodes: Array, probes: Array) -> None:
    """Fill `probes` (len(PROBES), 4) with centres and radii."""
    for i in range(len(PROBES)):
        for column in range(4):
            probes[i, column] = _mix(nodes, PROBES[i, 0], PROBES[i, 1], PROBE_SHARES[i], column)


@helper
def add_contacts(normal: Array, state: Array, nodes: Array, slopes: Array, probes: Array, weight: float) -> float:
    """Push apart digits that lie inside each other, with a `weight` for each mm². Returns the cost."""
    cost = ZERO
    for pair in range(len(CONTACTS)):
        i, j = CONTACTS[pair, 0], CONTACTS[pair, 1]
        x, y, z = probes[i, 0] - probes[j, 0], probes[i, 1] - probes[j, 1], probes[i, 2] - probes[j, 2]
        squared, touch = x * x + y * y + z * z + f32(1e-6), probes[i, 3] + probes[j, 3] - f32(_SQUEEZE)
        if squared < touch * touch:
            gap = np.sqrt(squared)
            cost += weight * HALF * (touch - gap) ** 2
            first, second = 6 + 4 * (i // 5), 6 + 4 * (j // 5)
            row = normal[STEP + 1]
            for k in range(8):
                a, b = PROBES[i if k < 4 else j, 0], PROBES[i if k < 4 else j, 1]
                moved = slopes[a, k % 4, 0] + slopes[b, k % 4, 0], slopes[a, k % 4, 1] + slopes[b, k % 4, 1]
                lifted = slopes[a, k % 4, 2] + slopes[b, k % 4, 2]
                row[k] = (x * moved[0] + y * moved[1] + z * lifted) / gap * (-HALF if k < 4 else HALF)
            for k in range(8):
                at = first + k if k < 4 else second + k - 4
                normal[STEP, at] += weight * row[k] * (touch - gap)
                for m in range(k + 1):
                    normal[at, first + m if m < 4 else second + m - 4] += weight * row[k] * row[m]
    return cost


@helper
def _deviate(state: Array, prior: Prior, k: int, offsets: Array, pulls: Array) -> float:
    """One Gaussian's cost; `pulls` gets its gradient."""
    for i in range(FREE):
        offsets[i] = state[ANGLES + i] - prior.means[k, i]
    offsets[SIZE - ANGLES] = np.log(state[SIZE]) - prior.means[k, SIZE - ANGLES]
    cost = prior.floors[k]
    for i in range(FREE):
        pull = ZERO
        for j in range(prior.means.shape[1]):
            pull += prior.precisions[k, i, j] * offsets[j]
        pulls[i] = pull
        cost += HALF * pull * offsets[i]
    return cost


@helper
def start_with_prior(normal: Array, state: Array, prior: Prior) -> float:
    """Reset the normal equations to the prior's. Returns its cost."""
    for i in range(STEP + 1):
        for j in range(STEP + 1):
            normal[i, j] = ZERO
    offsets, pulls = normal[STEP + 1], normal[STEP][6:]
    least, best = f32(np.inf), 0
    for k in range(len(prior.floors)):
        cost = _deviate(state, prior, k, offsets, pulls)
        if cost < least:
            least, best = cost, k
    for i in range(FREE):
        for j in range(FREE):
            normal[6 + i, 6 + j] = prior.precisions[best, i, j]
    return _deviate(state, prior, best, offsets, pulls)


@helper
def descend(normal: Array, state: Array, damping: float) -> None:
    """Solve the normal equations, which this destroys, and take the step."""
    step = normal[STEP]
    for i in range(STEP):
        normal[i, i] += damping * _DAMPING[i]
        at = i + TO_STEP
        if at >= ANGLES and state[at] == LIMITS[at, 1 if step[i] < 0 else 0]:  # pressed against a limit
            normal[i, i] *= f32(1e3)
    for j in range(STEP):  # LDLᵀ; the gradient's row rides along, which is the forward substitution
        column = normal[STEP + 1]
        for i in range(j, STEP + 1):
            column[i] = normal[i, j]
        inverse = ONE / max(column[j], f32(1e-12))
        for i in range(j + 1, STEP + 1):
            factor = column[i] * inverse
            line = normal[i]
            line[j] = factor
            for k in range(np.uint64(j + 1), np.uint64(i + 1)):
                line[k] -= factor * column[k]
    for i in range(STEP - 1, -1, -1):
        for j in range(i):
            step[j] -= normal[i, j] * step[i]
    for i in range(STEP):
        step[i] = -step[i]
    take_step(state, step)
