"""Gauss-Newton on a hand's state: the parts that are the same for every kind of measurement.

The normal equations are a matrix (STEP + 1, STEP + 1), of which the lower triangle is used. Its last
row is the gradient. `new_normal` makes it wider, for vectors, and longer, for room to work in.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import CONTACTS, PROBE_SHARES, PROBES
from rbfhand.hand.kinematics import BY_CHAIN
from rbfhand.hand.state import ANGLES, LIMITS, SIZE, STATE, STEP, TO_STEP, take_step
from rbfhand.kernels.jit import HALF, ZERO, f32, helper
from rbfhand.kernels.simd import LANES, load, spread, store, total

FREE = STATE - ANGLES  # the numbers that have a prior
ROW = 3 * LANES  # of the normal equations
_OVERLAP = FREE - LANES  # two vectors cover the free numbers; the second starts here
_OWN = np.array(np.arange(LANES) < _OVERLAP, np.float32)  # the lanes of the first that the second lacks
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
    weight: float = 1.0  # the cost of each unit of log likelihood
    certainty: float = 0.0  # how well the shape in the means is known, from not at all (0) to exactly (1)

    @classmethod
    def of(cls, tables: Mapping[str, Array], weight: float = 1.0) -> Prior:
        """A bank's prior."""
        return cls(tables["prior_means"], tables["prior_precisions"], tables["prior_floors"], weight)

    def with_shape(self, shape: Array, certainty: float) -> Prior:
        """The same prior for a hand whose shape (4,) is known."""
        means, (size, *rest) = self.means.copy(), shape.tolist()
        means[:, -4:] = math.log(size), *rest
        return Prior(means, self.precisions, self.floors, self.weight, float(certainty))


def new_normal() -> Array:
    return zeros(2 * STEP + 2, ROW)


@helper
def _mix(nodes: Array, a: int, b: int, t: float, column: int) -> float:
    return nodes[a, column] + t * (nodes[b, column] - nodes[a, column])


@helper
def place_probes(nodes: Array, probes: Array, first: int) -> None:
    """Fill `probes` (len(PROBES) or fewer, 4) with centres and radii, from the `first` on."""
    for i in range(first, len(probes)):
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
                angle = BY_CHAIN + k % 4
                moved = slopes[a, 0, angle] + slopes[b, 0, angle], slopes[a, 1, angle] + slopes[b, 1, angle]
                lifted = slopes[a, 2, angle] + slopes[b, 2, angle]
                row[k] = (x * moved[0] + y * moved[1] + z * lifted) / gap * (-HALF if k < 4 else HALF)
            for k in range(8):
                at = first + k if k < 4 else second + k - 4
                normal[STEP, at] += weight * row[k] * (touch - gap)
                for m in range(k + 1):
                    normal[at, first + m if m < 4 else second + m - 4] += weight * row[k] * row[m]
    return cost


@helper
def clear(normal: Array) -> None:
    for at in range(0, (STEP + 1) * ROW, LANES):
        store(normal, at, 0)


@helper
def start_with_prior(normal: Array, state: Array, prior: Prior) -> float:
    """Reset the normal equations to the prior's. Returns its cost."""
    clear(normal)
    offsets, weight, log_size = normal[STEP + 1], f32(prior.weight), np.log(state[SIZE])
    least, best = f32(np.inf), 0
    for k in range(len(prior.floors)):
        for i in range(FREE):
            offsets[i] = (log_size if i == SIZE - ANGLES else state[ANGLES + i]) - prior.means[k, i]
        low = high = spread(0)
        for i in range(FREE):
            at = (k * FREE + i) * FREE
            low, high = (
                low + offsets[i] * load(prior.precisions, at),
                high + offsets[i] * load(prior.precisions, at + _OVERLAP),
            )
        cost = weight * (
            prior.floors[k] + HALF * total(low * load(offsets, 0) * load(_OWN, 0) + high * load(offsets, _OVERLAP))
        )
        if cost < least:
            least, best = cost, k
            store(normal, STEP * ROW + 6, weight * low)
            store(normal, STEP * ROW + 6 + _OVERLAP, weight * high)
    for i in range(FREE):
        for lane in (0, _OVERLAP):
            store(normal, (6 + i) * ROW + 6 + lane, weight * load(prior.precisions, (best * FREE + i) * FREE + lane))
    for k in range(4):  # all the Gaussians agree on a known shape
        at, precision = SIZE - TO_STEP + k, _KNOWN_SHAPE[k] * f32(prior.certainty)
        pull = precision * offsets[at - 6]
        normal[at, at], normal[STEP, at] = normal[at, at] + precision, normal[STEP, at] + pull
        least += HALF * pull * offsets[at - 6]
    return least


@helper
def start_with_hand(
    normal: Array, state: Array, prior: Prior, skin: tuple[Array, Array, Array], weight: float
) -> float:
    """Reset the normal equations to what holds of any hand: the prior, and `add_contacts` with this `weight`.

    `skin` has the state's nodes and slopes, and room for its probes. Returns the cost.
    """
    nodes, slopes, probes = skin
    place_probes(nodes, probes, 0)
    cost = start_with_prior(normal, state, prior)
    return cost + add_contacts(normal, state, nodes, slopes, probes, weight)


@helper
def descend(normal: Array, state: Array, damping: float) -> None:
    """Solve the normal equations, which this destroys, and take the step."""
    step = normal[STEP]
    for i in range(STEP):
        normal[i, i] += damping * _DAMPING[i]
        at = i + TO_STEP
        if at >= ANGLES and state[at] == LIMITS[at, 1 if step[i] < 0 else 0]:  # pressed against a limit
            normal[i, i] *= f32(1e3)
    factors = normal[STEP + 2 :]  # Lᵀ of LDLᵀ; the gradient's row rides along, which is the forward substitution
    for j in range(STEP):
        pivot = max(normal[j, j], f32(1e-12))
        for i in range(j + 1, STEP + 1):
            factors[j, i] = normal[i, j] / pivot
        for lane in range(j + 1 & -LANES, STEP, LANES):
            column = load(factors, j * ROW + lane) * pivot
            for i in range(max(j + 1, lane), STEP + 1):
                store(normal, i * ROW + lane, load(normal, i * ROW + lane) - factors[j, i] * column)
    for j in range(STEP):
        step[j] = -factors[j, STEP]
    for i in range(STEP - 1, 0, -1):
        for j in range(i):
            step[j] -= factors[j, i] * step[i]
    take_step(state, step)
