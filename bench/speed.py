"""Times and sizes: `python -m rbfhand.bench.speed [--cold] [FRAMES...]`.

Frames are simulated, and also read from any files given.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bench.tables import Table, markdown
from rbfhand.geometry.camera import Camera
from rbfhand.io.clips import read_clip
from rbfhand.parallel.workers import one_blas_thread
from rbfhand.synth.depth import scenes
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.thermal import scenes as thermal_scenes


def _seconds(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def reference_ms() -> float:
    """The product of two 1024 × 1024 float32 matrices on one thread, by which machines' times compare."""
    matrix = np.ones((1024, 1024), np.float32)
    with one_blas_thread():
        return min(_seconds(np.dot, matrix, matrix) for _ in range(9)) * 1e3


def _per_frame(name: str, frames: Array, camera: Camera | None, **options: Any) -> list[str]:
    """Through the API, on the second pass: the first loads the networks into memory."""
    estimator = Estimator(camera, **options)
    for _ in range(2):
        estimator.reset()
        times = np.array([_seconds(estimator.estimate, frame) for frame in frames]) * 1e3
    return [name, f"{np.median(times):.2f}", f"{times.mean():.2f}", f"{np.percentile(times, 99):.1f}"]


def frame_table(files: Iterable[Path], frames: int) -> Table:
    rows = [["Frames", "Median [ms]", "Mean", "99th percentile"]]
    for file in files:
        clip = read_clip(file)
        rows.append(_per_frame(file.stem, clip.frames, clip.camera))
        rows.append(_per_frame(f"{file.stem}, `--track`", clip.frames, clip.camera, track=True))
    film, large = scenes.film(frames, seed=1), Camera.centred((720, 1280), 750.0)
    warm, empty = thermal_scenes.film(frames, seed=1, busy=0), thermal_scenes.stills(frames, 2, present=False, busy=0.4)
    return [
        *rows,
        _per_frame("Depth, 320 × 240: a hand and arm before a wall", film.frames, film.camera),
        _per_frame("The same at 1280 × 720", scenes.film(frames, 1, large, (720, 1280)).frames, large),
        _per_frame("The same at 320 × 240, `--track`", film.frames, film.camera, track=True),
        _per_frame("The same, not tracked, no intrinsics", film.frames, None),
        _per_frame("Depth: clutter with a hand", scenes.stills(frames, seed=1).frames, scenes.CAMERA),
        _per_frame(
            "Depth: clutter with no hand", scenes.stills(frames, seed=2, with_hands=False).frames, scenes.CAMERA
        ),
        _per_frame("Thermal: a moving hand", warm.frames, None),
        _per_frame("The same, `--track`", warm.frames, None, track=True, fps=16),
        _per_frame("The same, not tracked, `--method nano`", warm.frames, None, method="nano"),
        _per_frame("Thermal: clutter with no hand", empty.frames, None),
        ["Reference: a 1024 × 1024 float32 product, at best", f"{reference_ms():.1f}", "–", "–"],
    ]


def command(*arguments: Path | str, **variables: Path) -> tuple[float, float]:
    """Its time [s], and the most memory that one of its processes had [MB], or that this one has if that is more."""
    environment = os.environ | {name: str(path) for name, path in variables.items()}
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    line = [sys.executable, "-m", "rbfhand", *map(str, arguments)]
    with subprocess.Popen(line, env=environment, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{' '.join(line)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _commands(sensor: str, film: Scenes, cold: bool, batch: int, folder: Path) -> Iterator[tuple[str, str]]:
    np.save(frame := folder / "frame.npy", film.frames[0])
    yield "`rbfhand estimate frame.npy`", f"{np.median([command('estimate', frame)[0] for _ in range(5)]):.2f} s"
    if cold:
        code, home = {"NUMBA_CACHE_DIR": folder / "code"}, folder / "home"
        first, _ = command("estimate", frame, RBFHAND_HOME=folder / "first", **code)
        yield "The first one on a machine, with compiling and the default bank, on all cores", f"{first:.0f} s"
        built, memory = command("synth", "--sensor", sensor, RBFHAND_HOME=home, **code)
        disk = sum(file.stat().st_size for file in home.rglob("*") if file.is_file()) / 1e9
        yield "`rbfhand synth`, on all cores", f"{built:.0f} s; {disk:.2f} GB on disk, {memory / 1e3:.1f} GB of memory"
    if batch:
        np.save(stack := folder / "frames.npy", film.frames)
        inputs, camera = [stack] * (batch // len(film.frames)), ",".join(map(str, film.camera.intrinsics))
        runs = [command("estimate", *inputs, "--intrinsics", camera, "--jobs", n, "-o", folder / "a.npz") for n in "12"]
        (one, first), (two, second) = runs
        yield f"`rbfhand estimate --jobs 1`, {len(inputs) * len(film.frames):,} frames", f"{one:.0f} s; {first:.0f} MB"
        yield "The same, `--jobs 2`", f"{two:.0f} s, {one / two:.2f}× as fast; {second:.0f} MB a process"


def command_table(frames: int, cold: bool, batch: int) -> Table:
    """Call it before this process has grown, since children start with its memory."""
    films = {"depth": scenes.film(frames, seed=1), "thermal": thermal_scenes.film(frames, seed=1, busy=0)}
    rows: dict[str, list[str]] = {}
    for sensor, film in films.items():
        with tempfile.TemporaryDirectory() as folder:
            for name, figure in _commands(sensor, film, cold, batch, Path(folder)):
                rows.setdefault(name, [name]).append(figure)
    return [["Command", *map(str.title, films)], *rows.values()]


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--cold", is_flag=True, help="Also time a first run, and building the default banks.")
@click.option("--frames", default=300, help="How many frames to simulate for each row.")
@click.option("--batch", default=0, help="Also time the command on so many frames of each sensor.")
def main(files: tuple[Path, ...], cold: bool, frames: int, batch: int) -> None:
    click.echo(markdown(command_table(frames, cold, batch)))
    click.echo(markdown(frame_table(files, frames)), nl=False)


if __name__ == "__main__":
    main()
