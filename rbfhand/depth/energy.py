"""How badly a hand agrees with a depth patch [mm], and the derivatives of that.

Two terms: measured points should lie on the side of the skin that faces the camera, and no part of
the hand should lie where the camera saw through.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.depth.cloud import MIDDLE, PATCH
from rbfhand.hand.anatomy import CAPSULES, FIRST_ARM_PROBE, HAND_CAPSULES, NODES, PROBE_SHARES, PROBES
from rbfhand.hand.kinematics import SLOPES, articulate
from rbfhand.hand.residuals import add_residual, complete, flush, new_sums
from rbfhand.hand.solver import Prior, add_contacts, new_normal, place_probes, start_with_prior
from rbfhand.hand.state import STATE, scale_of, to_camera, to_hand, turn_to_hand
from rbfhand.jit import HALF, ONE, ZERO, f32, helper
from rbfhand.simd import LANES, Lanes, clip, if_less, load, magnitude, root, spread, store, total

MOST_FITTED = 256  # points
PROBE_WEIGHT = 0.03  # of one probe, beside the mean over all points
_RIM = 0.85  # the share of a probe's radius that has to lie inside the outline
_NO_FOREARM = 0.06  # the cost of doing without one [mm]
_CONTACT_WEIGHT = 0.004
_MOST_AHEAD = 20.0  # a probe farther in front of the surface is more likely beside a nearer one [mm]
_SOFT, _CAP = 3.0, 50.0  # the loss is square below the first and levels off towards the second [mm]
# The rows of Work.local: each point in the hand's frame, and its match. The last four rows keep a copy of the match.
X, Y, Z, GAP, SHARE, NEAREST, SPARE, _COPY = range(8)
POINTS, FREE_SPACE, PLAUSIBILITY = range(3)  # the parts of a cost


class Evidence(NamedTuple):
    """A patch, prepared for the fit."""

    points: Array  # (3, MOST_FITTED) [mm]; every prefix is spread over the whole object
    maps: Array  # see segment.outline
    focal: float


class Work(NamedTuple):
    """Room for the kernels, which do not allocate."""

    nodes: Array
    slopes: Array
    probes: Array
    local: Array
    sums: Array
    normal: Array
    state: Array
    parts: Array

    @classmethod
    def new(cls) -> "Work":
        hand = zeros(NODES, 4), zeros(*SLOPES), zeros(len(PROBES), 4)
        return cls(*hand, zeros(_COPY + 4, MOST_FITTED), new_sums(), new_normal(), zeros(STATE), zeros(3))


@helper
def loss(residual: Lanes) -> tuple[Lanes, Lanes]:
    """A robust loss [mm], and the weight that makes least squares descend it."""
    length = root(residual * residual + f32(_SOFT * _SOFT))
    fade = ONE / (ONE + (length - f32(_SOFT)) * f32(1 / _CAP))
    return (length - f32(_SOFT)) * fade, fade * fade / length


@helper
def _facing(x: Lanes, y: Lanes, z: Lanes, eye: tuple[float, float, float]) -> tuple[Lanes, Lanes]:
    """An offset's length without the part that points away from the camera, and that part."""
    behind = max(x * eye[0] + y * eye[1] + z * eye[2], ZERO)
    return root(max(x * x + y * y + z * z - behind * behind, f32(1e-6))), behind


@helper
def match(nodes: Array, capsule: int, eye: tuple[float, float, float], local: Array, count: int) -> None:
    """Where one capsule is closer to a point than the GAP so far, note it, with the squared gap."""
    a, b = CAPSULES[capsule, 0], CAPSULES[capsule, 1]
    ax, ay, az, radius = nodes[a, 0], nodes[a, 1], nodes[a, 2], nodes[a, 3]
    dx, dy, dz, taper = nodes[b, 0] - ax, nodes[b, 1] - ay, nodes[b, 2] - az, nodes[b, 3] - radius
    inverse = ONE / (dx * dx + dy * dy + dz * dz + f32(1e-6))
    for at in range(0, count, LANES):
        x, y, z = _row(local, X, at) - ax, _row(local, Y, at) - ay, _row(local, Z, at) - az
        t = clip((x * dx + y * dy + z * dz + radius * taper) * inverse, ZERO, ONE)
        length, behind = _facing(x - t * dx, y - t * dy, z - t * dz, eye)
        height, least = length - radius - t * taper, _row(local, GAP, at)
        # Signed, so that a point inside one capsule is not content with the surface of another.
        gap = height * if_less(ZERO, behind, height, magnitude(height)) + behind * behind
        store(local, GAP * MOST_FITTED + at, min(gap, least))
        store(local, SHARE * MOST_FITTED + at, if_less(gap, least, t, _row(local, SHARE, at)))
        store(local, NEAREST * MOST_FITTED + at, if_less(gap, least, capsule, _row(local, NEAREST, at)))


@helper
def _row(local: Array, row: int, at: int) -> Lanes:
    return load(local, row * MOST_FITTED + at)


@helper
def _match_all(
    nodes: Array, first: int, stop: int, eye: tuple[float, float, float], local: Array, count: int, scale: float
) -> float:
    """`match` a range of capsules, and return the points' mean loss. SPARE gets their weights."""
    for capsule in range(first, stop):
        match(nodes, capsule, eye, local, count)
    costs = spread(0)
    for at in range(0, count, LANES):
        cost, weight = loss(root(magnitude(_row(local, GAP, at))) * scale)
        store(local, SPARE * MOST_FITTED + at, weight)
        costs += cost
    return total(costs) / f32(count)


@helper
def _copy_match(local: Array, count: int, source: int, target: int) -> None:
    for row in range(4):
        for at in range(0, count, LANES):
            store(local, (target + row) * MOST_FITTED + at, _row(local, source + row, at))


@helper
def localise(state: Array, points: Array, count: int, local: Array) -> tuple[float, float, float]:
    """Bring points into the hand's frame, with no match yet. Returns the line of sight in that frame."""
    for at in range(0, count, LANES):
        x, y, z = to_hand(state, _row(points, X, at), _row(points, Y, at), _row(points, Z, at))
        for row, values in enumerate((x, y, z, spread(1e9), spread(0), spread(0))):
            store(local, row * MOST_FITTED + at, values)
    return turn_to_hand(state, ZERO, ZERO, ONE)


@helper
def trespass(state: Array, probe: Array, evidence: Evidence) -> tuple[float, float, float, float, float]:
    """How far a sphere (x, y, z, radius) in the hand's frame reaches into space seen to be empty [mm].

    Also the direction in the camera frame in which that grows, and how much it grows with the radius.
    """
    x, y, z = to_camera(state, probe[0], probe[1], probe[2])
    radius, pixel = probe[3] * scale_of(state), max(z, ONE) / evidence.focal
    u, v = x / pixel + f32(MIDDLE), y / pixel + f32(MIDDLE)
    u, v = min(u, f32(PATCH - 2.001)) if u > 1 else ONE, min(v, f32(PATCH - 2.001)) if v > 1 else ONE
    column, row = int(u), int(v)
    u, v = u - f32(column), v - f32(row)
    edge = evidence.maps[0]
    top, bottom = edge[row, column + 1] - edge[row, column], edge[row + 1, column + 1] - edge[row + 1, column]
    down = edge[row + 1, column] + u * bottom - edge[row, column] - u * top
    outside = (edge[row, column] + u * top + v * down) * pixel + f32(_RIM) * radius - ONE
    if outside > 0:
        return outside, top + v * (bottom - top), down, ZERO, f32(_RIM)
    ahead = evidence.maps[2, row + (v > HALF), column + (u > HALF)] - z + HALF * radius
    return max(min(ahead, f32(_MOST_AHEAD)), ZERO), ZERO, ZERO, -ONE, HALF


@helper
def evaluate(state: Array, evidence: Evidence, count: int, prior: Prior, work: Work, derive: bool) -> float:
    """The cost of a state on the first `count` points, a multiple of LANES; its parts are left in `work.parts`.

    With `derive`, `work.normal` gets the normal equations.
    """
    nodes, slopes, local, normal = work.nodes, work.slopes, work.local, work.normal
    articulate(state, nodes, slopes)
    complete(nodes, slopes)
    place_probes(nodes, work.probes, 0)
    work.parts[PLAUSIBILITY] = start_with_prior(normal, state, prior)
    work.parts[PLAUSIBILITY] += add_contacts(normal, state, nodes, slopes, work.probes, f32(_CONTACT_WEIGHT))
    eye, scale = localise(state, evidence.points, count, local), scale_of(state)
    # Wrist and forearm may be missing: cut off by someone, or in a dark sleeve. Take whichever costs less.
    armless = _match_all(nodes, 0, HAND_CAPSULES, eye, local, count, scale)
    _copy_match(local, count, GAP, _COPY)
    armed = work.parts[POINTS] = _match_all(nodes, HAND_CAPSULES, len(CAPSULES), eye, local, count, scale)
    probes = len(PROBES)
    for i in range(FIRST_ARM_PROBE, probes):
        armed += f32(PROBE_WEIGHT) * loss(trespass(state, work.probes[i], evidence)[0])[0]
    if armless + f32(_NO_FOREARM) < armed:
        _copy_match(local, count, _COPY, GAP)
        work.parts[POINTS], probes = armless, FIRST_ARM_PROBE
        work.parts[PLAUSIBILITY] += f32(_NO_FOREARM)
    for i in range(count if derive else 0):
        capsule, t = int(local[NEAREST, i]), local[SHARE, i]
        a, b = CAPSULES[capsule, 0], CAPSULES[capsule, 1]
        x = local[X, i] - nodes[a, 0] - t * (nodes[b, 0] - nodes[a, 0])
        y = local[Y, i] - nodes[a, 1] - t * (nodes[b, 1] - nodes[a, 1])
        z = local[Z, i] - nodes[a, 2] - t * (nodes[b, 2] - nodes[a, 2])
        length, behind = _facing(x, y, z, eye)
        height = length - nodes[a, 3] - t * (nodes[b, 3] - nodes[a, 3])
        gap = np.sqrt(height * height + behind * behind) + f32(1e-9)
        out, back = -height / (gap * length), behind * (height / length - ONE) / gap
        growth = out * x + back * eye[0], out * y + back * eye[1], out * z + back * eye[2], -height / gap
        add_residual(work.sums, slopes, scale, (a, b, t), growth, gap * scale, local[SPARE, i] / f32(count))
    costs = ZERO
    for i in range(probes):
        depth, x, y, z, by_radius = trespass(state, work.probes[i], evidence)
        if depth > 0:
            cost, weight = loss(depth)
            costs += cost
            if derive:
                x, y, z = turn_to_hand(state, x, y, z)
                between, growth = (PROBES[i, 0], PROBES[i, 1], PROBE_SHARES[i]), (x, y, z, by_radius)
                add_residual(work.sums, slopes, scale, between, growth, depth, weight * f32(PROBE_WEIGHT))
    if derive:
        flush(work.sums, normal)
    work.parts[FREE_SPACE] = costs * f32(PROBE_WEIGHT)
    return work.parts[POINTS] + work.parts[FREE_SPACE] + work.parts[PLAUSIBILITY]
