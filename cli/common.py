"""What several subcommands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rbfhand import sensors
from rbfhand.errors import InputError

if TYPE_CHECKING:
    from rbfhand.api import Estimator
    from rbfhand.io.clips import Given
    from rbfhand.results import Result

PATH = click.Path(path_type=Path)
_PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
POSITIVE = click.FloatRange(0, min_open=True)


def _jobs(context: click.Context, parameter: click.Parameter, value: int | None) -> int | None:
    if value == 0:
        raise click.BadParameter("use a positive number, or -1 for every core")
    return value


JOBS = click.option("--jobs", type=click.IntRange(-1), callback=_jobs, help="Cores to use; -1 is all of them.")
SCHEDULER = click.option("--scheduler", metavar="ADDRESS", help="Share the work out on this Dask cluster.")
SENSORS = click.Choice(sensors.names())
_FRAME_OPTIONS = (
    click.option("--bank", type=PATH, metavar="DIR", help="A bank other than the largest one kept."),
    click.option("--sensor", type=SENSORS, help="The kind of frame, if its shape does not tell."),
    click.option("--lens", type=click.Choice([55, 110]), help="A thermal array's field of view.  [default: 55]"),
    click.option("--intrinsics", metavar="FILE|fx,fy,cx,cy", help="The camera, in place of what files say."),
    click.option("--hand", type=click.Choice(["auto", "left", "right"]), help="Ask for this hand alone."),
    click.option("--depth-unit", type=POSITIVE, metavar="MM", help="The pixels' unit, if not millimetres or metres."),
    click.option("--mirror", is_flag=True, help="The frames have been flipped left to right."),
)
_SEARCH_OPTIONS = (
    click.option(
        "--method",
        type=click.Choice(["rbfn", "paper", "tapor", "nano"]),
        default="rbfn",
        help="Ours; the 2019 paper's, for depth; or a neural model, for thermal frames.",
    ),
    click.option("--model", type=PATH, metavar="FILE", help="For tapor or nano: a model from `rbfhand train`."),
    click.option("--fit/--no-fit", default=True, help="Polish the networks' result with the model fit."),
    click.option("--max-hands", type=click.IntRange(1, 4), default=2, help="How many hands to report in a frame."),
    click.option("--taught/--no-taught", default=True, help="Name the gestures that you have taught."),
    click.option("--calibration", type=PATH, metavar="FILE", help="A hand shape from `rbfhand calibrate`."),
    click.option("--hand-size", type=POSITIVE, metavar="MM", help="From the wrist to the middle fingertip joint."),
    click.option("--correction", type=PATH, metavar="FILE", help="A correction from `rbfhand adapt`."),
    click.option("--fps", type=POSITIVE, default=30.0, help="The rate of a file's frames."),
)
_TRACK = click.option("--track", is_flag=True, help="The frames follow each other: track the hands and steady them.")
BAUD = click.option("--baud", type=click.IntRange(50, 10**8), default=115200, help="A serial port's speed.")


def _with[Command: Callable[..., Any]](command: Command, *options: Callable[[Command], Command]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def frame_options[Command: Callable[..., Any]](command: Command) -> Command:
    """The options that say how to read frames."""
    return _with(command, *_FRAME_OPTIONS, JOBS)


def live_options[Command: Callable[..., Any]](command: Command) -> Command:
    """The options that say how to read frames and how to estimate, one frame at a time."""
    return _with(command, *_FRAME_OPTIONS, *_SEARCH_OPTIONS)


def estimator_options[Command: Callable[..., Any]](command: Command) -> Command:
    """The same, for many frames."""
    return live_options(_with(command, _TRACK, JOBS))


def given(options: dict[str, Any]) -> Given:
    """What the options say about frames."""
    from rbfhand.io.cameras import parse_camera
    from rbfhand.io.clips import Given

    camera = None if options["intrinsics"] is None else parse_camera(options["intrinsics"])
    return Given(camera, options["depth_unit"], options["lens"], options["sensor"])


def estimator_for(options: dict[str, Any]) -> Estimator:
    from rbfhand.api import Estimator

    return Estimator(**api_options(options))


def api_options(options: dict[str, Any]) -> dict[str, Any]:
    """The command's options as the API takes them."""
    from rbfhand.adaptation.calibration import Calibration

    options = dict(options)
    if size := options.pop("hand_size", None):
        if options["calibration"]:
            raise click.UsageError("give --hand-size or --calibration, not both")
        options["calibration"] = Calibration(size)
    return options


def option_files(options: dict[str, Any]) -> list[Path | str | None]:
    """The files that options may name."""
    return [options.get(name) for name in ("intrinsics", "calibration", "correction", "model")]


def mention_estimated_camera(results: Iterable[Result]) -> bool:
    """Say so if any result's focal length was estimated or its lens assumed, and return whether one was."""
    assumed = {result.origin.sensor for result in results if result.camera and result.camera.estimated}
    for name in sorted(assumed):
        click.echo(sensors.named(name).assumed_camera, err=True)
    return bool(assumed)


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
