"""Make the shipped verdicts and gestures again, each sensor's on a new default bank: `python -m rbfhand.refit`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
from joblib import parallel_config

from rbfhand import sensors
from rbfhand.bank.build import build
from rbfhand.errors import log_progress
from rbfhand.refit.weights import refit
from rbfhand.synth.simulator import simulator_of


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(sensors.names()))
def main(names: tuple[str, ...]) -> None:
    log_progress()
    for sensor in map(sensors.named, names or sensors.names()):
        recipe = simulator_of(sensor).recipe()
        with TemporaryDirectory() as folder:  # a kept bank may be of earlier code
            bank = build(recipe, *recipe.grid, Path(folder, "bank"))
            with parallel_config(n_jobs=-1):
                refit(sensor, bank)
        click.echo(sensor.weights)


if __name__ == "__main__":
    main()
