"""The skin of hands and forearms, and their sleeves."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.hand.anatomy import BONES, CAPSULES, ELBOW, FIRST_PALM, HAND_CAPSULES, NODE_CHAIN, NODES, PALM
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth.thermal.clothing import Outfits
from rbfhand.synth.thermal.scenery import each
from rbfhand.synth.thermal.solids import HAND, Solids, surfaces
from rbfhand.synth.thermal.stage import Stage
from rbfhand.thermal.appearance import TINTS

_FOREARM = float(BONES[5, 0])
_WRIST = CAPSULES[HAND_CAPSULES:, 0]
_TIPWARDS = TINTS.clip(0)  # from 0 in the palm to 1 at a fingertip
_UPWARDS = np.r_[np.zeros(FIRST_PALM), (PALM[:, 1] / PALM[:, 1].max()).clip(0)]  # from the wrist to the knuckles


def arms(hands: Array, shown: Array, shoulders: Array, outfits: Outfits, stage: Stage, rng: Generator) -> Solids:
    """Those of hands (N, T, 2, STATE) that are `shown` (N, 2), up to their shoulders (N, T, 2, 4)."""
    scenes, sides = np.nonzero(shown)
    n, room, skin = len(scenes), stage.room[scenes, 0], stage.skin[scenes, 0]
    nodes = _fleshed(hands[scenes, :, sides], stage, rng)
    patchy = each(rng, n, 0.02, 0.17, 2.5)[:, 0]  # as blood flow leaves a hand that has been cold
    warmth = _warmth(len(shown), rng)[scenes] * (1 + rng.normal(0, 0.04, (n, 1)) + patchy * rng.normal(size=(n, NODES)))
    warmth = np.maximum(warmth, 2.2 / (skin - room) * (1 - 0.7 * _TIPWARDS))
    cuffs, cloth = outfits.cuffs[scenes, None], outfits.cloth[scenes, None]
    forearms, slack = nodes[:, :, CAPSULES[HAND_CAPSULES:]], each(rng, n, 2, 14, 2)
    sleeves, starts = forearms.copy(), ((cuffs + 20) / _FOREARM).clip(0, 1)[..., None, None]
    sleeves[..., 0, :] += starts * (forearms[..., 1, :] - forearms[..., 0, :])
    sleeves[..., 3] = (sleeves[..., 3] + slack[..., None]) * (cuffs < _FOREARM)[..., None, None]
    upper = np.stack([shoulders[scenes, :, sides], nodes[:, :, ELBOW]], axis=2)[:, :, None]
    upper[..., 1, 3] += slack * (cuffs < _FOREARM)[..., None]
    elbows = np.where(cuffs < _FOREARM + 60, cloth, warmth[:, [ELBOW]])
    dressed = cloth[..., None] * rng.normal(1, 0.08, (n, 1, 2)).repeat(3, axis=1)  # the sleeve, and the upper arm
    dressed[:, 2, 1:] = elbows
    shares = np.concatenate([warmth[:, CAPSULES], dressed], axis=1)
    contrast, bare = skin - room, np.arange(shares.shape[1]) < len(CAPSULES)
    texture = contrast * np.where(
        bare, each(rng, n, 0.01, 0.12, 1.5)[:, 0] + 0.6 * patchy, outfits.creases[scenes, None]
    )
    grazing = contrast * shares.mean(-1) * each(rng, n, 0, 0.22, 1.5)[:, 0]
    finish = surfaces(
        room[..., None] + contrast[..., None] * shares,
        texture,
        np.where(bare, each(rng, n, 35, 80)[:, 0], 120),
        rng,
        grazing,
    )
    finish[:, :HAND_CAPSULES, HAND] = sides[:, None]
    return Solids(scenes, np.concatenate([nodes[:, :, CAPSULES], sleeves, upper], axis=2), finish)


def _fleshed(hands: Array, stage: Stage, rng: Generator) -> Array:
    """The nodes (N, T, NODES, 4) of hands that differ from the model as real ones do. See `Lens.squareness`."""
    n, nodes = len(hands), nodes_of(hands)
    bones = each(rng, n, 0.5, 2.2) * rng.standard_normal((n, NODES, 3), np.float32)
    nodes[..., :3] += bones[:, None] @ state.axes_of(hands).swapaxes(-1, -2)
    slimmer = each(rng, n, -0.12, 0.1) * (TINTS > 0)
    nodes[..., 3] *= 1 + 0.05 * rng.standard_normal((n, 1, NODES), np.float32) - slimmer
    stretch = stage.lens.squareness ** (each(rng, n, 2 / 3, 4 / 3) * (each(rng, n, 0, 1) < 0.65) * (1, -1, 0))
    nodes[..., :3] += (nodes[..., :3] - state.centres_of(hands)[:, :, None]) * (stretch[:, None] - 1).astype(np.float32)
    return nodes


def _warmth(n: int, rng: Generator) -> Array:
    """Each node's temperature (N, NODES), from the room's (0) to the face's (1). A cold hand is coldest at its tips."""
    palm = np.interp(rng.random((n, 1)), (0, 0.06, 0.25, 1), (0.42, 0.68, 0.87, 1.08))
    chill = np.interp(rng.random((n, 1)), (0, 0.35, 0.75, 1), (-0.05, 0.15, 0.55, 0.85))
    by_digit = rng.normal((0.8, 1, 1, 1, 1, 1), (0.25, *[0.12] * 5), (n, 6)).clip(0)[:, NODE_CHAIN]
    knuckles = each(rng, n, 0, 0.9, 1.2)[:, 0]  # the share of the chill that the palm's far end has
    cooled = knuckles * np.maximum(_UPWARDS, TINTS > 0) + (1 - knuckles) * _TIPWARDS ** each(rng, n, 0.6, 2)[:, 0]
    warmth = palm * (1 - (chill * by_digit * cooled).clip(max=0.92))
    forearm = rng.uniform(0.72, 1.03, (n, 1))
    warmth[:, _WRIST] = palm + (np.maximum(forearm, palm) - palm) * rng.random((n, 1))
    warmth[:, [ELBOW]] = forearm
    return warmth
