"""Filling in a frame that is riddled with small holes, such as one that was moved into a finer colour image."""

import numpy as np

from rbfhand.arrays import Array, read_only
from rbfhand.depth.resample import FARTHEST, NEAREST
from rbfhand.kernels.jit import f32, helper, kernel

_SAMPLED_ROWS = 24
_RIDDLED = 0.1  # the share of holes among readings from which they are filled; gaps between fingers make up less
_WIDEST, _THINNEST = 1 / 28, 1 / 320  # [the frame's width] of a clump; and of a line, which may be any length
_ONE_SURFACE = 0.04  # [share of the depth] between the ends of a hole; else it takes the nearer end's depth


def mended(pixels: Array, unit: float) -> Array:
    """The frame itself, or a copy with its holes filled. `unit` is that of its values [mm]."""
    width = pixels.shape[1]
    about = (f32(NEAREST / unit), f32(FARTHEST / unit)), max(round(_THINNEST * width), 1), round(_WIDEST * width)
    if (
        _fill(read_only(pixels), *about, max(len(pixels) // _SAMPLED_ROWS, 1), np.empty((0, 0), pixels.dtype))
        < _RIDDLED
    ):
        return pixels
    for _ in range(2):  # where lines cross, the first pass makes the ends for the second
        _fill(read_only(pixels), *about, 1, pixels := pixels.copy())
    return pixels


@helper
def _is_read(value: float, limits: tuple[float, float]) -> bool:
    return (value > limits[0]) & (value < limits[1])


@helper
def _between(before: float, after: float, share: float) -> float:
    if abs(after - before) < f32(_ONE_SURFACE) * before:
        return before + share * (after - before)
    return before if share < 0.5 else after


@kernel
def _fill(frame: Array, limits: tuple[float, float], thinnest: int, widest: int, every: int, out: Array) -> float:
    """The share of holes in every so many rows. Unless `out` is empty, they are filled in there."""
    (height, width), read, holes = frame.shape, 1, 0
    for v in range(every // 2, height, every):
        line, left = frame[v], -1
        for right in range(width + 1):
            if right < width and not _is_read(line[right], limits):
                continue
            across = right - left - 1 if left >= 0 and right < width else width
            for u in range(left + 1, right):
                top, bottom, most = v - 1, v + 1, widest if across <= widest else thinnest
                if across > thinnest:
                    while top >= 0 and v - top <= most and not _is_read(frame[top, u], limits):
                        top -= 1
                    if top < 0 or v - top > most:
                        continue
                    while bottom < height and bottom - top <= most + 1 and not _is_read(frame[bottom, u], limits):
                        bottom += 1
                    if bottom == height or bottom - top > most + 1:
                        continue
                holes += 1
                if len(out) and (across <= thinnest or across < bottom - top):
                    out[v, u] = _between(f32(line[left]), f32(line[right]), f32(u - left) / f32(right - left))
                elif len(out):
                    out[v, u] = _between(f32(frame[top, u]), f32(frame[bottom, u]), f32(v - top) / f32(bottom - top))
            left, read = right, read + (right < width)
    return holes / read
