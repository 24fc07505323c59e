"""`rbfhand estimate`."""

import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from rbfhand.cli.common import PATH, SENSOR, complain, estimator_options, protect
from rbfhand.errors import InputError

if TYPE_CHECKING:
    from rbfhand.io.cameras import CameraSpec
    from rbfhand.io.clips import Clip
    from rbfhand.results import Result

Row = tuple[Path, "Result"]  # a frame's file and its result
_LINES = (".jsonl", ".json", ".ndjson")
_MOST_LISTED = 20  # frames that a terminal is told about one by one


class _Reader:
    """Yields the clips of the files that can be read, and reports the others."""

    def __init__(self, files: list[Path], camera: "CameraSpec | None") -> None:
        self._files, self._camera = files, camera
        self.failed = False
        self.first: list[tuple[Path, Clip]] = []
        self._sources: deque[Path] = deque()

    def __iter__(self) -> Iterator["Clip"]:
        from rbfhand.io.clips import read_clip

        for file in self._files:
            try:
                clip = read_clip(file, self._camera)
            except InputError as error:
                complain(error)
                self.failed = True
                continue
            if sum(len(kept.frames) for _, kept in self.first) < _MOST_LISTED:
                self.first.append((file, clip))
            self._sources.extend([file] * len(clip.frames))
            yield clip

    def next_source(self) -> Path:
        """The file of the next frame that has no result yet."""
        return self._sources.popleft()


@click.command("estimate")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Save the results as .npz or .jsonl.")
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the first frames with their skeletons.")
@SENSOR
@estimator_options
def command(
    inputs: tuple[Path, ...], output: Path | None, plot: Path | None, sensor: str, jobs: int | None, **options: Any
) -> None:
    """Poses for frames, stacks and folders."""
    from rbfhand.api import Estimator
    from rbfhand.io.cameras import parse_camera
    from rbfhand.io.clips import files_in

    if output and output.suffix.lower() not in (".npz", *_LINES):
        raise click.BadParameter("the name has to end in .npz or .jsonl", param_hint="--output")
    if plot:
        from rbfhand import plots

        plots.check_format(plot)
    files = [file for path in inputs for file in files_in(path)]
    protect([*files, options["intrinsics"], options["calibration"]], output, plot)
    reader = _Reader(files, None if options["intrinsics"] is None else parse_camera(options["intrinsics"]))
    clips = iter(reader)
    if (first := next(clips, None)) is None:  # before any bank is built for it
        sys.exit(1)
    estimator = Estimator(**options)
    early: list[Result] = []

    def rows() -> Iterator[Row]:
        for result in estimator.stream(chain([first], clips), jobs):
            if len(early) < _MOST_LISTED:
                early.append(result)
            yield reader.next_source(), result

    if output:
        _save(rows(), output)
    elif sys.stdout.isatty():
        _summarise(rows())
    else:
        _write_lines(rows(), sys.stdout.buffer)
    if any(result.camera and result.camera.estimated for result in early):
        click.echo(
            "No camera was given, so the focal length is estimated from the hand; --intrinsics does better.", err=True
        )
    if plot and early:
        places = ((file, clip, index) for file, clip in reader.first for index in range(len(clip.frames)))
        shown = zip(early[: plots.MOST_DRAWN], places, strict=False)
        plots.plot_poses([(f"{file.name} [{i}]", estimator.prepare(clip, i), r) for r, (file, clip, i) in shown], plot)
    sys.exit(int(reader.failed))


def _write_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    for index, (source, result) in enumerate(rows):
        file.write(json.dumps({"frame": index, "source": str(source), **result.to_json()}).encode() + b"\n")
        file.flush()


def _save(rows: Iterable[Row], path: Path) -> None:
    import numpy as np

    from rbfhand.io.files import replacing
    from rbfhand.results import Results

    if sys.stderr.isatty():
        from tqdm import tqdm

        rows = tqdm(rows, unit=" frames", delay=1, leave=False)
    with replacing(path) as file:
        if path.suffix.lower() in _LINES:
            _write_lines(rows, file)
        else:
            done = list(rows)
            sources = np.array([str(source) for source, _ in done], str)
            np.savez(file, allow_pickle=False, source=sources, **Results(result for _, result in done).to_arrays())


def _summarise(rows: Iterable[Row]) -> None:
    frames = found = 0
    for frames, (_, result) in enumerate(rows, 1):
        found += bool(hand := result.hand)
        if frames <= _MOST_LISTED:
            about = "no hand"
            if hand:
                wrist = ", ".join(f"{value:.0f}" for value in hand.joints[0])
                about = f"{hand.handedness} hand of {hand.shape[0]:.0f} mm, wrist at ({wrist}) mm"
                about += f", gesture {hand.gesture}, confidence {hand.confidence:.2f}"
            click.echo(f"frame {frames - 1}: {about}")
    click.echo(f"A hand in {found} of {frames} frames. For the joints, add --output poses.npz or pipe this command.")
