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
from rbfhand.hand.kinematics import joints_of
from rbfhand.sensor import Frame, Wanted
from rbfhand.synth import scenes

_FIRST_SEED = 100  # the benchmarks and tests use lower ones
_BATCH = 500
# Weights to gather examples with, so that the result does not depend on the last: go by the initialiser alone.
_OPEN_MINDED = np.zeros((3, verdict.CLUES))
_OPEN_MINDED[:, [verdict.PRESENT, verdict.CONSTANT]] = (0, -10), (0, 10), (7, -5)
_ALL = np.arange(verdict.COST)


def _attempts(bank: Bank, seed: int) -> list[Array]:
    """With the fit and without, a row for each search of a batch of scenes: is it the hand, is it right, its clues."""
    with_hands = seed % 2 == 0
    frames = scenes.stills(_BATCH, seed, with_hands=with_hands, sizes=(135, 250))
    networks, tables = NetworkCache(bank), []
    for fit in (True, False):
        sensor, rows = DepthSensor(bank.tables, networks, fit), []
        sensor.pursuit.verdict = verdict.Verdict(_OPEN_MINDED, np.inf)
        for depth, truth in zip(frames.depth, joints_of(frames.states), strict=True):
            for attempt in sensor.attempts(Frame(depth, 1.0, frames.camera), frames.camera, Wanted()):
                errors = joints_of(attempt.state) @ attempt.view.axes.T - truth
                near, right = np.linalg.norm(errors.mean(0)) < 70, np.linalg.norm(errors, axis=1).mean() < 40
                rows.append([with_hands and near, with_hands and right, *attempt.clues])
        tables.append(np.array(rows))
    return tables


def _weights(rows: Array, answer: int, used: Array) -> list[float]:
    """The regression of one of the rows' first two columns on some of the clues."""
    clues = rows[:, 2 + used]
    mean, spread = clues.mean(0), clues.std(0)
    model = LogisticRegression(C=0.05, max_iter=1000).fit((clues - mean) / spread, rows[:, answer])
    weights = np.zeros(verdict.CLUES)
    weights[used] = model.coef_[0] / spread
    weights[verdict.CONSTANT] = model.intercept_[0] - weights[used] @ mean
    return weights.round(4).tolist()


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
        weights[name] = [
            _weights(plain, 0, _ALL),
            _weights(rows[rows[:, :2].any(1)], 1, _ALL),
            _weights(rows, 0, _ALL[verdict.FIRST_TRAIT :]),
        ]
    verdict.WEIGHTS.write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
