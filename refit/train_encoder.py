"""Train a sensor's localiser and encoder on simulated rooms, with PyTorch: `python -m rbfhand.refit.train_encoder`."""

from pathlib import Path

import click
import numpy as np

from rbfhand import sensors
from rbfhand.errors import log_progress
from rbfhand.refit.encoders.depth import DepthModel
from rbfhand.refit.encoders.thermal import ThermalModel
from rbfhand.refit.encoders.training import Model, trained

MODELS: dict[str, type[Model]] = {"depth": DepthModel, "thermal": ThermalModel}


@click.command(help=__doc__)
@click.argument("sensor", type=click.Choice(list(MODELS)))
@click.option("--batches", type=click.IntRange(1), help="Of simulated scenes.  [default: as for the shipped weights]")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: the shipped weights]")
def main(sensor: str, batches: int | None, output: Path | None) -> None:
    log_progress()
    budget = MODELS[sensor].budget
    weights = trained(MODELS[sensor], budget._replace(batches=batches or budget.batches))
    np.savez_compressed(output or sensors.named(sensor).feature_weights[0], allow_pickle=False, **weights)


if __name__ == "__main__":
    main()
