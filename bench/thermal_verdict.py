"""Fit the weights of `rbfhand.thermal.verdict` to simulated frames: `python -m rbfhand.bench.thermal_verdict`."""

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
from rbfhand.hand.kinematics import joints_of
from rbfhand.metrics import LOST
from rbfhand.sensor import Frame, Wanted
from rbfhand.synth import thermal_scenes
from rbfhand.thermal import verdict
from rbfhand.thermal.sensor import ThermalSensor

_FIRST_SEED = 100  # the benchmarks and tests use lower ones
_BATCH = 500


def _attempts(bank: Bank, batch: int) -> list[Array]:
    """With the fit and without, a row for each search of a batch of scenes: is it the hand, is it right, its clues."""
    present, lens = batch % 2 == 0, 110 if batch // 2 % 3 == 0 else 55
    scenes = thermal_scenes.stills(_BATCH, _FIRST_SEED + batch, lens, present=present, busy=0.06 if present else 0.5)
    networks, tables = NetworkCache(bank), []
    for fit in (True, False):
        sensor, rows = ThermalSensor(bank.tables, networks, fit), []
        for frame, truth in zip(scenes.thermal, joints_of(scenes.states), strict=True):
            for attempt in sensor.attempts(Frame(frame, 1.0, scenes.lens), Wanted()):
                joints = joints_of(attempt.state)
                near = np.linalg.norm(joints.mean(0) - truth.mean(0)) < 0.25 * np.linalg.norm(truth.mean(0))
                right = np.linalg.norm(joints - truth, axis=1).mean() < LOST
                if near or not present:  # the rest may be a part of the hand, or a hand fitted badly
                    rows.append([present, right, *attempt.clues])
                if present:
                    break
        tables.append(np.array(rows))
    return tables


def _fitted(rows: Array) -> dict[str, list[float]]:
    is_hand, clues = rows[:, 0] > 0, rows[:, 2:]
    lowest, highest = np.percentile(clues, (0.5, 99.5), axis=0).round(3)
    highest = np.maximum(highest, lowest + 0.01)
    terms = verdict.Verdict(lowest, highest, np.empty((2, 0))).terms(clues)
    model = LogisticRegression(C=0.3, max_iter=2000, fit_intercept=False)
    weights = [model.fit(terms, is_hand).coef_[0], model.fit(terms[is_hand], rows[is_hand, 1]).coef_[0]]
    return {"lowest": lowest.tolist(), "highest": highest.tolist(), "weights": np.round(weights, 3).tolist()}


@click.command(help=__doc__)
@click.option("--bank", type=click.Path(path_type=Path), help="A bank other than the default.")
@click.option("--batches", default=48, help=f"Batches of {_BATCH} frames, half of them with no hand.")
def main(bank: Path | None, batches: int) -> None:
    opened = open_bank(bank, "thermal")
    found = Parallel(-1)(delayed(_attempts)(opened, batch) for batch in range(batches))
    tables = (np.concatenate(parts) for parts in zip(*found, strict=True))
    verdict.WEIGHTS.write_text(json.dumps(dict(zip(("fit", "no_fit"), map(_fitted, tables), strict=True))) + "\n")


if __name__ == "__main__":
    main()
