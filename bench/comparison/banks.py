"""The comparison's own banks. It builds them itself, to learn what they cost, and keeps them for the next run."""

import json
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from rbfhand import folders, sensors
from rbfhand.bank.build import build
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank
from rbfhand.bank.training import train
from rbfhand.io.files import replacing
from rbfhand.parallel.workers import one_blas_thread
from rbfhand.synth.depth.paper_recipe import PaperRecipe
from rbfhand.synth.depth.recipe import DepthRecipe
from rbfhand.synth.simulator import simulator_of
from rbfhand.synth.thermal.recipe import ThermalRecipe

_TIMED = 6  # networks of each kind


class _QuickDepth(DepthRecipe):
    grid, start_batches, start_centres = (384, 96), 32, 512


class _QuickPaper(PaperRecipe):
    grid, start_batches = (96, 96), 24


class _QuickThermal(ThermalRecipe):
    grid, start_batches, metric_batches = (512, 16), 6, 5


_QUICK: dict[type, type] = {DepthRecipe: _QuickDepth, PaperRecipe: _QuickPaper, ThermalRecipe: _QuickThermal}


class Built(NamedTuple):
    path: Path
    samples: int
    seconds: float  # of the processor, for the bank
    network_seconds: dict[str, float]  # and for all the networks of each kind

    def networks(self, memory_mb: float = 4096) -> NetworkCache:
        return NetworkCache(Bank(self.path), memory_mb)


def built(sensor: str, method: str, grid: tuple[int, int] | None = None, quick: bool = False) -> Built:
    """The default bank, one of another size, or a `quick` one, all of whose networks learn from few samples."""
    recipe = simulator_of(sensors.named(sensor)).recipe(method)
    recipe = _QUICK[type(recipe)](recipe.renderer) if quick else recipe
    articulations, rotations = grid or recipe.grid
    path = folders.cache() / "bench" / f"{sensor}-{method}-{'quick' if quick else f'{articulations}x{rotations}'}"
    note, started = path.with_suffix(".json"), time.process_time()
    if not note.exists():  # then its cost is not known
        shutil.rmtree(path, ignore_errors=True)
    bank = build(recipe, articulations, rotations, path)
    if not note.exists():
        with replacing(note) as file:
            file.write(json.dumps([time.process_time() - started, _network_seconds(bank)]).encode())
    NetworkCache(bank).fill()
    starts = len(bank.table("start_targets"))
    return Built(path, articulations * rotations + starts, *json.loads(note.read_bytes()))


def _network_seconds(bank: Bank) -> dict[str, float]:
    """From a few of each kind, since the cache may hold the rest already."""
    seconds = {}
    for kind, settings in bank.settings.items():
        count = sum(key[0] == kind for key in bank.networks())
        started, timed = time.process_time(), min(count, _TIMED)
        with one_blas_thread():
            for index in range(timed):
                train(bank.samples(kind, index), settings)
        seconds[kind] = (time.process_time() - started) * count / timed
    return seconds
