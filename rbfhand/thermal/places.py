"""Where in a thermal image a hand may be, and which way it may face."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.state import centre_of
from rbfhand.jit import ZERO, helper, kernel
from rbfhand.refine import Search
from rbfhand.simd import argmax
from rbfhand.thermal import faces
from rbfhand.thermal.patch import ThermalView
from rbfhand.thermal.scout import Scout, questions_at
from rbfhand.thermal.seeds import seeds_of

_SEEDS, _ROLLS, _STEPS = 3, 10, 4
_ANGLES = np.tile(np.arange(_ROLLS, dtype=np.float32) * 2 * np.pi / _ROLLS, _SEEDS)
_FIRSTS = np.arange(_SEEDS)[:, None] * _ROLLS
_COMMITTEE = 7
_WALKERS = 2  # from each seed
_SWALLOWS = 0.7  # a finger looks like a far hand, so a place gives way by this much to a nearer one around it
_REACH = 1.3  # the angle from a hand's middle to its fingertips, at 100 mm [rad]
_UNLIKELY = 0.3  # a chance of a hand that is not worth a search
_SAME = 0.15  # places this near each other, for their distance, are one
_STEADY, _OLDEST = 0.8, 1  # a share of the scout's last answer; frames for which the initialiser's then holds
_MEMORY = 0.93  # the share of the faces' chances that outlasts a frame
_MIRRORS = np.array([faces.BACK, faces.FACES + faces.BACK])

Point = tuple[float, float, float]


class Place(NamedTuple):
    question: Array  # (STATE,) where the scout stopped
    met: float  # the scout's last answer
    chances: Array  # (2 * FACES,) see `faces`
    age: int = 0  # frames since the initialiser gave them


@kernel
def covers(near: Array, far: Array) -> bool:
    """Whether one state is much nearer than another and covers it, so that the other may be its finger."""
    return _covers(centre_of(near), centre_of(far))


@helper
def _dot(first: Point, second: Point) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@helper
def _covers(near: Point, far: Point) -> bool:
    close, distant = np.sqrt(_dot(near, near)), np.sqrt(_dot(far, far))
    return close < distant / 1.5 and _dot(near, far) > close * distant * np.cos(_REACH * 100 / max(close, 100))


@kernel
def _rank(questions: Array, answers: Array, work: Array, order: Array) -> int:
    """List the distinct questions that the initialiser's answers make worth a search, the likeliest first."""
    chances, merits, count = work[0], work[1], 0
    for i in range(len(questions)):
        for face in range(answers.shape[1]):
            chances[i] += answers[i, face]
    for i in range(len(questions)):
        rival = ZERO
        for j in range(len(questions)):
            rival = max(rival, chances[j] * _covers(centre_of(questions[j]), centre_of(questions[i])))
        merits[i] = chances[i] * (1 - _SWALLOWS * rival)
    for _ in range(len(questions)):
        best = argmax(merits, len(merits))
        merits[best], (x, y, z) = -np.inf, centre_of(questions[best])
        if chances[best] > _UNLIKELY:
            order[count], count = best, count + 1
            for i in range(len(questions)):
                a, b, c = centre_of(questions[i])
                chances[i] *= (a - x) ** 2 + (b - y) ** 2 + (c - z) ** 2 > _SAME**2 * (x * x + y * y + z * z)
    return count


class Finder(NamedTuple):
    scout: Scout
    search: Search

    def anywhere(self, view: ThermalView) -> Iterator[Place]:
        """The distinct places that the scout walks to from the image's blobs, the likeliest first."""
        questions = questions_at(seeds_of(view.image, view.lens, _SEEDS)[0].repeat(_ROLLS, 0), _ANGLES)
        met = self.scout.step(view.close_features, questions).reshape(_SEEDS, _ROLLS)
        questions = questions.take((met.argsort()[:, : -_WALKERS - 1 : -1] + _FIRSTS).ravel(), 0)
        for _ in range(_STEPS):
            met = self.scout.step(view.close_features, questions)
        answers, order = self.search.weigh(view, questions, 2), np.empty(len(questions), np.int64)
        for index in order[: _rank(questions, answers, np.zeros((2, len(order)), np.float32), order)].tolist():
            yield self._weighed(view, questions[index], met.item(index), _COMMITTEE)

    def near(self, view: ThermalView, last: Place) -> Place:
        """Where the scout walks to from the last frame's place. The faces' chances are averaged over frames.

        While the scout meets the hand at once, the initialiser is asked only now and then.
        """
        questions = last.question[None].copy()
        met = self.scout.step(view.close_features, questions).item()
        if met > _STEADY * last.met and last.age < _OLDEST:
            return Place(questions[0], max(met, last.met), last.chances, last.age + 1)
        met = self.scout.step(view.close_features, questions).item()
        place = self._weighed(view, questions[0], met, 2)
        memory = _MEMORY ** (1 + last.age)
        earlier = memory * sum(place.chances.tolist()) / (sum(last.chances.tolist()) + 1e-6)  # which face, not whether
        return Place(place.question, met, earlier * last.chances + (1 - memory) * place.chances)

    def _weighed(self, view: ThermalView, question: Array, met: float, committee: int) -> Place:
        """Ask the initialiser about a place and about its mirror image."""
        plain, mirrored = self.search.weigh(view, faces.turned(question[None], _MIRRORS), committee)
        return Place(question, met, np.maximum(plain + mirrored.take(faces.OTHER_SIDE), 0) / 2)
