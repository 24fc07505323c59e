"""The depth sensor's simulator."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.finder import PROBES, Spots
from rbfhand.depth.settings import SETTINGS
from rbfhand.geometry.camera import Camera
from rbfhand.hand import anatomy, state
from rbfhand.synth.depth import scenes
from rbfhand.synth.depth.paper_recipe import PaperRecipe
from rbfhand.synth.depth.recipe import DepthRecipe
from rbfhand.synth.depth.rooms import rooms
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.simulator import FINDER_UNIT, Simulator

_FOCALS = 230, 300, 420, 260, 360  # [pixels] the longer ones stand for a part of a larger frame
_MIDDLE, _BEYOND = 58.0, 90.0  # [mm] from a hand's middle: spots within the first are it, and those between neither


def _rooms(batch: int, with_hands: bool) -> Scenes:
    return rooms(500, batch, Camera.centred(scenes.SHAPE, _FOCALS[batch % len(_FOCALS)]), with_hands=with_hands)


class DepthSimulator(Simulator):
    recipes, takes_renderer = {"rbfn": DepthRecipe, "paper": PaperRecipe}, True
    finder_symmetries = np.array([np.abs(PROBES[:, None] - seen).argmin(1) for seen in (PROBES, PROBES.conj())])

    def examples(self, count: int, seed: int) -> Scenes:
        return scenes.stills(count, seed)

    def verdict_scenes(self, batch: int, with_hands: bool) -> Scenes:
        if batch // 2 % 6 == 5:  # these have other clutter, and hands of no exact shape
            return scenes.stills(500, 100 + batch, with_hands=with_hands, sizes=(135, 250))
        return _rooms(100 + batch, with_hands)

    def finder_samples(self, batch: int) -> tuple[Array, Array]:
        (frames, states, camera), rng, found = _rooms(3000 + batch, batch % 4 > 0), np.random.default_rng(batch), []
        for pixels, hands in zip(frames, states, strict=True):
            coarser = SETTINGS.finder._replace(focal=SETTINGS.finder.focal * min(rng.uniform(0.5, 1.5), 1))  # as if far
            spots = Spots.of(self.sensor.frame(pixels, camera), coarser)
            apart = np.linalg.norm(spots.points[:3, : spots.number].T[:, None] - state.centres_of(hands), axis=-1)
            apart = np.fmin.reduce(apart * anatomy.SIZE / hands[:, state.SIZE], axis=1, initial=np.inf)
            features = spots.features().swapaxes(1, 2).reshape(-1, len(PROBES))[: spots.number]
            told = (apart < _MIDDLE) | (apart > _BEYOND) & (rng.random(spots.number) * spots.number < 250)
            found.append((np.rint(features[told] * FINDER_UNIT).astype(np.int8), apart[told] < _MIDDLE))
        features, labels = map(np.concatenate, zip(*found, strict=True))
        return features, labels

    def gesture_scenes(self, batch: int) -> tuple[Scenes, Array]:
        return scenes.gesturing(1000, 1000 + batch)
