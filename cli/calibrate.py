"""`rbfhand calibrate`."""

from pathlib import Path
from typing import Any

import click

from rbfhand.cli.common import PATH, POSITIVE, estimator_for, frame_options, given, protect


@click.command("calibrate")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Save the calibration there, for --calibration.")
@click.option("--distance", type=POSITIVE, metavar="MM", help="For thermal frames: from the sensor to the palm.")
@frame_options
def command(
    inputs: tuple[Path, ...], output: Path | None, distance: float | None, jobs: int | None, **options: Any
) -> None:
    """Measure one person's hand from a few frames that show it open."""
    from rbfhand.adaptation.calibration import Calibration
    from rbfhand.io.clips import files_in, read_clips

    files = [file for path in inputs for file in files_in(path)]
    protect([*files, options["intrinsics"]], output)
    clips = (clip for file in files for clip in read_clips(file, given(options)))
    calibration = Calibration.of(estimator_for(options).stream(clips, jobs), distance)
    if output:
        calibration.save(output)
    click.echo(calibration.to_json())
