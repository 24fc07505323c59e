"""Cut the object at the middle of a patch from its background, and outline it."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.cloud import MIDDLE, PATCH, PIXEL
from rbfhand.depth.resample import OUTSIDE
from rbfhand.hand.anatomy import CAPSULES
from rbfhand.hand.distance import capsule_distance
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES, load, store

REACH = 152.0  # of the ball that holds a hand of 180 mm and some forearm [mm]
_CORE = 55.0  # whatever is this close to the middle belongs to the object [mm]
_STEP = 40.0  # a surface that lies this much deeper than its neighbour is something else [mm]
_FLAT = 9.0  # how far a desk's pixels may lie from its plane [mm]
_FINGERTIP = 6, 110  # the fewest and the most pixels of one or two that show from behind the hand
_NEIGHBOURS = -PATCH, -1, 1, PATCH
_OWNED = 9.0  # how far from a known hand's skin its pixels may lie [mm]
_RING = np.array(
    [
        np.rint(MIDDLE + (37 - i % 2 * 6) * np.array([np.cos(i * np.pi / 24), np.sin(i * np.pi / 24)]))
        for i in range(48)
    ],
    np.int64,
)


@helper
def _support(patch: Array, focal: float, distance: float, ring: Array) -> tuple[float, float, float, float]:
    """A plane, n·p = d with n towards the camera, that much of the patch's rim lies on: a desk, wall or chest."""
    count = 0
    for i in range(len(_RING)):
        z = patch[_RING[i, 1], _RING[i, 0]]
        if z > 0 and abs(z - distance) < 260:
            ring[0, count] = (f32(_RING[i, 0]) - f32(MIDDLE)) * z / focal
            ring[1, count] = (f32(_RING[i, 1]) - f32(MIDDLE)) * z / focal
            ring[2, count] = z
            count += 1
    best, plane = 17, (ZERO, ZERO, ZERO, f32(-1e6))
    for i in range(count if count > best else 0):
        j, k = (i + count // (3 + i % 3)) % count, (i + 2 * count // (3 + i % 3)) % count
        ax, ay, az = ring[0, j] - ring[0, i], ring[1, j] - ring[1, i], ring[2, j] - ring[2, i]
        bx, by, bz = ring[0, k] - ring[0, i], ring[1, k] - ring[1, i], ring[2, k] - ring[2, i]
        nx, ny, nz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
        unit = (-ONE if nz > 0 else ONE) / np.sqrt(nx * nx + ny * ny + nz * nz + f32(1e-9))
        nx, ny, nz = nx * unit, ny * unit, nz * unit
        d = nx * ring[0, i] + ny * ring[1, i] + nz * ring[2, i]
        on = 0
        for m in range(count):
            on += abs(nx * ring[0, m] + ny * ring[1, m] + nz * ring[2, m] - d) < f32(0.7 * _FLAT)
        if on > best and nz < -0.2:
            best, plane = on, (nx, ny, nz, d)
    return plane


@kernel
def blank(patch: Array, focal: float, nodes: Array) -> None:
    """Mark the pixels of a known hand as OUTSIDE, since what lies behind them is as little known."""
    for capsule in range(len(CAPSULES)):
        a, b = nodes[CAPSULES[capsule, 0]], nodes[CAPSULES[capsule, 1]]
        near, far = focal / max(a[2], f32(60)), focal / max(b[2], f32(60))
        wide = (max(a[3], b[3]) + f32(_OWNED)) * max(near, far)
        top, bottom = _span(a[1] * near, b[1] * far, wide)
        left, right = _span(a[0] * near, b[0] * far, wide)
        for v in range(top, bottom):
            for u in range(left, right):
                z = patch[v, u]
                x, y = (f32(u) - f32(MIDDLE)) * z / focal, (f32(v) - f32(MIDDLE)) * z / focal
                if z > 0 and capsule_distance(nodes, capsule, x, y, z) < f32(_OWNED):
                    patch[v, u] = OUTSIDE


@helper
def _span(first: float, second: float, margin: float) -> tuple[int, int]:
    low, high = min(first, second) - margin + f32(MIDDLE), max(first, second) + margin + f32(MIDDLE + 1)
    return int(min(low, PATCH)) if low > 0 else 0, int(min(high, PATCH)) if high > 0 else 0


@kernel
def isolate(patch: Array, focal: float, distance: float, ring: Array, queue: Array, out: Array) -> None:
    """Copy to `out` the pixels joined to the point `distance` along the patch's axis; others within reach are negative.

    `ring` (3, PATCH) and `queue` (PATCH², int32) are room to work in.
    """
    scale = distance / (focal * f32(PIXEL))
    nx, ny, nz, d = _support(patch, focal, distance, ring)
    pixels = out.reshape(out.size)
    for v in range(PATCH):  # candidates are marked negative, the core positive
        y = (f32(v) - f32(MIDDLE)) / focal
        for u in range(PATCH):
            z, x = patch[v, u], (f32(np.int32(u)) - f32(MIDDLE)) / focal
            squared = (x * x + y * y) * z * z + (z - distance) ** 2
            keep = (z > 0) & (squared < (f32(REACH) * scale) ** 2) & ((nx * x + ny * y + nz) * z - d > f32(_FLAT))
            keep &= (v > 0) & (v < PATCH - 1) & (u > 0) & (u < PATCH - 1)
            out[v, u] = (z if squared < (f32(_CORE) * scale) ** 2 else -z) if keep else ZERO
    end = 0
    for pixel in range(PATCH * PATCH):
        queue[end] = pixel
        end += pixels[pixel] > 0
    head = 0
    while head < end:
        deepest = pixels[queue[head]] + f32(_STEP)
        for offset in _NEIGHBOURS:
            other = np.uint64(queue[head] + offset)
            if ZERO < -pixels[other] < deepest:
                pixels[other] = -pixels[other]
                queue[end] = other
                end += 1
        head += 1
    _add_fingertips(patch.reshape(patch.size), pixels, queue, end)


@helper
def _add_fingertips(patch: Array, pixels: Array, queue: Array, count: int) -> None:
    """Keep the small islands that peep out from behind the pixels in `queue[:count]`, and go on nowhere else."""
    end = count
    for index in range(count):
        for direction in _NEIGHBOURS:
            start = queue[index] + direction
            if pixels[start] >= 0:
                continue
            first, head, ends = end, end, True
            queue[end], pixels[start], end = start, -pixels[start], end + 1
            while head < end:
                for offset in _NEIGHBOURS:
                    other = queue[head] + offset
                    if abs(patch[other] - patch[queue[head]]) < f32(_STEP):
                        ends &= pixels[other] != 0
                        if pixels[other] < 0:
                            queue[end], pixels[other], end = other, -pixels[other], end + 1
                head += 1
            if ends and _FINGERTIP[0] <= end - first <= _FINGERTIP[1]:
                queue[first:end] = 0
    for index in range(count, end):
        pixels[queue[index]] *= -ONE


@kernel
def overrule(
    patch: Array, focal: float, distance: float, seen: tuple[Array, float, Array, Array], margin: float, kept: Array
) -> float:
    """Drop from what `isolate` has `kept` the pixels that a mask is against by a `margin`, and add those it is for.

    `seen` has the rotation to the mask's frame, its millimetres for a tangent of 1, its `Fovea.indices`, and the mask.
    Returns the share that was dropped.
    """
    (turn, span, indices, mask), reach = seen, f32(REACH) * distance / (focal * f32(PIXEL))
    middle, last, joined, dropped = f32(len(indices) // 2), f32(len(indices) - 1), 0, 0
    for v in range(1, PATCH - 1):
        y = (f32(v) - f32(MIDDLE)) / focal
        for u in range(1, PATCH - 1):
            z, x = patch[v, u], (f32(u) - f32(MIDDLE)) / focal
            if z > 0 and (x * x + y * y) * z * z + (z - distance) ** 2 < reach * reach:
                gain = span / (turn[2, 0] * x + turn[2, 1] * y + turn[2, 2])
                column = min(max((turn[0, 0] * x + turn[0, 1] * y + turn[0, 2]) * gain + middle, ZERO), last)
                row = min(max((turn[1, 0] * x + turn[1, 1] * y + turn[1, 2]) * gain + middle, ZERO), last)
                odds, was = mask[indices[np.uint32(row)], indices[np.uint32(column)]], kept[v, u]
                kept[v, u] = z if odds > margin else -abs(was) if odds < -margin else was
                joined, dropped = joined + (was > 0), dropped + (was > 0) * (odds < -margin)
    return dropped / max(joined, 1)


@kernel
def outline(patch: Array, kept: Array, distance: float, maps: Array) -> None:
    """Fill `maps` (3, PATCH, PATCH) with where a hand may be.

    0: the signed distance [pixels] to the edge of the region it may cover, negative inside. That is the
       object, anything within reach or in front of it, and anything outside the frame.
    1: room to work in.
    2: the nearest depth measured around each pixel [mm], or 0 where there is none.
    """
    far, empty, unread = f32(PATCH), 0, 0
    for v in range(PATCH):
        for u in range(PATCH):
            empty += (kept[v, u] == 0) & (patch[v, u] > 0)
            unread += patch[v, u] == 0
    blind = (
        ZERO if empty > 3 * unread else -HALF
    )  # if the background reads well, no reading does not mean nothing there
    for v in range(PATCH):
        for u in range(PATCH):
            z = patch[v, u]
            maps[1, v, u] = ONE if (kept[v, u] != 0) | (z <= blind) | (z > 0) & (z < distance) else ZERO
            maps[0, v, u] = maps[2, v, u] = ZERO
    for v in range(1, PATCH - 1):
        for u in range(1, PATCH - 1):
            around = maps[1, v - 1, u] + maps[1, v + 1, u] + maps[1, v, u - 1] + maps[1, v, u + 1]
            maps[0, v, u] = ONE if around >= 3 else maps[1, v, u]  # lone holes are lost readings
            nearest = f32(1e6)
            for z in (patch[v, u], patch[v - 1, u], patch[v + 1, u], patch[v, u - 1], patch[v, u + 1]):
                nearest = min(nearest, z if z != 0 else f32(1e6))
            maps[2, v, u] = max(nearest, ZERO) if nearest < f32(1e6) else ZERO
    for v in range(PATCH):
        for u in range(PATCH):
            maps[1, v, u] = far * maps[0, v, u]
            maps[0, v, u] = far - maps[1, v, u]
    for side in range(2):
        _chamfer(maps[side])
    for v in range(PATCH):
        for u in range(PATCH):
            maps[0, v, u] = maps[0, v, u] - HALF if maps[0, v, u] > 0 else HALF - maps[1, v, u]


@helper
def _chamfer(gaps: Array) -> None:
    """Turn 0 at sources and a large number elsewhere into distances to the nearest source."""
    for u in range(1, PATCH):  # column by column, so that the rows do not wait for each other
        for v in range(PATCH):
            near, own = gaps[v, u - 1] + ONE, gaps[v, u]
            gaps[v, u] = near if near < own else own
    for u in range(PATCH - 2, -1, -1):
        for v in range(PATCH):
            near, own = gaps[v, np.uint64(u + 1)] + ONE, gaps[v, np.uint64(u)]
            gaps[v, np.uint64(u)] = near if near < own else own
    for step in (PATCH, -PATCH):
        for count in range(1, PATCH):
            line = (count if step > 0 else PATCH - 1 - count) * PATCH
            for u in range(1, PATCH - 1, LANES):
                at = line + min(u, PATCH - 1 - LANES)
                aslant = min(load(gaps, at - step - 1), load(gaps, at - step + 1)) + 1.4
                store(gaps, at, min(min(load(gaps, at), load(gaps, at - step) + 1), aslant))
