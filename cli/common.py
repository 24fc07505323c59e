"""What several subcommands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rbfhand.errors import InputError

if TYPE_CHECKING:
    from rbfhand.io.cameras import CameraSpec
    from rbfhand.results import Result

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
_PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
POSITIVE = click.FloatRange(0, min_open=True)


def _jobs(context: click.Context, parameter: click.Parameter, value: int | None) -> int | None:
    if value == 0:
        raise click.BadParameter("use a positive number, or -1 for every core")
    return value


JOBS = click.option("--jobs", type=click.IntRange(-1), callback=_jobs, help="Cores to use; -1 is all of them.")
METHOD = click.option(
    "--method", type=click.Choice(["rbfn", "paper"]), default="rbfn", help="Ours, or the 2019 paper's as published."
)
SENSOR = click.option("--sensor", type=click.Choice(["depth"]), default="depth", help="The kind of frame.")
_FRAME_OPTIONS = (
    click.option("--bank", type=PATH, metavar="DIR", help="A bank other than the largest one kept."),
    click.option("--intrinsics", metavar="FILE|fx,fy,cx,cy", help="The camera, if no file beside the frames has it."),
    click.option("--hand", type=click.Choice(["auto", "left", "right"]), help="Which hand the frames show."),
    click.option("--depth-unit", type=POSITIVE, metavar="MM", help="The pixels' unit, if not millimetres or metres."),
    click.option("--mirror", is_flag=True, help="The frames have been flipped left to right."),
    JOBS,
)
_SEARCH_OPTIONS = (
    METHOD,
    click.option("--fit/--no-fit", default=True, help="Polish the networks' result with the model fit."),
    click.option("--calibration", type=PATH, metavar="FILE", help="A hand shape from `rbfhand calibrate`."),
    click.option("--track", is_flag=True, help="The frames follow each other: track the hand and steady it."),
    click.option("--fps", type=POSITIVE, default=30.0, help="The frame rate, for --track."),
)


def frame_options(command: Command) -> Command:
    """The options that say how to read frames."""
    for option in reversed(_FRAME_OPTIONS):
        command = option(command)
    return command


def estimator_options(command: Command) -> Command:
    """Those, and the options that say how to estimate."""
    for option in reversed(_SEARCH_OPTIONS):
        command = option(command)
    return frame_options(command)


def given_camera(options: dict[str, Any]) -> "CameraSpec | None":
    from rbfhand.io.cameras import parse_camera

    return None if options["intrinsics"] is None else parse_camera(options["intrinsics"])


def mention_estimated_camera(results: Iterable["Result"]) -> bool:
    """Say so if any result's focal length was estimated, and return whether one was."""
    if estimated := any(result.camera and result.camera.estimated for result in results):
        click.echo("No camera was given, so the focal length is estimated from the hand.", err=True)
    return estimated


def picture(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    """Checks the name of a picture to write."""
    if path and path.suffix.lower() not in _PICTURES:
        raise click.BadParameter(f"the name has to end in {', '.join(_PICTURES)}")
    return path


def complain(error: InputError) -> None:
    """Print an error as one line."""
    click.echo(f"rbfhand: {' '.join(str(error).splitlines())}", err=True)


def protect(inputs: Iterable[Path | str | None], *outputs: Path | None) -> None:
    """Refuse to write over anything that is being read."""
    existing = [path for path in outputs if path and path.exists()]
    for source in inputs if existing else ():
        for path in existing:
            if source and Path(source).exists() and path.samefile(source):
                raise InputError(f"{path} is also an input; choose another name")
