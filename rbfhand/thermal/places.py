"""Where in a thermal image a hand may be, and which way it may face."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import state
from rbfhand.refine import Search
from rbfhand.thermal import faces
from rbfhand.thermal.patch import ThermalView
from rbfhand.thermal.scout import Scout, questions_at
from rbfhand.thermal.seeds import seeds_of

_SEEDS, _ROLLS, _STEPS = 3, 10, 4
_ANGLES = np.tile(np.arange(_ROLLS, dtype=np.float32) * 2 * np.pi / _ROLLS, _SEEDS)
_COMMITTEE = 7
_WALKERS = 2  # from each seed
_SWALLOWS = 0.7  # a finger looks like a far hand, so a place gives way by this much to a nearer one around it
_REACH = 1.3  # the angle from a hand's middle to its fingertips, at 100 mm [rad]
_UNLIKELY = 0.3  # a chance of a hand that is not worth a search
_SAME = 0.15  # places this near each other, for their distance, are one
_MIRRORS = np.array([faces.BACK, faces.FACES + faces.BACK])


class Place(NamedTuple):
    question: Array  # (STATE,) where the scout stopped
    met: float  # the scout's last answer
    chances: Array  # (2 * FACES,) see `faces`


def surround(centres: Array) -> Array:
    """[i, j] of hands' middles (N, 3): whether j is much nearer than i and covers it, so that i may be its finger."""
    distances = np.sqrt(np.square(centres).sum(1))
    cosines = centres @ centres.T / np.outer(distances, distances)
    return (distances < distances[:, None] / 1.5) & (cosines > np.cos(_REACH * 100 / np.maximum(distances, 100)))


class Finder(NamedTuple):
    scout: Scout
    search: Search

    def anywhere(self, view: ThermalView) -> Iterator[Place]:
        """The distinct places that the scout walks to from the image's blobs, the likeliest first."""
        questions = questions_at(np.repeat(seeds_of(view.image, view.lens, _SEEDS)[0], _ROLLS, axis=0), _ANGLES)
        met = self.scout.step(view.close_features, questions).reshape(_SEEDS, _ROLLS)
        questions = questions[(np.argsort(-met)[:, :_WALKERS] + np.arange(0, met.size, _ROLLS)[:, None]).ravel()]
        for _ in range(_STEPS):
            met = self.scout.step(view.close_features, questions)
        centres, chances = state.centres_of(questions), self.search.weigh(view, questions, 2).sum(1)
        for index in np.argsort(chances * (_SWALLOWS * (surround(centres) * chances).max(1) - 1)):
            if chances[index] > _UNLIKELY:
                yield self._weighed(view, questions[index], met[index], _COMMITTEE)
                chances *= np.square(centres - centres[index]).sum(1) > _SAME**2 * centres[index] @ centres[index]

    def near(self, view: ThermalView, last: Place) -> Place:
        """Where the scout walks to from the last frame's place."""
        questions = last.question[None].copy()
        for _ in range(2):
            met = self.scout.step(view.close_features, questions)
        return self._weighed(view, questions[0], met[0], 2)

    def _weighed(self, view: ThermalView, question: Array, met: float, committee: int) -> Place:
        """Ask the initialiser about a place and about its mirror image."""
        plain, mirrored = self.search.weigh(view, faces.turned(np.stack([question, question]), _MIRRORS), committee)
        return Place(question, met, np.maximum(plain + mirrored[faces.OTHER_SIDE], 0) / 2)
