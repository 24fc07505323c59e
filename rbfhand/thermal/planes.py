"""Whole images as the networks see them. Only differences of temperature count, so a sensor's offset does not."""

import math
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.kernels.jit import ONE, f32, helper, kernel
from rbfhand.kernels.simd import LANES, Lanes, clip, largest, load, root, spread, store, total
from rbfhand.thermal.clean import clean
from rbfhand.thermal.filters import blur, gaussian
from rbfhand.thermal.stripes import destriped

# The channels: the warmth as a share of the image's contrast; in kelvin; less a blur of itself; and the lens.
RELATIVE, ABSOLUTE, DETAIL, LENS, CHANNELS = range(5)
LEAST_CONTRAST, _MOST_CONTRAST = 2.0, 18.0  # [K] less is noise, and more is no skin
USUAL_PIXEL = 10.0  # [mm] on a hand
_WARM, _FINE = 8.0, 0.8  # [K] from which ABSOLUTE and DETAIL level off


class Planes(NamedTuple):
    images: Array  # (N, H, W) cleaned [°C]
    warmth: Array  # (N, H, W) above the room's temperature [K]
    channels: Array  # (N, CHANNELS, H, W)
    lens: Lens

    @classmethod
    def of(cls, frames: Array, lens: Lens) -> Planes:
        """Of frames (N, H, W) as the driver delivers them [°C]."""
        images = destriped(clean(frames))
        planes = cls(images, np.empty_like(images), np.empty((len(images), CHANNELS, *lens.shape), np.float32), lens)
        _describe(
            images, gaussian(1.0, lens.shape), f32(0.5 + math.log(35 * lens.pitch)), planes.warmth, planes.channels
        )
        return planes


@helper
def squashed(value: Lanes, knee: float) -> Lanes:
    """From -1 to 1, and nearly linear up to the knee."""
    return value / root(value * value + knee * knee)


@kernel
def _describe(images: Array, smoothing: tuple[Array, Array], lens: float, warmth: Array, channels: Array) -> None:
    for n in range(len(images)):
        image, out, room, peak = images[n], channels[n], f32(np.inf), spread(-np.inf)
        smooth = out[DETAIL]
        blur(image, smoothing, out[LENS], smooth)
        for _ in range(3):  # the mean of what is below the mean of what is below the mean
            below, count = spread(0), spread(0)
            for at in range(0, image.size, LANES):
                inside = clip((room - load(smooth, at)) * 10 + 1, 0, 1)
                below, count, peak = below + inside * load(smooth, at), count + inside, max(peak, load(smooth, at))
            room = total(below) / max(total(count), ONE)
        gain = ONE / min(max(largest(peak) - room, f32(LEAST_CONTRAST)), f32(_MOST_CONTRAST))
        for at in range(0, image.size, LANES):
            value = load(image, at) - room
            store(warmth[n], at, value)
            store(out[RELATIVE], at, clip(value * gain, -1, 1.9))
            store(out[ABSOLUTE], at, squashed(value, _WARM))
            store(smooth, at, squashed(load(image, at) - load(smooth, at), _FINE))
            store(out[LENS], at, lens)
