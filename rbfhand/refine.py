"""The networks' search: starts from the initialiser, improved by specialists in a loop.

Nothing here knows the sensor. It sees a frame only through a `View`.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from rbfhand import starts
from rbfhand.arrays import Array
from rbfhand.basis import Basis
from rbfhand.hand.anatomy import CENTRE
from rbfhand.hand.distance import articulation_distances, landmarks_of
from rbfhand.hand.state import (
    ANGLES,
    AXES,
    FOREARM,
    SIZE,
    STATE,
    STEP,
    TO_STEP,
    axes_of,
    scale_of,
    take_step,
    to_camera,
    turn_to_camera,
)
from rbfhand.jit import ZERO, argmax, f32, helper, kernel
from rbfhand.network import ARTICULATION, INITIALISER, ROTATION, Network
from rbfhand.rotations import to_matrices

_QUESTIONS = starts.posed(starts.QUESTIONS.reshape(-1, 3, 3)).reshape(2, starts.ROLLS, STATE)
_STARTS = starts.posed((starts.QUESTIONS[:, :, None] @ starts.UPRIGHT).reshape(-1, 3, 3)).reshape(2, -1, STATE)
_DISTINCT = 1 + 2 * np.cos(np.radians(35))  # the trace of the smallest rotation between two starts


class Networks(Protocol):
    def get(self, kind: str, index: int = 0) -> Network: ...


class View(Protocol):
    """A frame as seen by a camera that looks straight at a point `distance` [mm] away."""

    distance: float

    def wide_features(self, states: Array) -> Array:
        """Raw features (N, F) for the initialiser: all that is around, rolled and mirrored as each state is."""

    def close_features(self, states: Array) -> Array:
        """Raw features (N, G) for the specialists: what lies where each state's hand would be."""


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
        self._landmarks = landmarks_of(tables["articulations"])
        self._sights = np.ascontiguousarray(to_matrices(tables["rotations"])[:, 2].T)

    def ask(self, view: View, sides: slice) -> Opinion:
        """Ask the initialiser at every roll, about right (0) or left (1) hands or both."""
        return self._ask(view, (sides, slice(None)), self.networks.get(INITIALISER))

    def glance(self, view: View) -> Opinion:
        """A quick opinion, with no scores."""
        brief = self.networks.get(INITIALISER).first(starts.SCORES)
        return self._ask(view, (slice(0, 1), slice(0, None, starts.ROLLS // 2)), brief)

    def _ask(self, view: View, which: tuple[slice, slice], network: Network) -> Opinion:
        questions = _QUESTIONS[which].copy()
        questions[..., 2] += view.distance
        asked = questions.reshape(-1, STATE)
        answers = network.predict(self._wide.project(view.wide_features(asked)))
        totals = answers.sum(0).tolist()
        trust = 1 / max(totals[starts.PRESENT], 0.25 * len(asked))  # all answers are scaled by how sure it is of a hand
        centre = np.einsum("nij,nj->i", axes_of(asked), answers[:, starts.OFFSET]) * (starts.OFFSET_UNIT * trust)
        centre[2] += view.distance
        scores = answers[:, starts.SCORES :].reshape(*questions.shape[:2], -1)
        return Opinion(totals[starts.PRESENT] / len(asked), centre, math.exp(totals[starts.LOG_SCALE] * trust), scores)

    def start(self, view: View, scores: Array, scale: float, sides: slice, count: int) -> tuple[Array, Array]:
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
        self._consult(view, states, ROTATION, chosen.tolist())

    def by_articulation(self, view: View, states: Array) -> None:
        """Let the specialist for the bank's nearest articulation correct each state."""
        queries = landmarks_of(states[:, ANGLES:FOREARM]).T
        self._consult(
            view, states, ARTICULATION, [[int(articulation_distances(self._landmarks, q).argmin())] for q in queries]
        )

    def _consult(self, view: View, states: Array, kind: str, committees: list[list[int]]) -> None:
        descriptors = self._close.project(view.close_features(states))
        answers = np.concatenate(
            [
                self.networks.get(kind, index).predict(descriptor)
                for descriptor, committee in zip(descriptors[:, None], committees, strict=True)
                for index in committee
            ]
        ).reshape(len(states), -1, STEP)
        # An articulation's specialist has seen little but its own angles, so it gets only half a say in them.
        _obey(states, answers.sum(1) / answers.shape[1], f32(1 if kind == ROTATION else 0.5))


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
def _turn_about_middle(state: Array, step: Array) -> None:
    x, y, z = to_camera(state, CENTRE[0], CENTRE[1], CENTRE[2])
    take_step(state, step)
    dx, dy, dz = turn_to_camera(state, CENTRE[0], CENTRE[1], CENTRE[2])
    state[0], state[1], state[2] = x - dx * scale_of(state), y - dy * scale_of(state), z - dz * scale_of(state)


@kernel
def _snap(states: Array, sights: Array, cosines: Array, step: Array, chosen: Array) -> None:
    for n in range(len(states)):
        state = states[n]
        x, y, z = state[AXES + 6], state[AXES + 7], state[AXES + 8]
        for i in range(len(cosines)):
            cosines[i] = x * sights[0, i] + y * sights[1, i] + z * sights[2, i]
        for member in range(chosen.shape[1]):
            chosen[n, member] = argmax(cosines, len(cosines))
            cosines[chosen[n, member]] = -1
        best = chosen[n, 0]
        a, b, c = sights[0, best], sights[1, best], sights[2, best]
        step[3], step[4], step[5] = b * z - c * y, c * x - a * z, a * y - b * x
        _turn_about_middle(state, step)


@kernel
def _obey(states: Array, answers: Array, say: float) -> None:
    """A specialist answers with a step, except that angles and proportions are given outright."""
    for n in range(len(states)):
        for i in range(ANGLES, STATE):
            if i != SIZE:
                answers[n, i - TO_STEP] = (answers[n, i - TO_STEP] - states[n, i]) * say
        take_step(states[n], answers[n])
