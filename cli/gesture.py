"""`rbfhand gesture`."""

from pathlib import Path
from typing import Any

import click

from rbfhand import sensors
from rbfhand.cli.common import BAUD, POSITIVE, api_options, estimator_for, given, live_options
from rbfhand.errors import InputError


@click.group("gesture")
def command() -> None:
    """Teach, list and remove gestures."""


@command.command()
@click.argument("name")
@click.argument("source")
@click.option("--seconds", type=POSITIVE, default=4.0, help="How long to watch a port or a camera.")
@click.option("--replace", is_flag=True, help="Replace a gesture of this name.")
@BAUD
@live_options
def teach(name: str, source: str, seconds: float, replace: bool, baud: int, **options: Any) -> None:
    """Learn a sign that is held before a sensor, or in a file's frames. SOURCE is as for `live`."""
    from rbfhand.gestures import taught
    from rbfhand.io.clips import files_in, read_clips
    from rbfhand.live.session import is_stored, watch
    from rbfhand.results import Results

    if taught.path_of(name).exists() and not replace:
        raise InputError(f"there is a gesture named {name}; add --replace, or choose another name")
    if is_stored(source):
        clips = (clip for file in files_in(Path(source)) for clip in read_clips(file, given(options)))
        results = [result for result in estimator_for(options).stream(clips, jobs=1) if result.hand]
    else:
        click.echo(f"Hold the sign towards the sensor for {seconds:g} seconds, and turn it a little.", err=True)
        results = []
        for update in watch(source, baud=baud, seconds=60 + seconds, **api_options(options)):
            if not results:
                until = update.time + seconds
            elif update.time > until:
                break
            results += [update.result] * len(update.result.hands)
    if not (shown := Results(results)):
        raise InputError("teaching needs frames with a hand, and found none")
    used = taught.teach(name, shown.pose, shown.gesture, sensors.named(shown[0].origin.sensor))
    click.echo(f"Learned {name} from {used} frames.")


@command.command("list")
def list_gestures() -> None:
    """The built-in gestures, then the taught ones."""
    from rbfhand.gestures import GESTURES, taught

    for name in GESTURES:
        click.echo(f"{name}\tbuilt in")
    for path in taught.stored():
        click.echo(f"{path.stem}\t{path}")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Forget a taught gesture."""
    from rbfhand.gestures import taught
    from rbfhand.io.files import naming

    if not (path := taught.path_of(name)).exists():
        raise InputError(f"no gesture is named {name}; `rbfhand gesture list` shows them")
    with naming(path):
        path.unlink()
