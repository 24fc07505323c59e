"""The networks' search: starts from the initialiser, improved by specialists in a loop.

Nothing here knows the sensor. It sees a frame only through a `View`.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from rbfhand import starts
from rbfhand.arrays import Array
from rbfhand.basis import Basis
from rbfhand.hand.anatomy import CENTRE
from rbfhand.hand.distance import articulation_distances, landmarks_of
from rbfhand.hand.state import ANGLES, AXES, FOREARM, SIZE, STATE, TO_STEP, scale_of, take_step, to_camera, turn_to_camera
from rbfhand.jit import ZERO, argmax, helper, kernel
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

    def features(self, states: Array, wide: bool = False) -> Array:
        """Raw features of what lies around each state's hand: `wide` for the initialiser, else for specialists."""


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

    def ask(self, view: View, sides: slice, every: int = 1) -> Opinion:
        """Ask the initialiser about right (0) or left (1) hands or both, at every so many rolls."""
        questions = _placed(_QUESTIONS[sides, ::every], (0, 0, view.distance), 1.0)
        asked = questions.reshape(-1, STATE)
        answers = self.networks.get(INITIALISER).predict(self._wide.project(view.features(asked, wide=True)))
        present = float(answers[:, starts.PRESENT].sum())
        trust = 1 / max(present, 0.4 * len(asked))  # all answers are scaled by how sure it is of a hand
        centre = np.einsum("nij,nj->i", starts.QUESTIONS[sides, ::every].reshape(-1, 3, 3), answers[:, starts.OFFSET])
        centre *= starts.OFFSET_UNIT * trust
        centre[2] += view.distance
        growth = float(np.exp(answers[:, starts.LOG_SCALE].sum() * trust))
        scores = answers[:, : starts.VIEWS].reshape(*questions.shape[:2], -1)
        return Opinion(present / len(asked), centre, growth, scores)

    def glance(self, view: View) -> Opinion:
        """A quick opinion, good for all but its scores."""
        return self.ask(view, slice(0, 1), starts.ROLLS // 2)

    def start(self, view: View, scores: Array, scale: float, sides: slice, count: int) -> tuple[Array, Array]:
        """The best `count` distinct starts (count, STATE) by the scores of all rolls, and their scores."""
        candidates, scores = _STARTS[sides].reshape(-1, STATE), scores.ravel()
        chosen = np.empty(count, np.int64)
        chosen = chosen[: _pick_distinct(candidates, np.argsort(-scores), chosen)]
        return _placed(candidates[chosen], (0, 0, view.distance), scale), scores[chosen]

    def by_rotation(self, view: View, states: Array) -> None:
        """Turn each state to the nearest line of sight in the bank, and let that rotation's specialist correct it.

        The descriptor turns with the state, so the roll about the line of sight does not matter.
        """
        chosen = np.empty(len(states), np.int64)
        _snap(states, self._sights, np.empty(self._sights.shape[1], np.float32), np.zeros(STATE, np.float32), chosen)
        self._consult(view, states, ROTATION, chosen.tolist())

    def by_articulation(self, view: View, states: Array) -> None:
        """Let the specialist for the bank's nearest articulation correct each state."""
        queries = landmarks_of(states[:, ANGLES:FOREARM]).T
        self._consult(view, states, ARTICULATION, [articulation_distances(self._landmarks, q).argmin() for q in queries])

    def _consult(self, view: View, states: Array, kind: str, indices: list[int]) -> None:
        descriptors = self._close.project(view.features(states))
        for i, index in enumerate(indices):
            _obey(states[i], self.networks.get(kind, int(index)).predict(descriptors[i : i + 1])[0], kind == ROTATION)


def _placed(states: Array, centre: tuple[float, float, float], scale: float) -> Array:
    """Copies of states whose middles are at the origin, scaled and moved to `centre`."""
    out = states.copy()
    out[..., SIZE] *= scale
    out[..., :AXES] = out[..., :AXES] * scale + centre
    return out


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
        best = argmax(cosines, len(cosines))
        a, b, c = sights[0, best], sights[1, best], sights[2, best]
        step[3], step[4], step[5] = b * z - c * y, c * x - a * z, a * y - b * x
        _turn_about_middle(state, step)
        chosen[n] = best


@kernel
def _obey(state: Array, answer: Array, whole: bool) -> None:
    """A specialist answers with a step, except that angles and proportions are given outright."""
    for i in range(ANGLES, STATE):
        if i != SIZE:
            answer[i - TO_STEP] = (answer[i - TO_STEP] - state[i]) * (1 if whole else 0.5)
    take_step(state, answer)
