"""What people wear, and so how warm each part of them looks. Warmth runs from the room's (0) to a face's (1)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.synth.bodies import PARTS, part
from rbfhand.synth.thermal.solids import surfaces

_ARM = 255.0  # from the wrist to the elbow [mm]
_WORN = {"hair": 0.92, "long_hair": 0.3, "glasses": 0.35, "beard": 0.15, "neckline": 0.55}  # by this share of people


class Outfits(NamedTuple):
    """Each is (N,)."""

    cloth: Array  # the warmth of a shirt or a coat
    creases: Array  # and how much that varies
    cuffs: Array  # how far from the wrist a sleeve ends [mm]

    def of(self, people: Array) -> Outfits:
        return Outfits(*(values[people] for values in self))


def outfits(count: int, rng: Generator) -> Outfits:
    cloth = np.interp(rng.random(count), (0, 0.15, 0.9, 1), (0.08, 0.22, 0.64, 0.9))
    cuffs = np.interp(rng.random(count), (0, 0.28, 0.42, 0.5, 1), (-5, 40, 170, _ARM, 500))
    return Outfits(cloth, rng.uniform(0.03, 0.2, count) * np.sqrt(cloth), cuffs)


def dress(figures: Array, worn: Outfits, covered: Array, room: Array, skin: Array, rng: Generator) -> Array:
    """The surfaces (N, PARTS, SURFACE) of figures (N, T, PARTS, 2, 4), which lose what they do not wear.

    Arms that are `covered` (N, 2) have a sleeve and no hand. `room` and `skin` are (N, 1, 1) [°C].
    """
    n, cloth = len(figures), worn.cloth[:, None, None]

    def some(low: float, high: float) -> Array:
        return rng.uniform(low, high, (n, 1, 1))

    def bare(share: float, otherwise: Array) -> Array:
        return np.where(some(0, 1) < share, some(0.7, 0.98), otherwise)

    for name, share in _WORN.items():
        figures[rng.random(n) > share, :, part(name)[0], :, 3] = 0
    figures[..., 3][:, :, part("hand")] *= ~covered[:, None, :, None]
    hair, trousers, cuffs = some(0.15, 0.8), (cloth + some(-0.2, 0.25)).clip(0.1, 0.85), worn.cuffs[:, None, None]
    arm, thighs = some(0.72, 1), bare(0.12, trousers)
    forearms = np.where(covered[..., None], cloth, np.where(cuffs > (_ARM, 100), arm, cloth))
    warmth = np.empty((n, len(PARTS), 2))
    for names, value in (
        (("face",), 1 - some(0, 0.18) * (0, 1)),
        (("hair", "long_hair"), hair),
        (("nose",), 1 - some(0, 0.55) * (0.3, 1)),
        (("glasses",), some(0.1, 0.55)),
        (("beard",), some(0.45, 0.85)),
        (("neck", "neckline"), np.where(some(0, 1) < 0.12, cloth, some(0.92, 1.06))),
        (("shoulders",), cloth * some(1, 1.3)),
        (("chest",), cloth * (1 + some(-0.1, 0.25) * (1, -0.5))),
        (("belly",), cloth * (1 - some(-0.1, 0.35) * (0.4, 1))),
        (("upper_arm",), np.where(cuffs > (460, _ARM + 60), arm, cloth)),
        (("forearm",), forearms),
        (("hand",), some(0.6, 1.03) * (1 - some(0, 0.4) * (0, 1))),
        (("thigh",), thighs),
        (("shin",), bare(0.12, thighs * some(0.7, 1.05))),
        (("foot",), bare(0.15, some(0.1, 0.55))),
    ):
        warmth[:, part(*names)] = value
    warmth = np.minimum(warmth + rng.normal(0, 0.025, warmth.shape), 1.08)
    contrast, head = (skin - room)[:, 0], np.arange(len(PARTS)) <= part("neckline")[0]
    texture = contrast * np.where(head, some(0.02, 0.12)[:, 0], worn.creases[:, None])
    grazing = contrast * warmth.mean(-1) * some(-0.05, 0.3)[:, 0]
    return surfaces(room + (skin - room) * warmth, texture, np.where(head, 110, some(110, 380)[:, 0]), rng, grazing)
