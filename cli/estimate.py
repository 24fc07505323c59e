"""`rbfhand estimate`."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rbfhand.cli.common import (
    PATH,
    complain,
    estimator_for,
    estimator_options,
    given,
    mention_estimated_camera,
    option_files,
    picture,
    protect,
)
from rbfhand.errors import InputError

if TYPE_CHECKING:
    from rbfhand.io.clips import Clip, Given
    from rbfhand.results import Hand, Result, Row

_MOST_LISTED = 20  # frames that a terminal is told about one by one


class _Reader:
    """Yields the clips of the files that can be read, and reports the others."""

    def __init__(self, files: list[Path], given: Given) -> None:
        self._files, self._given = files, given
        self.failed = False
        self.first: list[tuple[Path, Clip]] = []
        self._sources: deque[Iterator[str]] = deque()

    def __iter__(self) -> Iterator[Clip]:
        from rbfhand.io.clips import files_in, read_clips

        for file in self._files:
            try:
                if file.is_dir():
                    files_in(file)
                for clip in read_clips(file, self._given):
                    if sum(len(kept.frames) for _, kept in self.first) < _MOST_LISTED:
                        self.first.append((file, clip))
                    self._sources.append(repeat(str(file), len(clip.frames)))
                    yield clip
            except InputError as error:
                complain(error)
                self.failed = True

    def next_source(self) -> str:
        """The file of the next frame that has no result yet."""
        while (source := next(self._sources[0], None)) is None:
            self._sources.popleft()
        return source


@click.command("estimate")
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Save the results as .npz, .jsonl, .csv or .bvh.")
@click.option("--plot", type=PATH, callback=picture, metavar="FILE", help="Draw the first frames with their skeletons.")
@estimator_options
def command(inputs: tuple[Path, ...], output: Path | None, plot: Path | None, jobs: int | None, **options: Any) -> None:
    """Poses for frames, stacks, folders and logs."""
    from rbfhand.results import SUFFIXES, save_rows, write_lines

    if output and output.suffix.lower() not in SUFFIXES:
        raise click.BadParameter(f"the name has to end in {', '.join(SUFFIXES)}", param_hint="--output")
    found = ((file, file == path) for path in inputs for file in _files_or_itself(path))
    files = [file for file, named in found if named or not _is_earlier_output(file, output, plot)]
    protect([*files, *option_files(options)], output, plot)
    reader = _Reader(files, given(options))
    clips = iter(reader)
    if (first := next(clips, None)) is None:  # before any bank is built for it
        sys.exit(1)
    estimator = estimator_for(options)
    early: list[Result] = []
    any_hand = False

    def rows() -> Iterator[Row]:
        nonlocal any_hand
        for result in estimator.stream(chain([first], clips), jobs):
            any_hand |= bool(result.hands)
            if len(early) < _MOST_LISTED:
                early.append(result)
            yield reader.next_source(), result

    if output:
        save_rows(_counted(rows()), output, options["fps"], options["max_hands"])
    elif sys.stdout.isatty():
        _summarise(rows())
    else:
        write_lines(rows(), sys.stdout.buffer)
    mention_estimated_camera(early)
    if not any_hand:
        click.echo(first.sensor.explain_absence(estimator.prepare(first, 0)), err=True)
    if plot:
        from rbfhand.evaluation import plots

        places = ((file, clip, index) for file, clip in reader.first for index in range(len(clip.frames)))
        shown = zip(early[: plots.MOST_DRAWN], places, strict=False)
        plots.plot_poses([(f"{file.name} [{i}]", estimator.prepare(clip, i), r) for r, (file, clip, i) in shown], plot)
    sys.exit(int(reader.failed))


def _files_or_itself(path: Path) -> list[Path]:
    """A folder with no frames is reported in its turn, as a bad file is."""
    from rbfhand.io.clips import files_in

    try:
        return files_in(path)
    except InputError:
        return [path]


def _is_earlier_output(file: Path, *outputs: Path | None) -> bool:
    """Whether a file in an input folder is about to be written, and holds no frames."""
    from rbfhand.io.clips import holds_frames

    return any(path and path.exists() and path.samefile(file) for path in outputs) and not holds_frames(file)


def _counted(rows: Iterable[Row]) -> Iterable[Row]:
    if not sys.stderr.isatty():
        return rows
    from tqdm import tqdm

    return tqdm(rows, unit=" frames", delay=1, leave=False)


def _summarise(rows: Iterable[Row]) -> None:
    frames = found = 0
    for frames, (_, result) in enumerate(rows, 1):
        found += bool(result.hands)
        if frames <= _MOST_LISTED:
            for about in [*map(_described, result.hands)] or ["no hand"]:
                click.echo(f"frame {frames - 1}: {about}")
    click.echo(f"A hand in {found} of {frames} frames. For the joints, add --output poses.npz or pipe this command.")


def _described(hand: Hand) -> str:
    wrist = ", ".join(f"{value:.0f}" for value in hand.joints[0])
    about = f"{hand.handedness} hand of {hand.shape[0]:.0f} mm, wrist at ({wrist}) mm"
    return f"{about}, gesture {hand.gesture}, confidence {hand.confidence:.2f}"
