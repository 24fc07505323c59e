"""Fit the weights of `rbfhand.depth.verdict` to simulated frames: `python -m rbfhand.bench.verdict`."""

import json
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression

from rbfhand.arrays import Array
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.default import open_bank
from rbfhand.bank.store import Bank
from rbfhand.depth import verdict
from rbfhand.depth.sensor import DepthSensor
from rbfhand.depth.traits import TRAITS
from rbfhand.hand.kinematics import joints_of
from rbfhand.sensor import Frame, Wanted
from rbfhand.synth import scenes

_FIRST_SEED = 100  # the benchmarks and tests use lower ones
_BATCH = 500
# Weights to gather examples with, so that the result does not depend on the last: go by the initialiser alone.
_OPEN_MINDED = np.zeros((3, verdict.FIT_CLUES + TRAITS + 2))
_OPEN_MINDED[:, -2:] = (0, -10), (0, 10), (7, -5)


def _attempts(bank: Bank, seed: int) -> list[Array]:
    """With the fit and without, a row for each search of a batch of scenes: is it the hand, is it right, its clues."""
    with_hands = seed % 2 == 0
    frames = scenes.stills(_BATCH, seed, with_hands=with_hands, sizes=(135, 250))
    networks, tables = NetworkCache(bank), []
    for fit in (True, False):
        sensor, rows = DepthSensor(bank.tables, networks, fit), []
        sensor.weights = _OPEN_MINDED
        for depth, truth in zip(frames.depth, joints_of(frames.states), strict=True):
            for attempt in sensor.attempts(Frame(depth, 1.0, frames.camera), frames.camera, Wanted()):
                errors = joints_of(attempt.state) @ attempt.view.axes.T - truth
                near, right = np.linalg.norm(errors.mean(0)) < 70, np.linalg.norm(errors, axis=1).mean() < 40
                rows.append([with_hands and near, with_hands and right, *attempt.clues[:-1]])
        tables.append(np.array(rows))
    return tables


def _weights(clues: Array, truth: Array) -> list[float]:
    mean, spread = clues.mean(0), clues.std(0)
    model = LogisticRegression(C=0.05, max_iter=1000).fit((clues - mean) / spread, truth)
    slopes = model.coef_[0] / spread
    return [round(float(weight), 4) for weight in (*slopes, model.intercept_[0] - slopes @ mean)]


@click.command(help=__doc__)
@click.option("--bank", type=click.Path(path_type=Path), help="A bank other than the default.")
@click.option("--batches", default=12, help=f"Batches of {_BATCH} frames, half of them with no hand.")
def main(bank: Path | None, batches: int) -> None:
    opened = open_bank(bank)
    found = Parallel(-1)(delayed(_attempts)(opened, _FIRST_SEED + batch) for batch in range(batches))
    weights = {}
    for name, tables in zip(("fit", "no_fit"), zip(*found, strict=True), strict=True):
        rows = np.concatenate(tables)
        plain = rows[rows[:, 0] == rows[:, 1]]  # a hand that was found but not fitted teaches nothing about hands
        promising = [0.0] * verdict.FIT_CLUES + _weights(rows[:, 2 + verdict.FIT_CLUES :], rows[:, 0])
        weights[name] = [_weights(plain[:, 2:], plain[:, 0]), _weights(rows[:, 2:], rows[:, 1]), promising]
    verdict.WEIGHTS.write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
