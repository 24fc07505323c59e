"""Descriptors in which distance tells how much two samples' targets differ.

Principal components keep what varies most, and much of that is irrelevant. So a small network is fitted, and the
space is stretched along the directions in which its answers change (Radhakrishnan and others' recursive feature
machine).
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.rbf.network import activations
from rbfhand.rbf.regressor import RBFNRegressor
from rbfhand.synth.recipe import Tables, learn_projection

_CENTRES, _PROBES, _ROUNDS = 1024, 1536, 2
_STRETCH = 0.33  # the power of the mean squared slope; 0.5 would trust the small network fully


def learn_metric(
    name: str, features: Array, weights: Array, targets: Array, size: int, among: int = 144, answers: int = 10
) -> Tables:
    """A `Projection`'s tables for features (N, F), each times its weight, and targets (N, outputs).

    It chooses `among` so many principal components of the features, by so many of the targets.
    """
    components, offset = learn_projection(name, [features[:8192] * weights], among).values()
    components = components * weights[:, None]
    targets = targets - targets.mean(0)
    targets = (targets @ np.linalg.eigh(targets.T @ targets)[1][:, -answers:]).astype(np.float32)
    x = features @ components + offset
    for _ in range(_ROUNDS):
        network = RBFNRegressor(width=0.8, alpha=0.03, n_centres=_CENTRES).fit(x, targets).network_
        probes = x[-_PROBES:]
        active = activations(probes, network.centres, network.norms, network.gamma)
        slopes = np.concatenate(
            [(active * row) @ network.centres.T - (active @ row)[:, None] * probes for row in network.weights]
        )
        strengths, directions = np.linalg.eigh(slopes.T @ slopes)
        turn = (directions * np.abs(strengths / strengths[-1]) ** _STRETCH)[:, ::-1]
        x, components, offset = x @ turn, components @ turn, offset @ turn
    gain = 120 / np.abs(x).max()
    return {f"{name}_components": components[:, :size] * gain, f"{name}_offset": offset[:size] * gain}
