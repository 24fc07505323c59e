"""`rbfhand live`."""

import json
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rbfhand.cli.common import BAUD, PATH, POSITIVE, api_options, live_options, mention_estimated_camera
from rbfhand.errors import InputError, needs_extra

if TYPE_CHECKING:
    from rbfhand.live.session import Update


@click.command("live")
@click.argument("source")
@click.option("--view", is_flag=True, help="Show the frame and the hand in the browser.")
@click.option("--view-port", type=click.IntRange(0, 65535), default=8080, help="For --view; if taken, the next one.")
@click.option("--osc", metavar="[HOST:]PORT", help="Also send the results as OSC messages.")
@click.option("--record", type=PATH, metavar="FILE.rec", help="Keep the frames, to replay them.")
@click.option("--on-device", is_flag=True, help="Take the poses that rbfhand's firmware estimates.")
@click.option("--seconds", type=POSITIVE, help="Stop after this long.")
@BAUD
@live_options
def command(
    source: str,
    view: bool,
    view_port: int,
    osc: str | None,
    record: Path | None,
    on_device: bool,
    seconds: float | None,
    baud: int,
    **options: Any,
) -> None:
    """Poses and gestures as frames arrive.

    SOURCE is a serial port such as /dev/ttyACM0 or COM3, `realsense`, or a file or folder to replay.
    """
    from rbfhand.live.session import watch

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sinks: list[Callable[[Update], None]] = [_tell if sys.stdout.isatty() else _print]
    update, frames = None, 0
    with ExitStack() as stack:
        if osc:
            from rbfhand.live.osc import OscSender

            sinks.append(OscSender(osc))
        if view:
            with needs_extra("view", "--view"):
                from rbfhand.live.view import View
            sinks.append(page := stack.enter_context(closing(View(view_port))))
            click.echo(f"The view is at {page.url}", err=True)
            if sys.stderr.isatty():
                click.launch(page.url)
        updates = watch(source, baud=baud, record=record, on_device=on_device, seconds=seconds, **api_options(options))
        with suppress(KeyboardInterrupt), closing(updates):
            for frames, update in enumerate(updates, 1):
                for sink in sinks:
                    sink(update)
                if frames == 1:
                    mention_estimated_camera([update.result])
    if update is None:
        raise InputError(f"no frame came from {source}")
    passed = update.number + 1 - frames
    click.echo(f"\033[K{frames} frames; passed over for newer ones: {passed}; damaged: {update.damaged}.", err=True)


def _print(update: Update) -> None:
    sys.stdout.buffer.write(json.dumps(update.to_json()).encode() + b"\n")
    sys.stdout.buffer.flush()


def _tell(update: Update) -> None:
    """One line that is rewritten, below a line for each event."""
    tips = ((hand, ", ".join(f"{value:.0f}" for value in hand.fingertip)) for hand in update.result.hands)
    about = (
        "; ".join(f"{hand.handedness} fingertip ({tip}) mm, {hand.confidence:.0%}" for hand, tip in tips) or "no hand"
    )
    event = f"{update.time:.1f} s: {update.event}\n" if update.event else ""
    click.echo(f"\r\033[K{event}{about}\r", nl=False)
