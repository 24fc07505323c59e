"""The model fit: damped Gauss-Newton on `energy`, and fresh starts for single digits."""

from collections.abc import Iterable, Mapping

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.energy import (
    GAP,
    PROBE_WEIGHT,
    SPARE,
    Evidence,
    Work,
    X,
    Y,
    Z,
    evaluate,
    localise,
    loss,
    match,
    trespass,
)
from rbfhand.depth.view import DepthView
from rbfhand.hand.anatomy import CAPSULES, FIRST_PAD
from rbfhand.hand.kinematics import articulate, nodes_of
from rbfhand.hand.solver import Prior, descend, place_probes
from rbfhand.hand.state import ANGLES, FINGERS, STATE, neutral, scale_of
from rbfhand.jit import ONE, ZERO, f32, kernel
from rbfhand.sensor import Wanted
from rbfhand.simd import LANES

_SETTLED = 0.002  # a step that gains less than this share of the cost is the last
_PRIOR_WEIGHT = 0.035  # the cost of one unit of log likelihood, as a share of what a good fit costs
_WORTH_TRYING = 0.2  # a digit's fresh start is polished if it costs at most this much more than the digit does now [mm]
_DAMPING = 0.004


class Fitter:
    """Fits hands to views, with one bank's prior."""

    def __init__(self, tables: Mapping[str, Array]) -> None:
        self.work = Work.new()
        self._tables = tables
        self._digit_angles = tables["digit_angles"]
        hands = neutral(self._digit_angles.shape[1])
        hands[:, ANGLES : ANGLES + 20] = np.concatenate(self._digit_angles, axis=1)
        nodes = nodes_of(hands)[..., :3]
        self._reaches = [
            np.ascontiguousarray(
                nodes[:, [4 * digit + 2, 4 * digit + 3, FIRST_PAD + digit]] - nodes[:, [4 * digit + 1]]
            )
            for digit in range(5)
        ]

    def prior(self, wanted: Wanted, cost: float = 1.0) -> Prior:
        """The prior for a frame on which a good fit costs about so much: the worse the data, the more it counts."""
        prior = Prior.of(self._tables, _PRIOR_WEIGHT * min(max(cost, 0.4), 2.5))
        return prior if wanted.shape is None else prior.with_shape(wanted.shape, wanted.certainty)

    def polish(self, view: DepthView, states: Array, prior: Prior, points: int, steps: int) -> Array:
        """Improve states (N, STATE) in place, on so many points, and return their costs. 0 steps only scores them."""
        costs = np.empty(len(states), np.float32)
        _polish(states, view.evidence, points, prior, steps, self.work, costs)
        return costs

    def retry_digits(
        self, view: DepthView, state: Array, prior: Prior, points: int, digits: Iterable[int] = range(5)
    ) -> None:
        """Start each digit afresh in turn, and keep what lowers the cost."""
        cost = self.polish(view, state[None], prior, points, 1)
        for digit in digits:
            trial, angles, reaches = state.copy(), self._digit_angles[digit], self._reaches[digit]
            if _propose_digit(trial, digit, angles, reaches, view.evidence, points, self.work) < _WORTH_TRYING:
                trial_cost = self.polish(view, trial[None], prior, points, 3)
                if trial_cost < cost:
                    state[:], cost = trial, trial_cost


@kernel
def _polish(states: Array, evidence: Evidence, count: int, prior: Prior, steps: int, work: Work, costs: Array) -> None:
    trial = work.state
    for n in range(len(states)):
        for i in range(STATE):
            trial[i] = states[n, i]
        best = costs[n] = f32(np.inf)
        damping = f32(_DAMPING)
        for step in range(steps + 1):
            cost = evaluate(trial, evidence, count, prior, work, step < steps)
            gain = best - cost
            if gain > 0:
                best = costs[n] = cost
                for i in range(STATE):
                    states[n, i] = trial[i]
            if step == steps or abs(gain) < f32(_SETTLED) * cost:
                break
            damping *= f32(0.6) if gain > 0 else f32(4)
            descend(work.normal, trial, damping)


@kernel
def _propose_digit(
    state: Array, digit: int, angles: Array, reaches: Array, evidence: Evidence, count: int, work: Work
) -> float:
    """Give one digit whichever of some other `angles` (K, 4) best explains what the rest of the hand leaves over.

    `reaches` (K, 3, 3) is where they put its three moving spheres, from its base. Returns the change in cost.
    """
    nodes, local = work.nodes, work.local
    articulate(state, nodes, work.slopes)
    eye = localise(state, evidence.points, count, local)
    for capsule in range(len(CAPSULES)):
        if capsule // 3 != digit:
            match(nodes, capsule, eye, local, count)
    left_over = 0
    for i in range(count):
        if local[GAP, i] > 9:
            local[X, left_over], local[Y, left_over], local[Z, left_over] = local[X, i], local[Y, i], local[Z, i]
            local[SPARE, left_over] = local[GAP, i]
            left_over += 1
    padded = left_over + LANES - 1 & -LANES
    base, tip, scale = 1 + 4 * digit, FIRST_PAD + digit, scale_of(state)
    stretch = state[FINGERS] if digit else ONE
    x, y, z = nodes[tip, 0], nodes[tip, 1], nodes[tip, 2]
    present, best, choice = ZERO, f32(np.inf), 0
    for k in range(-1, len(angles)):  # first the digit as it is
        if k >= 0:
            for axis in range(3):
                for bone in range(3):
                    node = tip if bone == 2 else base + 1 + bone
                    nodes[node, axis] = nodes[base, axis] + stretch * reaches[k, bone, axis]
            if (nodes[tip, 0] - x) ** 2 + (nodes[tip, 1] - y) ** 2 + (nodes[tip, 2] - z) ** 2 < 15**2:
                continue
        for i in range(padded):
            local[GAP, i] = local[SPARE, i]
        for capsule in range(3 * digit, 3 * digit + 3):
            match(nodes, capsule, eye, local, padded)
        cost = ZERO
        for i in range(left_over):
            cost += loss(np.sqrt(abs(local[GAP, i])) * scale)[0]
        cost /= f32(count)
        if cost < best:
            place_probes(nodes, work.probes[: 5 * digit + 5], 5 * digit)
            for probe in range(5 * digit, 5 * digit + 5):
                cost += f32(PROBE_WEIGHT) * loss(trespass(state, work.probes[probe], evidence)[0])[0]
        if k < 0:
            present = cost
        elif cost < best:
            best, choice = cost, k
    for i in range(4):
        state[ANGLES + 4 * digit + i] = angles[choice, i]
    return best - present
