"""`rbfhand adapt`."""

from pathlib import Path
from typing import Any

import click

from rbfhand.cli.common import PATH, estimator_options, given, option_files, protect
from rbfhand.cli.evaluate import estimate_labelled


@click.command("adapt")
@click.argument("dataset", type=PATH)
@click.option("--output", "-o", type=PATH, required=True, metavar="FILE", help="Save it there, for --correction.")
@estimator_options
def command(dataset: Path, output: Path, jobs: int | None, **options: Any) -> None:
    """Fit a small correction to your own labelled frames."""
    from rbfhand.adaptation.correction import Correction
    from rbfhand.io.datasets.labelled import read_labelled
    from rbfhand.io.datasets.subsets import OURS

    if options["correction"]:
        raise click.UsageError("a correction is fitted to uncorrected poses; leave out --correction")
    protect([dataset, *dataset.rglob("*"), *option_files(options)], output)
    results, truth, _ = estimate_labelled(dataset, read_labelled(dataset, given(options)), OURS.weights, jobs, options)
    correction = Correction.fit(results, truth[:, 0])
    correction.save(output)
    click.echo("On frames held out of the fit, MPJPE goes from {:.1f} to {:.1f} mm.".format(*correction.errors))
