"""Times and sizes: `python -m rbfhand.bench.speed [--cold] [FRAMES...]`.

Frames are simulated, and also read from any files given.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from rbfhand.api import Estimator
from rbfhand.arrays import Array
from rbfhand.bank.workers import one_blas_thread
from rbfhand.camera import Camera
from rbfhand.io.clips import read_clip
from rbfhand.synth import scenes, thermal_scenes


def _seconds(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def reference_ms() -> float:
    """The product of two 1024 × 1024 float32 matrices on one thread, by which machines' times compare."""
    matrix = np.ones((1024, 1024), np.float32)
    with one_blas_thread():
        return min(_seconds(np.dot, matrix, matrix) for _ in range(9)) * 1e3


def _row(name: str, value: str) -> None:
    click.echo(f"| {name} | {value} |")


def _per_frame(name: str, frames: Array, camera: Camera | None, **options: Any) -> None:
    """Through the API, on the second pass: the first loads the networks into memory."""
    estimator = Estimator(camera, **options)
    for _ in range(2):
        estimator.reset()
        times = np.array([_seconds(estimator.estimate, frame) for frame in frames]) * 1e3
    _row(
        name,
        f"median {np.median(times):.2f} ms, mean {times.mean():.2f}, 99th percentile {np.percentile(times, 99):.1f}",
    )


def _command(*arguments: Path | str, **variables: Path) -> tuple[float, float]:
    """Its time [s], and the most memory that one of its processes had [MB]."""
    environment = os.environ | {name: str(path) for name, path in variables.items()}
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, "-m", "rbfhand", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _commands(sensor: str, pixels: Array, cold: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        frame, home = Path(folder, "frame.npy"), Path(folder, "home")
        np.save(frame, pixels)
        _row(
            f"`rbfhand estimate frame.npy`, {sensor}",
            f"{np.median([_command('estimate', frame)[0] for _ in range(5)]):.2f} s",
        )
        if cold:
            first, _ = _command(
                "estimate", frame, RBFHAND_HOME=Path(folder, "first"), NUMBA_CACHE_DIR=Path(folder, "code")
            )
            _row("The first one: compiling and the default bank", f"{first:.0f} s")
            built, memory = _command("synth", "--sensor", sensor, RBFHAND_HOME=home)
            disk = sum(file.stat().st_size for file in home.rglob("*") if file.is_file()) / 1e9
            _row(
                f"`rbfhand synth --sensor {sensor}`",
                f"{built:.0f} s, {disk:.2f} GB on disk, at most {memory / 1e3:.1f} GB of memory",
            )


def _batches(sensor: str, frames: Array, camera: Camera, count: int) -> None:
    """The frames again and again, as files of them."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(stack := Path(folder, "frames.npy"), frames)
        given = ["--intrinsics", ",".join(map(str, camera.intrinsics))] * (sensor == "depth")
        inputs = [stack] * (count // len(frames))
        runs = [_command("estimate", *inputs, *given, "--jobs", jobs, "-o", Path(folder, "a.npz")) for jobs in "12"]
    (one, first), (two, second) = runs
    _row(
        f"`rbfhand estimate`, {len(inputs) * len(frames):,} {sensor} frames",
        f"{one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}×; {first:.0f} and {second:.0f} MB a process",
    )


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--cold", is_flag=True, help="Also time a first run, and building the default banks.")
@click.option("--frames", default=300, help="How many frames to simulate for each row.")
@click.option("--batch", default=0, help="Also time the command on so many frames of each sensor.")
def main(files: tuple[Path, ...], cold: bool, frames: int, batch: int) -> None:
    click.echo("| What | Measured |\n|---|---|")
    _row("Reference: 1024² float32 product", f"{reference_ms():.1f} ms")
    film, large = scenes.film(frames, seed=1), Camera.centred((720, 1280), 750.0)
    warm = thermal_scenes.film(frames, seed=1, busy=0)
    for sensor, first in (("thermal", warm.thermal[0]), ("depth", film.depth[0])):
        _commands(sensor, first, cold)  # before this process grows, since children start with its memory
    if batch:
        _batches("thermal", warm.thermal, warm.lens, batch)
        _batches("depth", film.depth, film.camera, batch)
    _per_frame("320×240, hand and arm before a wall", film.depth, film.camera)
    _per_frame("The same at 1280×720", scenes.film(frames, 1, large, (720, 1280)).depth, large)
    _per_frame("320×240, `--track`", film.depth, film.camera, track=True)
    _per_frame("320×240, no intrinsics", film.depth, None)
    _per_frame("320×240, cluttered", scenes.stills(frames, seed=1).depth, scenes.CAMERA)
    _per_frame("320×240, cluttered, no hand", scenes.stills(frames, seed=2, with_hands=False).depth, scenes.CAMERA)
    _per_frame("Thermal, a hand in a plain room", warm.thermal, None)
    _per_frame("The same, `--track`", warm.thermal, None, track=True, fps=16)
    _per_frame("The same, `--method nano`", warm.thermal, None, method="nano")
    _per_frame("Thermal, cluttered, no hand", thermal_scenes.stills(frames, 2, present=False, busy=0.4).thermal, None)
    for file in files:
        clip = read_clip(file)
        lens = getattr(clip.camera, "lens", None)
        _per_frame(file.stem, clip.frames, clip.camera, lens=lens)
        _per_frame(f"{file.stem}, `--track`", clip.frames, clip.camera, lens=lens, track=True)


if __name__ == "__main__":
    main()
