"""Fitting a sensor's verdict to the attempts that the search makes on simulated frames."""

import numpy as np
from joblib import Parallel, delayed

from rbfhand.arrays import Array
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank
from rbfhand.evaluation.metrics import LOST
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import STATE
from rbfhand.refit.perceptron import fitted_layers, fitted_regression, side_by_side
from rbfhand.search.detection import Wanted
from rbfhand.search.driver import Search
from rbfhand.search.sensor import Sensor
from rbfhand.search.settings import NEVER, VerdictSettings
from rbfhand.search.verdict import Verdict
from rbfhand.synth.simulator import simulator_of

_MODES = True, False  # with the fit and without


class _Undecided(Verdict):
    """To gather attempts with, so that the new weights do not depend on the old."""

    def on_attempt(self, clues: Array, cost: float, distance: float) -> tuple[float, float]:
        return -10.0, -cost  # of two searches for one hand, the better fit counts


def fitted_verdicts(sensor: Sensor, bank: Bank, finder: list[Array]) -> dict[bool, Verdict]:
    """With the fit and without."""
    settings = sensor.settings
    batches = Parallel()(delayed(_attempts)(sensor, bank, finder, batch) for batch in range(settings.verdict.batches))
    return {
        fit: _fitted(
            np.array([row for rows in parts for row in rows]), settings.verdict, settings.mode(fit).worst_cost, finder
        )
        for fit, parts in zip(_MODES, zip(*batches, strict=True), strict=True)
    }


def _attempts(sensor: Sensor, bank: Bank, finder: list[Array], batch: int) -> list[list[Array]]:
    """For each mode, a row for each attempt on a batch of scenes: is it at the hand, is its pose right, its clues."""
    with_hands, settings, networks, tables = batch % 2 == 0, sensor.settings.verdict, NetworkCache(bank), []
    scenes = simulator_of(sensor).verdict_scenes(batch, with_hands)
    for fit in _MODES:
        search, rows = Search(sensor, networks, fit, _Undecided([], [], settings, NEVER, finder)), []
        for pixels, hands in zip(scenes.frames, scenes.states.reshape(len(scenes.frames), -1, STATE), strict=True):
            truths = joints_of(hands[np.isfinite(hands[:, 0]) & with_hands])
            reaches = settings.near[0] + settings.near[1] * np.linalg.norm(truths.mean(1), axis=1)
            for attempt in search.attempts(sensor.frame(pixels, scenes.camera), Wanted(most_hands=search.most_hands)):
                errors = joints_of(attempt.state) - truths
                near = np.linalg.norm(errors.mean(1), axis=1) < reaches
                right = near & (np.linalg.norm(errors, axis=2).mean(1) < LOST)
                if near.any() or not with_hands or settings.learns_elsewhere:
                    rows.append(np.r_[near.any(), right.any(), attempt.clues])
                if with_hands and not settings.learns_elsewhere:
                    break
        tables.append(rows)
    return tables


def _fitted(rows: Array, settings: VerdictSettings, worst_cost: float, finder: list[Array]) -> Verdict:
    near, right, clues, limits = rows[:, 0] > 0, rows[:, 1] > 0, rows[:, 2:].astype(float), []
    if settings.clipped:
        limits = list(np.percentile(clues, (settings.clipped, 100 - settings.clipped), axis=0).astype(np.float32))
        clues = clues.clip(*limits)
    plain = (near == right) | settings.learns_lost
    hand = _layers(clues[plain], near[plain], settings.hand_units, settings.members)
    pose = _layers(clues[near], right[near], settings.pose_units, settings.members)
    return Verdict(limits, side_by_side([hand, pose]), settings, worst_cost, finder)


def _layers(clues: Array, labels: Array, units: int, members: int) -> list[Array]:
    if not units:
        return fitted_regression(clues, labels)
    return fitted_layers(clues, labels, (units,), members, max_iter=40, learning_rate_init=2e-3, alpha=0.1)
