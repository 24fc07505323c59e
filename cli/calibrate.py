"""`rbfhand calibrate`."""

from pathlib import Path
from typing import Any

import click

from rbfhand.cli.common import PATH, frame_options, protect


@click.command("calibrate")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Save the calibration there, for --calibration.")
@frame_options
def command(inputs: tuple[Path, ...], output: Path | None, jobs: int | None, **options: Any) -> None:
    """Measure one person's hand from a few frames that show it open."""
    from rbfhand.api import Estimator
    from rbfhand.calibration import Calibration
    from rbfhand.io.clips import files_in, read_clip

    files = [file for path in inputs for file in files_in(path)]
    protect([*files, options["intrinsics"]], output)
    estimator = Estimator(**options)
    calibration = Calibration.of(
        estimator.stream((read_clip(file, estimator.camera, options["depth_unit"]) for file in files), jobs)
    )
    if output:
        calibration.save(output)
    click.echo(calibration.to_json())
