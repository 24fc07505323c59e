"""What the fit compares a hand with: the image less its background, and how far each pixel can be trusted."""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.hand.anatomy import CAPSULES, NODES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import centre_of
from rbfhand.jit import ONE, ZERO, f32, helper, kernel
from rbfhand.simd import LANES, Lanes, clip, largest, load, magnitude, spread, store, total
from rbfhand.thermal.filters import Blur, blur, gaussian, opening
from rbfhand.thermal.lens import COLUMNS, PIXELS, ROWS, Lens
from rbfhand.thermal.silhouette import COVER, LAYERS, Canvas, Grid, develop, draw, flatten, grid_of, taps_for

# The planes of `Evidence.maps`. The first two are shares of the contrast: the image above the background, and
# the background above the room. Sharpness is one over a pixel's variance, and the window what its cost counts.
# The halo is the excess, widely blurred. X and Y run from the hand's middle, in palms.
EXCESS, SHORTFALL, SHARPNESS, WINDOW, HALO, X, Y, MAPS = range(8)
# The entries of `Evidence.levels`: the room's and the skin's temperature [°C], the noise [K], a pixel's size at
# the hand [mm], and the weighted sum of the squared excess, which is what a hand has to explain.
ROOM, SKIN, NOISE, PIXEL, ENERGY, LEVELS = range(6)

_WIDEST, _FINGER = 125.0, 28.0  # no hand or arm is wider than the first, and no finger than the second [mm]
_PALM = 45.0  # the skin's temperature is read within this of the hand's middle [mm]
_NEAR, _FAR_WEIGHT = 150.0, 0.1  # how far from there a pixel counts half [mm], and the least that it counts
_GRAIN = 10.0  # the model errs alike in neighbouring pixels that are smaller than this, so they count less [mm]
_OUTLINE_ERROR = 2.5  # of the hand model [mm]
_SKIN_ERROR, _ROOM_ERROR = 0.06, 0.03  # shares of the contrast
_BLURS = gaussian(0.8), gaussian(1.3), gaussian(3.0)
_UNTINTED, _USUAL_BLUR = np.zeros(NODES, np.float32), taps_for(0.7)


class Evidence(NamedTuple):
    maps: Array  # (MAPS, PIXELS)
    grid: Grid
    levels: Array


class Scratch(NamedTuple):
    maps: Array
    canvas: Canvas
    layers: Array
    work: Array

    @classmethod
    def empty(cls) -> "Scratch":
        return cls(zeros(MAPS, PIXELS), Canvas.empty(), zeros(LAYERS, ROWS, COLUMNS), zeros(7, ROWS, COLUMNS))


def evidence_of(image: Array, lens: Lens, guess: Array, scratch: Scratch | None = None) -> Evidence:
    """The evidence for hands that are about where a state is. It holds until `scratch` is used again."""
    scratch = scratch or Scratch.empty()
    evidence = Evidence(scratch.maps, grid_of(lens), np.empty(LEVELS, np.float32))
    _gather(image, guess, nodes_of(guess), evidence, _BLURS, scratch)
    return evidence


@helper
def _palms_squared(maps: Array, at: int) -> Lanes:
    x, y = load(maps, X * PIXELS + at), load(maps, Y * PIXELS + at)
    return x * x + y * y


@helper
def _read_levels(image: Array, smooth: Array, behind: Array, evidence: Evidence) -> None:
    peak, lowest, rough, count = spread(-np.inf), spread(-np.inf), spread(0), spread(0)
    for at in range(0, PIXELS, LANES):
        peak = max(peak, load(smooth, at) - min(10 * max(_palms_squared(evidence.maps, at) - 1, 0), 30))
        lowest = max(lowest, 0 - load(behind, at))
        calm = clip(1.5 - (load(smooth, at) - load(behind, at)), 1e-3, 1)
        rough, count = rough + calm * magnitude(load(image, at) - load(smooth, at)), count + calm
    levels = evidence.levels
    levels[ROOM], levels[SKIN], levels[NOISE] = -largest(lowest), largest(peak), 1.8 * total(rough) / total(count)


@helper
def _refine_background(cover: Array, gain: float, levels: Array, blurs: tuple[Blur, Blur, Blur], work: Array) -> None:
    """Take the image itself away from the hand; beside it, the image less anything like a finger; and fill in."""
    smooth, behind, scratch, clear, above, wide = work[0], work[1], work[2], work[3], work[4], work[5]
    for at in range(0, PIXELS, LANES):
        store(clear, at, max(clip(((load(smooth, at) - load(behind, at)) * gain - 0.45) * 5, 0, 1), load(cover, at)))
    for k, out in ((2, wide), (1, clear)):
        blur(clear, blurs[k], scratch, out)
    size, sunk = min(int(f32(_FINGER) / levels[PIXEL]) + 3, 12), f32(0.4) * levels[NOISE]  # an opening lies low
    opening(smooth, size, size, scratch, above)
    for at in range(0, PIXELS, LANES):
        weight, far = clip(1 - 6 * load(clear, at), 0, 1), clip(1 - 8 * load(wide, at), 0, 1)
        opened = load(above, at) + sunk
        store(clear, at, weight)
        store(above, at, weight * (opened + far * (load(smooth, at) - opened) - load(behind, at)))
    for plane in (3, 4):
        for k, out in ((2, work[plane + 2]), (1, work[plane])):
            blur(work[plane], blurs[k], scratch, out)
    for at in range(0, PIXELS, LANES):
        weight = load(clear, at) + 0.05 * load(work[5], at) + 1e-4
        store(behind, at, load(behind, at) + (load(above, at) + 0.05 * load(work[6], at)) / weight)


@kernel
def _gather(
    image: Array, guess: Array, nodes: Array, evidence: Evidence, blurs: tuple[Blur, Blur, Blur], memory: Scratch
) -> None:
    (maps, grid, levels), work, cover = evidence, memory.work, memory.layers[COVER]
    for n in range(NODES):
        flatten(nodes[n, 0], nodes[n, 1], nodes[n, 2], nodes[n, 3], nodes[n])
    draw(nodes, _UNTINTED, CAPSULES, grid, memory.canvas)
    develop(memory.canvas, _USUAL_BLUR, memory.layers)
    centre = centre_of(guess)
    smooth, behind, scratch, warm = work[0], work[1], work[2], work[3]
    scale = flatten(centre[0], centre[1], centre[2], ZERO, scratch[0])
    x, y, size = scratch[0, 0], scratch[0, 1], f32(2) * grid.pitch / scale
    levels[PIXEL] = size
    for row in range(ROWS):
        for column in range(COLUMNS):
            maps[X, row * COLUMNS + column] = (grid.places[0, 2 * row, 2 * column] - x) / (scale * f32(_PALM))
            maps[Y, row * COLUMNS + column] = (grid.places[1, 2 * row, 2 * column] - y) / (scale * f32(_PALM))
    blur(image, blurs[0], scratch, smooth)
    window = int(f32(_WIDEST) / size) + 3
    opening(smooth, min(window, ROWS - 4), min(window, COLUMNS - 4), scratch, behind)
    blur(behind, blurs[0], scratch, behind)
    _read_levels(image, smooth, behind, evidence)
    gain, independence = ONE / max(levels[SKIN] - levels[ROOM], f32(1.5)), min((size / f32(_GRAIN)) ** f32(1.5), ONE)
    _refine_background(cover, gain, levels, blurs, work)
    energy = spread(0)
    for at in range(0, PIXELS, LANES):
        excess, far = (load(image, at) - load(behind, at)) * gain, _palms_squared(maps, at) * (_PALM / _NEAR) ** 2
        counts = independence * (_FAR_WEIGHT + (1 - _FAR_WEIGHT) / (1 + far * far * far))
        store(maps, EXCESS * PIXELS + at, excess)
        store(maps, SHORTFALL * PIXELS + at, (load(behind, at) - levels[ROOM]) * gain)
        store(maps, WINDOW * PIXELS + at, counts)
        store(warm, at, clip(excess, 0, 1))
        energy += counts * excess * excess
    levels[ENERGY] = total(energy)
    blur(warm, blurs[2], scratch, behind)
    floor = (f32(1.5) * levels[NOISE] * gain) ** 2 + f32(_ROOM_ERROR**2)
    outline = f32(0.25) * ((f32(_OUTLINE_ERROR) / size) ** 2 + f32(0.01)) * gain * gain
    for row in range(ROWS):
        for column in range(COLUMNS):
            across = smooth[row, min(column + 1, COLUMNS - 1)] - smooth[row, max(column - 1, 0)]
            down = smooth[min(row + 1, ROWS - 1), column] - smooth[max(row - 1, 0), column]
            variance = floor + outline * (across * across + down * down) + (f32(_SKIN_ERROR) * warm[row, column]) ** 2
            maps[SHARPNESS, row * COLUMNS + column] = ONE / variance
            maps[HALO, row * COLUMNS + column] = behind[row, column]
