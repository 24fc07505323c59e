"""The networks' search: starts from the initialiser, improved by specialists in a loop.

Nothing here knows the sensor. It sees a frame only through a `View`.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from rbfhand import starts
from rbfhand.arrays import Array
from rbfhand.basis import Basis
from rbfhand.hand.distance import landmarks_of, nearest_articulations
from rbfhand.hand.state import (
    ANGLES,
    AXES,
    FOREARM,
    SIZE,
    STATE,
    TO_STEP,
    step_middle,
    take_step,
    turn_to_camera,
)
from rbfhand.jit import HALF, ONE, ZERO, f32, helper, kernel
from rbfhand.network import ARTICULATION, INITIALISER, LOOK, ROTATION
from rbfhand.packed import Packed
from rbfhand.rotations import to_matrices
from rbfhand.simd import LANES, argmax, if_less, load, spread, store

_QUESTIONS = starts.posed(starts.QUESTIONS.reshape(-1, 3, 3)).reshape(2, starts.ROLLS, STATE)
_STARTS = starts.posed((starts.QUESTIONS[:, :, None] @ starts.UPRIGHT).reshape(-1, 3, 3)).reshape(2, -1, STATE)
_START_AXES = np.ascontiguousarray(_STARTS.reshape(-1, STATE)[:, AXES:ANGLES].T)
_GLANCED = np.ascontiguousarray(_QUESTIONS[:1, :: starts.ROLLS // 2])
_DISTINCT = 1 + 2 * np.cos(np.radians(35))  # the trace of the smallest rotation between two starts


class Networks(Protocol):
    def get(self, kind: str, index: int = 0) -> Packed: ...

    def poll(self, kind: str, committees: Array, samples: Array) -> Array:
        """For each sample, the mean answer of the networks that its row of `committees` names."""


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
        looks = {name.removesuffix("_looks"): table for name, table in tables.items() if name.endswith("_looks")}
        self._looks = {kind: Basis.of_nearness(table) for kind, table in looks.items()}
        self._sights = np.ascontiguousarray(to_matrices(tables["rotations"])[:, 2].T)

    @cached_property
    def _landmarks(self) -> Array:
        return landmarks_of(self._tables["articulations"])

    def weigh(self, view: View, questions: Array, committee: int) -> Array:
        """The answers to questions (N, STATE) of the local initialisers that are nearest to each."""
        descriptors = self._wide.project(view.wide_features(questions))
        return self.networks.poll(INITIALISER, self._nearest(INITIALISER, descriptors, committee), descriptors)

    def _nearest(self, kind: str, descriptors: Array, committee: int) -> Array:
        scores = self._looks[kind].project(descriptors)
        chosen = np.empty((len(scores), min(committee, scores.shape[1])), np.int64)
        _choose(scores, chosen)
        return chosen

    def ask(self, view: AimedView, sides: slice) -> Opinion:
        """Ask the initialiser at every roll, about right (0) or left (1) hands or both."""
        return self._ask(view, _QUESTIONS[sides], starts.OUTPUTS)

    def glance(self, view: AimedView) -> Opinion:
        """A quick opinion, with no scores."""
        return self._ask(view, _GLANCED, starts.SCORES)

    def _ask(self, view: AimedView, questions: Array, outputs: int) -> Opinion:
        asked, centre = questions.reshape(-1, STATE), np.empty(3, np.float32)
        answers = self.networks.get(INITIALISER).predict(self._wide.project(view.wide_features(asked)), outputs)
        present, scale = _pool(asked, answers, view.distance, centre)
        return Opinion(present, centre, scale, answers[:, starts.SCORES :].reshape(*questions.shape[:2], -1))

    def start(
        self, view: AimedView, scores: Array, scale: float, sides: slice, count: int
    ) -> Iterator[tuple[Array, Array]]:
        """Distinct starts (count, STATE) and their scores, by the scores of all rolls: the best, the next best..."""
        first, left = sides.start * _STARTS.shape[1], scores.flatten()
        while True:
            states, best = np.empty((count, STATE), np.float32), np.empty(count, np.float32)
            if not (found := _pick(_STARTS[sides], _START_AXES, first, left, f32(scale), view.distance, states, best)):
                return
            yield states[:found], best[:found]

    def by_rotation(self, view: View, states: Array, committee: int = 1) -> None:
        """Turn each state to the nearest line of sight in the bank, and let that rotation's specialist correct it.

        The descriptor turns with the state, so the roll about the line of sight does not matter.
        Specialists with nearly the same line of sight learned from different samples, so a `committee`
        of them errs less than one.
        """
        chosen = np.empty((len(states), committee), np.int64)
        _snap(states, self._sights, np.empty(self._sights.shape[1], np.float32), np.zeros(STATE, np.float32), chosen)
        self._consult(self._describe(view, states), states, ROTATION, chosen)

    def by_articulation(self, view: View, states: Array) -> None:
        """Let the specialist for the bank's nearest articulation correct each state."""
        nearest = nearest_articulations(self._landmarks, states[:, ANGLES:FOREARM])[:, None]
        self._consult(self._describe(view, states), states, ARTICULATION, nearest)

    def by_look(self, view: View, states: Array, committee: int) -> None:
        """Let the specialists for the looks nearest to each state's descriptor correct it."""
        descriptors = self._describe(view, states)
        self._consult(descriptors, states, LOOK, self._nearest(LOOK, descriptors, committee))

    def _describe(self, view: View, states: Array) -> Array:
        return self._close.project(view.close_features(states))

    def _consult(self, descriptors: Array, states: Array, kind: str, committees: Array) -> None:
        # An articulation's specialist has seen little but its own angles, so it gets only half a say in them.
        say = HALF if kind == ARTICULATION else ONE
        _obey(states, self.networks.poll(kind, committees, descriptors), say, kind == LOOK)


@kernel
def _pool(asked: Array, answers: Array, distance: float, centre: Array) -> tuple[float, float]:
    """The answers' mean presence and scale. `centre` gets the hand's middle."""
    present = log_scale = x = y = z = ZERO
    for n in range(len(asked)):
        at = starts.OFFSET
        a, b, c = turn_to_camera(asked[n], answers[n, at], answers[n, at + 1], answers[n, at + 2])
        x, y, z = x + a, y + b, z + c
        present, log_scale = present + answers[n, starts.PRESENT], log_scale + answers[n, starts.LOG_SCALE]
    trust = 1 / max(present, 0.25 * len(asked))  # all answers are scaled by how sure it is of a hand
    unit = starts.OFFSET_UNIT * trust
    centre[0], centre[1], centre[2] = x * unit, y * unit, z * unit + distance
    return present / len(asked), math.exp(log_scale * trust)


@kernel
def _pick(
    candidates: Array, axes: Array, first: int, scores: Array, scale: float, distance: float, states: Array, best: Array
) -> int:
    """The candidates' `axes` (9, all of them) start at column `first`."""
    for n in range(len(states)):
        chosen, state = argmax(scores, len(scores)), states[n]
        if not scores[chosen] > -np.inf:
            return n
        best[n], start = scores[chosen], candidates[chosen // candidates.shape[1], chosen % candidates.shape[1]]
        for i in range(STATE):
            state[i] = start[i] * scale if i < AXES or i == SIZE else start[i]
        state[2] += distance
        for at in range(0, len(scores), LANES):
            trace = spread(0)
            for k in range(9):
                trace += start[AXES + k] * load(axes, k * axes.shape[1] + first + at)
            store(scores, at, if_less(trace, _DISTINCT, load(scores, at), -np.inf))
    return len(states)


@helper
def _take_best(scores: Array, chosen: Array) -> None:
    for member in range(len(chosen)):
        chosen[member] = argmax(scores, len(scores))
        scores[chosen[member]] = -np.inf


@kernel
def _choose(scores: Array, chosen: Array) -> None:
    for n in range(len(scores)):
        _take_best(scores[n], chosen[n])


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
