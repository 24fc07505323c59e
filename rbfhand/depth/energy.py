"""How badly a hand agrees with a depth patch [mm], and the derivatives of that.

Two terms: measured points should lie on the side of the skin that faces the camera, and no part of
the hand should lie where the camera saw through.
"""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.cloud import MIDDLE, PATCH
from rbfhand.hand.anatomy import CAPSULES, FIRST_ARM_PROBE, HAND_CAPSULES, NODES, PROBE_SHARES, PROBES
from rbfhand.hand.kinematics import SLOPES, articulate
from rbfhand.hand.solver import Prior, add_contacts, add_residual, place_probes, start_with_prior
from rbfhand.hand.state import STATE, STEP, scale_of, to_camera, to_hand, turn_to_hand
from rbfhand.jit import HALF, ONE, ZERO, f32, helper

MOST_FITTED = 256  # points
PROBE_WEIGHT = 0.03  # of one probe, beside the mean over all points
_RIM = 0.85  # the share of a probe's radius that has to lie inside the outline
_NO_FOREARM = 0.06  # the cost of doing without one [mm]
_CONTACT_WEIGHT = 0.004
_MOST_AHEAD = 20.0  # a probe farther in front of the surface is more likely beside a nearer one [mm]
_SOFT, _CAP = 3.0, 50.0  # the loss is square below the first and levels off towards the second [mm]
X, Y, Z, GAP, SHARE, NEAREST, SPARE = range(7)  # the rows of Work.local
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
    normal: Array
    state: Array
    parts: Array

    @classmethod
    def new(cls) -> "Work":
        shapes = (NODES, 4), (NODES, SLOPES, 3), (len(PROBES), 4), (7, MOST_FITTED), (STEP + 2, STEP + 1), STATE, 3
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))


@helper
def loss(residual: float) -> tuple[float, float]:
    """A robust loss [mm], and the weight that makes least squares descend it."""
    length = np.sqrt(residual * residual + f32(_SOFT * _SOFT))
    fade = ONE / (ONE + (length - f32(_SOFT)) * f32(1 / _CAP))
    return (length - f32(_SOFT)) * fade, fade * fade / length


@helper
def _facing(x: float, y: float, z: float, eye: tuple[float, float, float]) -> tuple[float, float]:
    """An offset's length without the part that points away from the camera, and that part."""
    behind = max(x * eye[0] + y * eye[1] + z * eye[2], ZERO)
    return np.sqrt(max(x * x + y * y + z * z - behind * behind, f32(1e-6))), behind


@helper
def match(nodes: Array, capsule: int, eye: tuple[float, float, float], local: Array, count: int) -> None:
    """Where one capsule is closer to a point than the GAP so far, note it, with the squared gap."""
    a, b = CAPSULES[capsule, 0], CAPSULES[capsule, 1]
    ax, ay, az, radius = nodes[a, 0], nodes[a, 1], nodes[a, 2], nodes[a, 3]
    dx, dy, dz, taper = nodes[b, 0] - ax, nodes[b, 1] - ay, nodes[b, 2] - az, nodes[b, 3] - radius
    inverse = ONE / (dx * dx + dy * dy + dz * dz + f32(1e-6))
    xs, ys, zs, gaps, shares, nearest = local[X], local[Y], local[Z], local[GAP], local[SHARE], local[NEAREST]
    for i in range(count):
        x, y, z = xs[i] - ax, ys[i] - ay, zs[i] - az
        t = min(max((x * dx + y * dy + z * dz + radius * taper) * inverse, ZERO), ONE)
        length, behind = _facing(x - t * dx, y - t * dy, z - t * dz, eye)
        height = length - radius - t * taper
        # Signed, so that a point inside one capsule is not content with the surface of another.
        gap = height * abs(height) + behind * behind if height > 0 or behind == 0 else height * height + behind * behind
        closer = np.copysign(HALF, gaps[i] - gap) + HALF  # blends, as a choice would compile to slow masked stores
        gaps[i] = min(gap, gaps[i])
        shares[i] += closer * (t - shares[i])
        nearest[i] += closer * (f32(capsule) - nearest[i])


@helper
def _match_all(
    nodes: Array, first: int, stop: int, eye: tuple[float, float, float], local: Array, count: int, scale: float
) -> float:
    """`match` a range of capsules, and return the points' mean loss. SPARE gets their weights."""
    for capsule in range(first, stop):
        match(nodes, capsule, eye, local, count)
    total = ZERO
    for i in range(count):
        cost, local[SPARE, i] = loss(np.sqrt(abs(local[GAP, i])) * scale)
        total += cost
    return total / f32(count)


@helper
def localise(state: Array, points: Array, count: int, local: Array) -> tuple[float, float, float]:
    """Bring points into the hand's frame, with no match yet. Returns the line of sight in that frame."""
    for i in range(count):
        local[X, i], local[Y, i], local[Z, i] = to_hand(state, points[0, i], points[1, i], points[2, i])
        local[GAP, i] = f32(1e9)
        local[SHARE, i] = local[NEAREST, i] = ZERO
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
    """The cost of a state on the first `count` points; its parts are left in `work.parts`.

    With `derive`, `work.normal` gets the normal equations.
    """
    nodes, slopes, local, normal = work.nodes, work.slopes, work.local, work.normal
    articulate(state, nodes, slopes)
    place_probes(nodes, work.probes)
    work.parts[PLAUSIBILITY] = start_with_prior(normal, state, prior)
    work.parts[PLAUSIBILITY] += add_contacts(normal, state, nodes, slopes, work.probes, f32(_CONTACT_WEIGHT))
    eye, scale = localise(state, evidence.points, count, local), scale_of(state)
    # Wrist and forearm may be missing: cut off by someone, or in a dark sleeve. Take whichever costs less.
    armless = _match_all(nodes, 0, HAND_CAPSULES, eye, local, count, scale) + f32(_NO_FOREARM)
    armed = work.parts[POINTS] = _match_all(nodes, HAND_CAPSULES, len(CAPSULES), eye, local, count, scale)
    probes = len(PROBES)
    for i in range(FIRST_ARM_PROBE, probes):
        armed += f32(PROBE_WEIGHT) * loss(trespass(state, work.probes[i], evidence)[0])[0]
    if armless < armed:
        localise(state, evidence.points, count, local)
        work.parts[POINTS], probes = _match_all(nodes, 0, HAND_CAPSULES, eye, local, count, scale), FIRST_ARM_PROBE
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
        direction = out * x + back * eye[0], out * y + back * eye[1], out * z + back * eye[2]
        add_residual(
            normal, state, nodes, slopes, a, b, t, direction, -height / gap, gap * scale, local[SPARE, i] / f32(count)
        )
    total = ZERO
    for i in range(probes):
        depth, x, y, z, by_radius = trespass(state, work.probes[i], evidence)
        if depth > 0:
            cost, weight = loss(depth)
            total += cost
            if derive:
                direction = turn_to_hand(state, x, y, z)
                a, b, t = PROBES[i, 0], PROBES[i, 1], PROBE_SHARES[i]
                add_residual(
                    normal, state, nodes, slopes, a, b, t, direction, by_radius, depth, weight * f32(PROBE_WEIGHT)
                )
    work.parts[FREE_SPACE] = total * f32(PROBE_WEIGHT)
    return work.parts[POINTS] + work.parts[FREE_SPACE] + work.parts[PLAUSIBILITY]
