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
_STEADY, _OLDEST = 0.8, 3  # a share of the scout's last answer; frames for which the initialiser's then holds
_MEMORY = 0.85  # the share of the faces' chances that outlasts a frame
_MIRRORS = np.array([faces.BACK, faces.FACES + faces.BACK])


class Place(NamedTuple):
    question: Array  # (STATE,) where the scout stopped
    met: float  # the scout's last answer
    chances: Array  # (2 * FACES,) see `faces`
    age: int = 0  # frames since the initialiser gave them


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
        """Where the scout walks to from the last frame's place. The faces' chances are averaged over frames.

        While the scout meets the hand at once, the initialiser is asked only now and then.
        """
        questions = last.question[None].copy()
        met = self.scout.step(view.close_features, questions)[0]
        if met > _STEADY * last.met and last.age < _OLDEST:
            return Place(questions[0], max(met, last.met), last.chances, last.age + 1)
        met = self.scout.step(view.close_features, questions)[0]
        place = self._weighed(view, questions[0], met, 2)
        earlier = last.chances * (place.chances.sum() / (last.chances.sum() + 1e-6))  # they say which face, not whether
        memory = _MEMORY ** (1 + last.age)
        return place._replace(chances=memory * earlier + (1 - memory) * place.chances)

    def _weighed(self, view: ThermalView, question: Array, met: float, committee: int) -> Place:
        """Ask the initialiser about a place and about its mirror image."""
        plain, mirrored = self.search.weigh(view, faces.turned(question[None], _MIRRORS), committee)
        return Place(question, met, np.maximum(plain + mirrored[faces.OTHER_SIDE], 0) / 2)
