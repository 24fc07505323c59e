"""Choosing the specialists for hypotheses, and doing as they say."""

from collections.abc import Mapping
from functools import cached_property
from typing import Protocol

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand.distance import landmarks_of, nearest_articulations
from rbfhand.hand.state import ANGLES, AXES, FOREARM, SIZE, STATE, TO_STEP, step_middle, take_step
from rbfhand.kernels.jit import f32, helper, kernel
from rbfhand.kernels.simd import argmax
from rbfhand.rbf.network import ARTICULATION, CLUSTER, ROTATION
from rbfhand.rbf.packed import Packed
from rbfhand.rbf.projection import Projection
from rbfhand.search.schedule import Consult


class Networks(Protocol):
    """One bank's networks, and its tables."""

    @property
    def tables(self) -> Mapping[str, Array]: ...

    def get(self, kind: str, index: int = 0) -> Packed: ...

    def poll(self, kind: str, committees: Array, samples: Array) -> Array:
        """For each sample, the mean answer of the networks that its row of `committees` names."""


class Described(Protocol):
    def close_features(self, states: Array) -> Array:
        """Raw features (N, F) for the specialists: what lies where each state's hand would be."""


class Clustered:
    """A kind of network of which each has learned one cluster of descriptors."""

    def __init__(self, networks: Networks, kind: str) -> None:
        self._networks, self._kind = networks, kind
        self._nearness = Projection.of_nearness(networks.tables[f"{kind}_centroids"])

    def answer(self, descriptors: Array, committee: int) -> Array:
        """For each descriptor, the mean answer of the networks of the nearest clusters."""
        scores = self._nearness.project(descriptors)
        chosen = np.empty((len(scores), min(committee, scores.shape[1])), np.int64)
        _choose(scores, chosen)
        return self._networks.poll(self._kind, chosen, descriptors)


class Specialists:
    def __init__(self, networks: Networks) -> None:
        self._networks, self._projection = networks, Projection.named(networks.tables, "close")

    @cached_property
    def _sights(self) -> Array:
        return np.ascontiguousarray(to_matrices(self._networks.tables["rotations"])[:, 2].T)

    @cached_property
    def _landmarks(self) -> Array:
        return landmarks_of(self._networks.tables["articulations"])

    @cached_property
    def _clusters(self) -> Clustered:
        return Clustered(self._networks, CLUSTER)

    def consult(self, view: Described, states: Array, step: Consult) -> None:
        """Correct states in place.

        For a rotation's specialist, a state is first turned to the nearest line of sight in the bank. The descriptor
        turns with the state, so the roll about that line does not matter.
        """
        if step.kind == ROTATION:
            chosen, sights = np.empty((len(states), step.committee), np.int64), self._sights
            _snap(states, sights, np.empty(sights.shape[1], np.float32), np.zeros(STATE, np.float32), chosen)
        elif step.kind == ARTICULATION:
            chosen = nearest_articulations(self._landmarks, states[:, ANGLES:FOREARM])[:, None]
        descriptors = self._projection.project(view.close_features(states))
        if step.kind == CLUSTER:
            answers = self._clusters.answer(descriptors, step.committee)
        else:
            answers = self._networks.poll(step.kind, chosen, descriptors)
        _obey(states, answers, step.say, step.kind == CLUSTER)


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
                answers[n, i - TO_STEP] = (answers[n, i - TO_STEP] - states[n, i]) * f32(say)
        if by_middle:
            step_middle(states[n], answers[n])
        else:
            take_step(states[n], answers[n])
