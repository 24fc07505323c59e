"""From a patch of depth pixels to the points that the networks and the fit see."""

from rbfhand.arrays import Array
from rbfhand.kernels.jit import f32, kernel

PATCH = 80  # pixels along each side of a patch
PIXEL = 4.0  # what one of them spans on a hand of 180 mm [mm]
MIDDLE = (PATCH - 1) / 2
MOST_POINTS = PATCH * PATCH // 2
_CLIFF = 2.6  # a surface steeper than this, in depth for each step across, is not measured well


@kernel
def gather(patch: Array, focal: float, points: Array) -> int:
    """Write every other pixel of a patch to `points` (3, MOST_POINTS) [mm], and return how many there are.

    Pixels at 0 are left out, and so are flying pixels: those that hang behind an edge, on no surface.
    """
    count = 0
    for v in range(1, PATCH - 1):
        for u in range(1 + v % 2, PATCH - 1, 2):
            z = patch[v, u]
            if z > 0:
                cliff = z * f32(_CLIFF) / focal
                flying = False
                for before, after in ((patch[v, u - 1], patch[v, u + 1]), (patch[v - 1, u], patch[v + 1, u])):
                    behind = (before > 0) & (z - before > cliff) | (after > 0) & (z - after > cliff)
                    flying |= behind & (abs(z - before) > cliff) & (abs(z - after) > cliff)
                points[0, count] = (f32(u) - f32(MIDDLE)) * z / focal
                points[1, count] = (f32(v) - f32(MIDDLE)) * z / focal
                points[2, count] = z
                count += not flying
    return count
