"""The `rbfhand` command. Subcommands import the library only when they run, so that help is instant."""

import gc
import os
import sys

import click

import rbfhand
from rbfhand.cli import adapt, bench, calibrate, demo, estimate, evaluate, export, gesture, live, synth, train
from rbfhand.cli.common import complain
from rbfhand.errors import InputError, log_progress


@click.group(
    commands=[
        module.command
        for module in (demo, synth, estimate, evaluate, live, gesture, calibrate, adapt, train, export, bench)
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(rbfhand.__version__)
def cli() -> None:
    """3D hand pose from one depth or thermal frame, on a CPU."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # work is shared out above BLAS, whose idle threads spin
    gc.set_threshold(100_000)  # importing makes many objects, and frames leave few cycles
    log_progress()
    try:
        cli()
    except InputError as error:
        complain(error)
        sys.exit(1)
    finally:
        gc.freeze()  # or they are all searched once more on the way out
