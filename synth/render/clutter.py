"""Things that are not hands: boxes, and capsules (..., 2, 4): two spheres each, as x, y, z, radius [mm]."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import to_matrices
from rbfhand.synth.render.boxes import box

PARTS = 6  # capsules in one thing


def directions(shape: tuple[int, ...], rng: Generator) -> Array:
    """Uniform unit vectors (*shape, 3)."""
    vectors = rng.normal(size=(*shape, 3))
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def things(count: int, rng: Generator) -> Array:
    """Things (count, PARTS, 2, 4) near the origin: balls, rods, bent limbs, heads, slabs and heaps."""
    out = np.zeros((count, PARTS, 2, 4))
    along, across = directions((count,), rng), directions((count,), rng)
    across = np.cross(along, across)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    for thing, kind, a, b in zip(
        out, rng.choice(6, count, p=[0.13, 0.09, 0.18, 0.2, 0.2, 0.2]), along, across, strict=True
    ):
        if kind == 0:  # a ball, a mug or a bottle
            radius = rng.uniform(20, 110)
            thing[0] = (0, 0, 0, radius), (*a * rng.uniform(1, 160), radius * rng.uniform(0.5, 1))
        elif kind == 1:  # a limb or a pole that ends
            radius = rng.uniform(14, 55)
            thing[0] = (0, 0, 0, radius), (*a * 350, radius * rng.uniform(0.6, 1.2))
        elif kind == 2:  # an elbow or a knee
            bend = rng.uniform(0.6, np.pi)
            thing[0] = (0, 0, 0, rng.uniform(32, 55)), (*a * 300, rng.uniform(22, 45))
            thing[1] = thing[0, 0], (*(a * np.cos(bend) + b * np.sin(bend)) * 300, rng.uniform(35, 65))
        elif kind == 3:  # a head on shoulders
            thing[0] = (0, 0, 0, rng.uniform(72, 95)), (*a * 70, rng.uniform(55, 70))
            thing[1] = (*a * 70, 50), (*a * 200, 58)
            thing[2] = (*a * 230 + b * 150, 65), (*a * 230 - b * 150, 65)
            thing[:3, :, :3] -= a * 230 * rng.integers(2) + b * 150 * rng.integers(2)
        elif kind == 4:  # a book, a board or a box
            radius, length = rng.uniform(8, 30), rng.uniform(60, 350)
            for part, offset in zip(thing, (np.arange(PARTS) - 2.5) * radius * rng.uniform(0.5, 1.1), strict=True):
                part[:] = (*b * offset, radius), (*b * offset + a * length, radius)
        else:
            thing[..., :3] = rng.normal(0, 40, (PARTS, 1, 3)) + rng.normal(0, rng.uniform(10, 80), (PARTS, 2, 3))
            thing[..., 3] = rng.uniform(5, 45, (PARTS, 1)) * (np.arange(PARTS) < rng.integers(2, PARTS + 1))[:, None]
    return out.astype(np.float32)


def vessel(rng: Generator) -> Array:
    """A cup, a pot or a bowl (C, 2, 4) that stands on the origin and opens towards -z. Half have a handle."""
    rim, staves = 32 + 60 * rng.random() ** 2, np.exp(2j * np.pi * np.arange(28) / 28)
    foot, height = rim * rng.uniform(0.45, 1), rng.uniform(40, 125)
    out = np.zeros((len(staves) + 3, 2, 4))
    out[3:, :, :2] = np.c_[staves.real, staves.imag][:, None] * [[foot], [rim]]
    out[3:, 1, 2], out[3:, :, 3] = -height, rim / 7
    handle = np.c_[(rim, rim + 28, rim + 22, foot), np.zeros(4), -height * np.array([0.85, 0.8, 0.35, 0.2])]
    out[:3, 0, :3], out[:3, 1, :3], out[:3, :, 3] = handle[:-1], handle[1:], 6 * rng.integers(2)
    return out


def bottle(rng: Generator) -> Array:
    """A bottle, a jar or a can (C, 2, 4), round or flattened, that stands on the origin and rises towards -z."""
    width, neck, staves = rng.uniform(20, 42), min(rng.uniform(0.2, 1.3), 1), np.exp(2j * np.pi * np.arange(16) / 16)
    widths = width * np.array([1, rng.uniform(0.7, 1.1), rng.uniform(0.9, 1.15), neck, neck, 0])
    heights = rng.uniform(80, 250) * np.array([0, rng.uniform(0.25, 0.55), rng.uniform(0.6, 0.8), 0.88, 1, 1])
    rings = np.empty((len(staves), len(widths), 4))
    rings[..., :2] = np.c_[staves.real, staves.imag * min(rng.uniform(0.3, 1.3), 1)][:, None] * widths[:, None]
    rings[..., 2], rings[..., 3] = -heights, 0.3 * width
    return np.stack([rings[:, :-1], rings[:, 1:]], axis=2).reshape(-1, 2, 4)


def heap(middle: Array, rng: Generator) -> Array:
    """One to five boxes (N, 5, 3), mostly about a hand's size, in a row or anyhow."""
    turns = to_matrices(rng.normal(size=4) + rng.normal(0, 0.7 * rng.random() ** 2, (rng.integers(1, 6), 4)))
    return np.array([box(middle + rng.normal(0, 60, 3), 6 + 110 * rng.random(3) ** 1.7, axes) for axes in turns])


@lru_cache(4)
def pixel_rays(camera: Camera, shape: tuple[int, int]) -> Array:
    """The point (H, W, 3) of each pixel at a depth of 1."""
    return camera.unproject(np.ones(shape))


def tatters(count: int, camera: Camera, shape: tuple[int, int], distance: float, rng: Generator) -> Array:
    """Frames of bumpy, tilted surfaces of which the camera reads only ragged islands, as it does of dark things."""

    def waves(length: Array) -> Array:
        frequency = rng.normal(size=(2, count, 1, 12)) / length
        down, across = (
            np.exp(1j * (np.arange(size)[:, None] * f + rng.uniform(0, 7, f.shape)))
            for size, f in zip(shape, frequency, strict=True)
        )
        return (down @ across.swapaxes(1, 2)).real / np.sqrt(6)

    def each(low: float, high: float) -> Array:
        return rng.uniform(low, high, (count, 1, 1))

    rays = pixel_rays(camera, shape)
    depth = distance / np.maximum(1 + each(-1, 1) * rays[..., 0] + each(-1, 1) * rays[..., 1], 0.2)
    depth += each(0, 15) * waves(each(4, 20))
    depth += each(0, 12) * waves(each(0.3, 2))
    islands = (
        waves(each(5, 25))
        + each(0, 0.8) * waves(each(1, 4))
        - each(0, 3.5) ** 2 * np.square(rays[..., :2]).sum(-1) ** 0.5
    )
    return depth * (islands > np.quantile(islands[:, ::4, ::4], 0.75, axis=(1, 2), keepdims=True) + each(-0.5, 1.2))


def in_front(first: Array, second: Array) -> Array:
    """Two depth frames as one; 0 is empty."""
    return np.where((first > 0) & ((first < second) | (second == 0)), first, second)
