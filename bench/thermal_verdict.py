"""Fit the weights of `rbfhand.thermal.verdict` to simulated frames: `python -m rbfhand.bench.thermal_verdict`."""

from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed

from rbfhand.arrays import Array
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.default import open_bank
from rbfhand.bank.store import Bank
from rbfhand.bench.perceptron import fitted_layers, side_by_side
from rbfhand.hand.kinematics import joints_of
from rbfhand.metrics import LOST
from rbfhand.perceptron import save_layers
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


def _fitted(rows: Array) -> list[Array]:
    """The clues' range, and the layers."""
    is_hand, limits = rows[:, 0] > 0, np.percentile(rows[:, 2:], (0.5, 99.5), axis=0).astype(np.float32)
    clues, settings = rows[:, 2:].clip(*limits), {"max_iter": 40, "learning_rate_init": 2e-3, "alpha": 0.1}
    hand = fitted_layers(clues, is_hand, (24,), 4, **settings)
    right = fitted_layers(clues[is_hand], rows[is_hand, 1], (16,), 1, **settings)
    return [limits, *side_by_side([hand, right])]


@click.command(help=__doc__)
@click.option("--bank", type=click.Path(path_type=Path), help="A bank other than the default.")
@click.option("--batches", default=144, help=f"Batches of {_BATCH} frames, half of them with no hand.")
def main(bank: Path | None, batches: int) -> None:
    opened = open_bank(bank, "thermal")
    found = Parallel(-1)(delayed(_attempts)(opened, batch) for batch in range(batches))
    tables = (np.concatenate(parts) for parts in zip(*found, strict=True))
    save_layers(verdict.WEIGHTS, dict(zip(("fit", "no_fit"), map(_fitted, tables), strict=True)))


if __name__ == "__main__":
    main()
