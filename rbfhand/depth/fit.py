"""The model fit: damped Gauss-Newton on `energy`, and fresh starts for single digits."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.energy import GAP, PROBE_WEIGHT, SPARE, Evidence, Work, X, Y, Z, evaluate, localise, loss, match, trespass
from rbfhand.hand.anatomy import CAPSULES, FIRST_PAD
from rbfhand.hand.kinematics import articulate
from rbfhand.hand.solver import Prior, descend, place_probes
from rbfhand.hand.state import ANGLES, FINGERS, STATE, scale_of
from rbfhand.jit import ONE, ZERO, f32, kernel

_DAMPING = 0.004
_SETTLED = 0.002  # a step that gains less than this share of the cost is the last


@kernel
def polish(states: Array, evidence: Evidence, count: int, prior: Prior, steps: int, work: Work, costs: Array) -> None:
    """Improve each state in place by up to `steps` steps; `costs` (N, 3) gets the parts of what is left."""
    trial = work.state
    for n in range(len(states)):
        for i in range(STATE):
            trial[i] = states[n, i]
        best, damping = f32(np.inf), f32(_DAMPING)
        for step in range(steps + 1):
            cost = evaluate(trial, evidence, count, prior, work, step < steps)
            gain = best - cost
            if gain > 0:
                best = cost
                for i in range(STATE):
                    states[n, i] = trial[i]
                for part in range(3):
                    costs[n, part] = work.parts[part]
            if step == steps or abs(gain) < f32(_SETTLED) * cost:
                break
            damping *= f32(0.6) if gain > 0 else f32(4)
            descend(work.normal, trial, damping)


@kernel
def propose_digit(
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
    padded = (left_over + 15) // 16 * 16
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
            place_probes(nodes, work.probes)
            for probe in range(5 * digit, 5 * digit + 5):
                cost += f32(PROBE_WEIGHT) * loss(trespass(state, work.probes[probe], evidence)[0])[0]
        if k < 0:
            present = cost
        elif cost < best:
            best, choice = cost, k
    for i in range(4):
        state[ANGLES + 4 * digit + i] = angles[choice, i]
    return best - present
