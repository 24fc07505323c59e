"""How badly a hand agrees with a depth patch [mm], and the derivatives of that.

Two terms: measured points should lie on the side of the skin that faces the camera, and no part of
the hand should lie where the camera saw through.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.depth.cloud import MIDDLE, PATCH
from rbfhand.depth.settings import ALL_POINTS, EnergySettings
from rbfhand.hand.anatomy import CAPSULES, FIRST_ARM_PROBE, HAND_CAPSULES, NODES, PROBE_SHARES, PROBES
from rbfhand.hand.kinematics import SLOPES, articulate
from rbfhand.hand.residuals import add_residual, complete, flush, new_sums
from rbfhand.hand.solver import Prior, new_normal, start_with_hand
from rbfhand.hand.state import scale_of, to_camera, to_hand, turn_to_hand
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper
from rbfhand.kernels.simd import LANES, Lanes, clip, if_less, load, magnitude, root, spread, store, total
from rbfhand.search.hypotheses import COLUMNS

# The rows of Work.local: each point in the hand's frame, and its match. The last four rows keep a copy of the match.
X, Y, Z, GAP, SHARE, NEAREST, SPARE, _COPY = range(8)
POINTS, FREE_SPACE, PLAUSIBILITY = range(3)  # the parts of a cost
_GRIP = 8.0, 100.0, 50.0  # the middle of where a thing in the hand can be, in the hand's frame [mm]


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
    trial: Array
    parts: Array

    @classmethod
    def new(cls) -> Work:
        hand = zeros(NODES, 4), zeros(*SLOPES), zeros(len(PROBES), 4)
        return cls(*hand, zeros(_COPY + 4, ALL_POINTS), new_sums(), new_normal(), zeros(COLUMNS), zeros(3))


@helper
def loss(residual: Lanes, settings: EnergySettings) -> tuple[Lanes, Lanes]:
    """A robust loss [mm], and the weight that makes least squares descend it."""
    soft = f32(settings.soft)
    length = root(residual * residual + soft * soft)
    fade = ONE / (ONE + (length - soft) * f32(1 / settings.cap))
    return (length - soft) * fade, fade * fade / length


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
        store(local, GAP * ALL_POINTS + at, min(gap, least))
        store(local, SHARE * ALL_POINTS + at, if_less(gap, least, t, _row(local, SHARE, at)))
        store(local, NEAREST * ALL_POINTS + at, if_less(gap, least, capsule, _row(local, NEAREST, at)))


@helper
def _row(local: Array, row: int, at: int) -> Lanes:
    return load(local, row * ALL_POINTS + at)


@helper
def _match_all(
    work: Work, capsules: range, eye: tuple[float, float, float], count: int, scale: float, settings: EnergySettings
) -> float:
    """`match` a range of capsules, and return the points' mean loss. SPARE gets their weights."""
    local = work.local
    for capsule in capsules:
        match(work.nodes, capsule, eye, local, count)
    costs = spread(0)
    for at in range(0, count, LANES):
        cost, weight = loss(root(magnitude(_row(local, GAP, at))) * scale, settings)
        store(local, SPARE * ALL_POINTS + at, weight)
        costs += cost
    return total(costs) / f32(count)


@helper
def _excuse_held(local: Array, count: int, scale: float, settings: EnergySettings) -> float:
    """What the points' mean loss falls by if those before the palm may be a thing's. _COPY gets the weights then."""
    spared = spread(0)
    for at in range(0, count, LANES):
        x, y, z = _row(local, X, at) - _GRIP[0], _row(local, Y, at) - _GRIP[1], _row(local, Z, at)
        edge = min(settings.grip - root(x * x + y * y + (z - _GRIP[2]) * (z - _GRIP[2])), z - settings.palm)
        excess = loss(root(max(_row(local, GAP, at), ZERO)) * scale, settings)[0] - settings.held
        share = if_less(ZERO, excess, clip(edge * 0.1, ZERO, ONE), ZERO) * settings.excused
        spared += share * excess
        store(local, _COPY * ALL_POINTS + at, _row(local, SPARE, at) * (1 - share))
    return total(spared) / f32(count)


@helper
def _copy_match(local: Array, count: int, source: int, target: int) -> None:
    for row in range(4):
        for at in range(0, count, LANES):
            store(local, (target + row) * ALL_POINTS + at, _row(local, source + row, at))


@helper
def localise(state: Array, points: Array, count: int, local: Array) -> tuple[float, float, float]:
    """Bring points into the hand's frame, with no match yet. Returns the line of sight in that frame."""
    for at in range(0, count, LANES):
        x, y, z = to_hand(state, _row(points, X, at), _row(points, Y, at), _row(points, Z, at))
        for row, values in enumerate((x, y, z, spread(1e9), spread(0), spread(0))):
            store(local, row * ALL_POINTS + at, values)
    return turn_to_hand(state, ZERO, ZERO, ONE)


@helper
def trespass(
    state: Array, probe: Array, evidence: Evidence, settings: EnergySettings
) -> tuple[float, float, float, float, float]:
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
    outside = (edge[row, column] + u * top + v * down) * pixel + f32(settings.rim) * radius - ONE
    if outside > 0:
        return outside, top + v * (bottom - top), down, ZERO, f32(settings.rim)
    ahead = evidence.maps[2, row + (v > HALF), column + (u > HALF)] - z + HALF * radius
    return max(min(ahead, f32(settings.most_ahead)), ZERO), ZERO, ZERO, -ONE, HALF


@helper
def evaluate(state: Array, steps_left: int, problem: tuple[Evidence, int, Prior, Work, EnergySettings]) -> float:
    """The cost of a state on the first so many points, a multiple of LANES; its parts are left in `work.parts`.

    If steps are left, `work.normal` gets the normal equations.
    """
    (evidence, count, prior, work, settings), derive = problem, steps_left > 0
    probe_weight, no_forearm = f32(settings.probe_weight), f32(settings.no_forearm)
    nodes, slopes, local, normal = work.nodes, work.slopes, work.local, work.normal
    articulate(state, nodes, slopes)
    if derive:
        complete(nodes, slopes)
    skin = nodes, slopes, work.probes
    work.parts[PLAUSIBILITY] = start_with_hand(normal, state, prior, skin, f32(settings.contact_weight))
    eye, scale = localise(state, evidence.points, count, local), scale_of(state)
    # Wrist and forearm may be missing: cut off by someone, or in a dark sleeve. Take whichever costs less.
    armless = _match_all(work, range(HAND_CAPSULES), eye, count, scale, settings)
    _copy_match(local, count, GAP, _COPY)
    armed = work.parts[POINTS] = _match_all(work, range(HAND_CAPSULES, len(CAPSULES)), eye, count, scale, settings)
    probes = len(PROBES)
    for i in range(FIRST_ARM_PROBE, probes):
        armed += probe_weight * loss(trespass(state, work.probes[i], evidence, settings)[0], settings)[0]
    if armless + no_forearm < armed:
        _copy_match(local, count, _COPY, GAP)
        work.parts[POINTS], probes = armless, FIRST_ARM_PROBE
        work.parts[PLAUSIBILITY] += no_forearm
    spared = _excuse_held(local, count, scale, settings)
    if spared > f32(settings.holding):
        work.parts[POINTS] -= spared
        work.parts[PLAUSIBILITY] += f32(settings.holding)
        for at in range(0, count, LANES):
            store(local, SPARE * ALL_POINTS + at, _row(local, _COPY, at))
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
        depth, x, y, z, by_radius = trespass(state, work.probes[i], evidence, settings)
        if depth > 0:
            cost, weight = loss(depth, settings)
            costs += cost
            if derive:
                x, y, z = turn_to_hand(state, x, y, z)
                between, growth = (PROBES[i, 0], PROBES[i, 1], PROBE_SHARES[i]), (x, y, z, by_radius)
                add_residual(work.sums, slopes, scale, between, growth, depth, weight * probe_weight)
    if derive:
        flush(work.sums, normal)
    work.parts[FREE_SPACE] = costs * probe_weight
    return work.parts[POINTS] + work.parts[FREE_SPACE] + work.parts[PLAUSIBILITY]
