"""The networks' search: starts from the initialiser, improved by specialists in a loop.

Nothing here knows the sensor. It sees a frame only through a `View`.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from rbfhand import starts
from rbfhand.arrays import Array
from rbfhand.basis import Basis
from rbfhand.hand.distance import articulation_distances, landmarks_of
from rbfhand.hand.state import (
    ANGLES,
    AXES,
    FOREARM,
    SIZE,
    STATE,
    TO_STEP,
    axes_of,
    step_middle,
    take_step,
)
from rbfhand.jit import ZERO, argmax, f32, helper, kernel
from rbfhand.network import ARTICULATION, INITIALISER, LOOK, ROTATION, Network
from rbfhand.rotations import to_matrices

_QUESTIONS = starts.posed(starts.QUESTIONS.reshape(-1, 3, 3)).reshape(2, starts.ROLLS, STATE)
_STARTS = starts.posed((starts.QUESTIONS[:, :, None] @ starts.UPRIGHT).reshape(-1, 3, 3)).reshape(2, -1, STATE)
_DISTINCT = 1 + 2 * np.cos(np.radians(35))  # the trace of the smallest rotation between two starts


class Networks(Protocol):
    def get(self, kind: str, index: int = 0) -> Network: ...


class View(Protocol):
    """A frame, as the networks see it."""

    def wide_features(self, states: Array) -> Array:
        """Raw features (N, F) for the initialiser: all that is around, rolled and mirrored as each state is."""

    def close_features(self, states: Array) -> Array:
        """Raw features (N, G) for the specialists: what lies where each state's hand would be."""


class AimedView(View, Protocol):
    """A frame as seen by a camera that looks straight at a point `distance` [mm] away."""

    distance: float


class Opinion(NamedTuple):
    """What the initialiser makes of a view."""

    present: float  # about 1 if there is a hand, about 0 if not
    centre: Array  # (3,) the hand's middle in the view's frame [mm]
    scale: float  # its size as a multiple of 180 mm
    scores: Array  # (sides, rolls, VIEWS)


class Search:
    """One bank's networks and tables."""

    def __init__(self, tables: Mapping[str, Array], networks: Networks) -> None:
        self.networks = networks
        self._wide, self._close = Basis.named(tables, "wide"), Basis.named(tables, "close")
        self._tables = tables
        self._sights = np.ascontiguousarray(to_matrices(tables["rotations"])[:, 2].T)

    @cached_property
    def _landmarks(self) -> Array:
        return landmarks_of(self._tables["articulations"])

    def weigh(self, view: View, questions: Array, committee: int) -> Array:
        """The answers to questions (N, STATE) of the local initialisers that are nearest to each."""
        descriptors = self._wide.project(view.wide_features(questions))
        return self._poll(descriptors, INITIALISER, self._nearest(INITIALISER, descriptors, committee))

    def _nearest(self, kind: str, descriptors: Array, committee: int) -> list[list[int]]:
        looks = self._tables[f"{kind}_looks"]
        chosen = np.empty((len(descriptors), min(committee, len(looks))), np.int64)
        _find_nearest(descriptors, looks, np.empty(len(looks), np.float32), chosen)
        return chosen.tolist()

    def ask(self, view: AimedView, sides: slice) -> Opinion:
        """Ask the initialiser at every roll, about right (0) or left (1) hands or both."""
        return self._ask(view, (sides, slice(None)), starts.OUTPUTS)

    def glance(self, view: AimedView) -> Opinion:
        """A quick opinion, with no scores."""
        return self._ask(view, (slice(0, 1), slice(0, None, starts.ROLLS // 2)), starts.SCORES)

    def _ask(self, view: AimedView, which: tuple[slice, slice], outputs: int) -> Opinion:
        questions = _QUESTIONS[which].copy()
        questions[..., 2] += view.distance
        asked = questions.reshape(-1, STATE)
        answers = self.networks.get(INITIALISER).first(outputs).predict(self._wide.project(view.wide_features(asked)))
        totals = answers.sum(0).tolist()
        trust = 1 / max(totals[starts.PRESENT], 0.25 * len(asked))  # all answers are scaled by how sure it is of a hand
        centre = np.einsum("nij,nj->i", axes_of(asked), answers[:, starts.OFFSET]) * (starts.OFFSET_UNIT * trust)
        centre[2] += view.distance
        scores = answers[:, starts.SCORES :].reshape(*questions.shape[:2], -1)
        return Opinion(totals[starts.PRESENT] / len(asked), centre, math.exp(totals[starts.LOG_SCALE] * trust), scores)

    def start(self, view: AimedView, scores: Array, scale: float, sides: slice, count: int) -> tuple[Array, Array]:
        """The best `count` distinct starts (count, STATE) by the scores of all rolls, and their scores."""
        candidates, scores = _STARTS[sides].reshape(-1, STATE), scores.ravel()
        chosen = np.empty(count, np.int64)
        chosen = chosen[: _pick_distinct(candidates, np.argsort(-scores), chosen)]
        states = candidates[chosen]
        states[:, [0, 1, 2, SIZE]] *= scale
        states[:, 2] += view.distance
        return states, scores[chosen]

    def by_rotation(self, view: View, states: Array, committee: int = 1) -> None:
        """Turn each state to the nearest line of sight in the bank, and let that rotation's specialist correct it.

        The descriptor turns with the state, so the roll about the line of sight does not matter.
        Specialists with nearly the same line of sight learned from different samples, so a `committee`
        of them errs less than one.
        """
        chosen = np.empty((len(states), committee), np.int64)
        _snap(states, self._sights, np.empty(self._sights.shape[1], np.float32), np.zeros(STATE, np.float32), chosen)
        self._consult(self._describe(view, states), states, ROTATION, chosen.tolist())

    def by_articulation(self, view: View, states: Array) -> None:
        """Let the specialist for the bank's nearest articulation correct each state."""
        queries = landmarks_of(states[:, ANGLES:FOREARM]).T
        nearest = [[int(articulation_distances(self._landmarks, query).argmin())] for query in queries]
        self._consult(self._describe(view, states), states, ARTICULATION, nearest)

    def by_look(self, view: View, states: Array, committee: int) -> None:
        """Let the specialists for the looks nearest to each state's descriptor correct it."""
        descriptors = self._describe(view, states)
        self._consult(descriptors, states, LOOK, self._nearest(LOOK, descriptors, committee))

    def _describe(self, view: View, states: Array) -> Array:
        return self._close.project(view.close_features(states))

    def _poll(self, descriptors: Array, kind: str, committees: list[list[int]]) -> Array:
        """Each committee's mean answer to its descriptor."""
        answers = np.concatenate(
            [
                self.networks.get(kind, index).predict(descriptor)
                for descriptor, committee in zip(descriptors[:, None], committees, strict=True)
                for index in committee
            ]
        ).reshape(len(committees), len(committees[0]), -1)
        return answers.sum(1) / answers.shape[1]

    def _consult(self, descriptors: Array, states: Array, kind: str, committees: list[list[int]]) -> None:
        # An articulation's specialist has seen little but its own angles, so it gets only half a say in them.
        _obey(states, self._poll(descriptors, kind, committees), f32(0.5 if kind == ARTICULATION else 1), kind == LOOK)


@kernel
def _pick_distinct(states: Array, order: Array, chosen: Array) -> int:
    found = 0
    for candidate in order:
        distinct = True
        for other in chosen[:found]:
            trace = ZERO
            for k in range(AXES, ANGLES):
                trace += states[candidate, k] * states[other, k]
            distinct &= trace < _DISTINCT
        chosen[found] = candidate
        found += distinct
        if found == len(chosen):
            break
    return found


@helper
def _take_best(scores: Array, chosen: Array) -> None:
    for member in range(len(chosen)):
        chosen[member] = argmax(scores, len(scores))
        scores[chosen[member]] = -np.inf


@kernel
def _find_nearest(descriptors: Array, looks: Array, scores: Array, chosen: Array) -> None:
    for n in range(len(descriptors)):
        for i in range(len(looks)):
            score = ZERO
            for k in range(looks.shape[1]):
                score -= (descriptors[n, k] - looks[i, k]) ** 2
            scores[i] = score
        _take_best(scores, chosen[n])


@kernel
def _snap(states: Array, sights: Array, cosines: Array, step: Array, chosen: Array) -> None:
    for n in range(len(states)):
        state = states[n]
        x, y, z = state[AXES + 6], state[AXES + 7], state[AXES + 8]
        for i in range(len(cosines)):
            cosines[i] = x * sights[0, i] + y * sights[1, i] + z * sights[2, i]
        _take_best(cosines, chosen[n])
        best = chosen[n, 0]
        a, b, c = sights[0, best], sights[1, best], sights[2, best]
        step[3], step[4], step[5] = b * z - c * y, c * x - a * z, a * y - b * x
        step_middle(state, step)


@kernel
def _obey(states: Array, answers: Array, say: float, by_middle: bool) -> None:
    """A specialist answers with a step, except that angles and proportions are given outright.

    Its shift is the wrist's or, `by_middle`, that of the hand's middle, about which it then turns.
    """
    for n in range(len(states)):
        for i in range(ANGLES, STATE):
            if i != SIZE:
                answers[n, i - TO_STEP] = (answers[n, i - TO_STEP] - states[n, i]) * say
        if by_middle:
            step_middle(states[n], answers[n])
        else:
            take_step(states[n], answers[n])
