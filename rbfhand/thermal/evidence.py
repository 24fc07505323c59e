"""What the fit compares a hand with: the image less its background, and how far each pixel can be trusted."""

from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array, zeros
from rbfhand.geometry.lens import Lens
from rbfhand.hand.anatomy import CAPSULES, NODES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import centre_of
from rbfhand.kernels.jit import ONE, ZERO, f32, fixed_kernel, helper
from rbfhand.kernels.simd import LANES, Lanes, clip, largest, load, magnitude, spread, store, total
from rbfhand.thermal.filters import Blur, blur, gaussian, opening
from rbfhand.thermal.settings import EvidenceSettings
from rbfhand.thermal.silhouette import COVER, LAYERS, Canvas, Grid, flatten, grid_of, picture, taps_for

# The planes of `Evidence.maps`. The first two are shares of the contrast: the image above the background, and
# the background above the room. Sharpness is one over a pixel's variance, and the window what its cost counts.
# The halo is the excess, widely blurred. X and Y run from the hand's middle, in palms.
EXCESS, SHORTFALL, SHARPNESS, WINDOW, HALO, X, Y, MAPS = range(8)
# The entries of `Evidence.levels`: the room's and the skin's temperature [°C], the noise [K], a pixel's size at
# the hand [mm], and the weighted sum of the squared excess, which is what a hand has to explain.
ROOM, SKIN, NOISE, PIXEL, ENERGY, LEVELS = range(6)

_UNTINTED, _USUAL_BLUR = np.zeros(NODES, np.float32), taps_for(0.7)


class Evidence(NamedTuple):
    maps: Array  # (MAPS, pixels)
    grid: Grid
    levels: Array


class _Scratch(NamedTuple):
    canvas: Canvas
    layers: Array
    work: Array


class EvidenceReader:
    """For images of one shape."""

    def __init__(self, shape: tuple[int, int], settings: EvidenceSettings) -> None:
        self._settings, self._blurs = settings, tuple(gaussian(sigma, shape) for sigma in settings.blurs)
        self._maps = zeros(MAPS, shape[0] * shape[1])
        self._scratch = _Scratch(Canvas.empty(shape), zeros(LAYERS, *shape), zeros(7, *shape))

    def __call__(self, image: Array, lens: Lens, guess: Array) -> Evidence:
        """The evidence for hands that are about where a state is. It holds until the next call."""
        evidence = Evidence(self._maps, grid_of(lens), np.empty(LEVELS, np.float32))
        _gather(image, guess, nodes_of(guess), evidence, self._blurs, self._scratch, self._settings)
        return evidence


@helper
def _palms_squared(maps: Array, at: int) -> Lanes:
    x, y = load(maps[X], at), load(maps[Y], at)
    return x * x + y * y


@helper
def _read_levels(image: Array, smooth: Array, behind: Array, evidence: Evidence) -> None:
    peak, lowest, rough, count = spread(-np.inf), spread(-np.inf), spread(0), spread(0)
    for at in range(0, smooth.size, LANES):
        peak = max(peak, load(smooth, at) - min(10 * max(_palms_squared(evidence.maps, at) - 1, 0), 30))
        lowest = max(lowest, 0 - load(behind, at))
        calm = clip(1.5 - (load(smooth, at) - load(behind, at)), 1e-3, 1)
        rough, count = rough + calm * magnitude(load(image, at) - load(smooth, at)), count + calm
    levels = evidence.levels
    levels[ROOM], levels[SKIN], levels[NOISE] = -largest(lowest), largest(peak), 1.8 * total(rough) / total(count)


@helper
def _refine_background(
    cover: Array, levels: Array, blurs: tuple[Blur, ...], work: Array, settings: EvidenceSettings
) -> None:
    """Take the image itself away from the hand; beside it, the image less anything like a finger; and fill in."""
    smooth, behind, scratch, clear, above, wide = work[0], work[1], work[2], work[3], work[4], work[5]
    for k, out in ((2, wide), (1, clear)):
        blur(cover, blurs[k], scratch, out)
    size, sunk = (
        min(int(f32(settings.finger) / levels[PIXEL]) + 3, min(smooth.shape) // 2),
        f32(settings.sunk) * levels[NOISE],
    )  # an opening lies low
    opening(smooth, size, size, scratch, above)
    for at in range(0, smooth.size, LANES):
        weight, far = clip(1 - 6 * load(clear, at), 0, 1), clip(1 - 8 * load(wide, at), 0, 1)
        opened = load(above, at) + sunk
        store(clear, at, weight)
        store(above, at, weight * (opened + far * (load(smooth, at) - opened) - load(behind, at)))
    for plane in (3, 4):
        for k, out in ((2, work[plane + 2]), (1, work[plane])):
            blur(work[plane], blurs[k], scratch, out)
    for at in range(0, smooth.size, LANES):
        weight = load(clear, at) + settings.wide_fill * load(work[5], at) + 1e-4
        store(behind, at, load(behind, at) + (load(above, at) + settings.wide_fill * load(work[6], at)) / weight)


@fixed_kernel
def _gather(
    image: Array,
    guess: Array,
    nodes: Array,
    evidence: Evidence,
    blurs: tuple[Blur, ...],
    memory: _Scratch,
    settings: EvidenceSettings,
) -> None:
    (maps, grid, levels), work, cover = evidence, memory.work, memory.layers[COVER]
    rows, columns = image.shape
    picture(nodes, _UNTINTED, CAPSULES, _USUAL_BLUR, grid, memory.canvas, nodes, memory.layers)
    centre = centre_of(guess)
    smooth, behind, scratch, warm = work[0], work[1], work[2], work[3]
    scale = flatten(centre[0], centre[1], centre[2], ZERO, scratch[0])
    x, y, size = scratch[0, 0], scratch[0, 1], f32(2) * grid.pitch / scale
    levels[PIXEL] = size
    for row in range(rows):
        for column in range(columns):
            maps[X, row * columns + column] = (grid.places[0, 2 * row, 2 * column] - x) / (scale * f32(settings.palm))
            maps[Y, row * columns + column] = (grid.places[1, 2 * row, 2 * column] - y) / (scale * f32(settings.palm))
    blur(image, blurs[0], scratch, smooth)
    window = int(f32(settings.widest) / size) + 3
    opening(smooth, min(window, rows - 4), min(window, columns - 4), scratch, behind)
    blur(behind, blurs[0], scratch, behind)
    _read_levels(image, smooth, behind, evidence)
    gain = ONE / max(levels[SKIN] - levels[ROOM], f32(settings.least_contrast))
    independence = min((size / f32(settings.grain)) ** f32(1.5), ONE)
    _refine_background(cover, levels, blurs, work, settings)
    energy = spread(0)
    for at in range(0, smooth.size, LANES):
        excess = (load(image, at) - load(behind, at)) * gain
        far = _palms_squared(maps, at) * (settings.palm / settings.near) ** 2
        counts = independence * (settings.far_weight + (1 - settings.far_weight) / (1 + far * far * far))
        store(maps[EXCESS], at, excess)
        store(maps[SHORTFALL], at, (load(behind, at) - levels[ROOM]) * gain)
        store(maps[WINDOW], at, counts)
        store(warm, at, clip(excess, 0, 1))
        energy += counts * excess * excess
    levels[ENERGY] = total(energy)
    blur(warm, blurs[2], scratch, behind)
    floor = (f32(settings.noise_factor) * levels[NOISE] * gain) ** 2 + f32(settings.room_error**2)
    outline = f32(0.25) * ((f32(settings.outline_error) / size) ** 2 + f32(0.01)) * gain * gain
    for row in range(rows):
        for column in range(columns):
            across = smooth[row, min(column + 1, columns - 1)] - smooth[row, max(column - 1, 0)]
            down = smooth[min(row + 1, rows - 1), column] - smooth[max(row - 1, 0), column]
            variance = (
                floor + outline * (across * across + down * down) + (f32(settings.skin_error) * warm[row, column]) ** 2
            )
            maps[SHARPNESS, row * columns + column] = ONE / variance
            maps[HALO, row * columns + column] = behind[row, column]
