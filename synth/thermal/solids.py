"""What a thermal scene is made of: capsules and boxes, each with a surface."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array

# A surface: the temperatures at a capsule's two ends, or in a box's middle and at its corners [°C]; the height of its
# texture, and how much colder it reads at a grazing angle [K]; the texture's wave vector [1/mm]; and which hand it is.
FIRST, SECOND, TEXTURE, GRAZING, WAVE = range(5)
HAND, SURFACE = 7, 8


class Solids(NamedTuple):
    """M groups of C solids each, in the camera's frame. A radius or a half length of 0 leaves one out."""

    scenes: Array  # (M,) the scene that each group is in
    shapes: Array  # capsules (M, T, C, 2, 4) at T instants, or at one if they keep still; or boxes (M, C, 5, 3)
    surfaces: Array  # (M, C, SURFACE)


def surfaces(
    temperatures: Array, texture: Array | float, grain: Array | float, rng: Generator, grazing: Array | float = 0
) -> Array:
    """Surfaces (M, C, SURFACE) of no hand, for temperatures (M, C, 2). `grain` is about the wavelength [mm]."""
    out = np.empty((*temperatures.shape[:2], SURFACE), np.float32)
    out[..., :TEXTURE], out[..., TEXTURE], out[..., GRAZING], out[..., HAND] = temperatures, texture, grazing, -1
    out[..., WAVE:HAND] = (2 * rng.random((*out.shape[:2], 3), np.float32) - 1) / np.asarray(grain)[..., None]
    return out
