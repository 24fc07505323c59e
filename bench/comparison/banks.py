"""The comparison's own banks. It builds them itself, to learn what they cost, and keeps them for the next run."""

import json
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from rbfhand.bank import home
from rbfhand.bank.build import build
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.store import Bank
from rbfhand.bank.training import train
from rbfhand.bank.workers import one_blas_thread
from rbfhand.io.files import replacing
from rbfhand.synth.recipes import recipe_for

QUICK = {("depth", "rbfn"): (768, 192), ("depth", "paper"): (128, 128), ("thermal", "rbfn"): (8192, 12)}
_TIMED = 12  # networks of each kind


class Built(NamedTuple):
    path: Path
    samples: int
    seconds: float  # of the processor, for the bank
    network_seconds: dict[str, float]  # and for all the networks of each kind

    def networks(self, memory_mb: float = 4096) -> NetworkCache:
        return NetworkCache(Bank(self.path), memory_mb)


def built(sensor: str, method: str, grid: tuple[int, int] | None = None) -> Built:
    """The default bank, or one of another size."""
    recipe = recipe_for(sensor, method)
    articulations, rotations = grid or recipe.grid
    path = home.root() / "bench" / f"{sensor}-{method}-{articulations}x{rotations}"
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
    for kind, settings in bank.manifest["networks"].items():
        count = sum(key[0] == kind for key in bank.networks())
        started, timed = time.process_time(), min(count, _TIMED)
        with one_blas_thread():
            for index in range(timed):
                train(bank.samples(kind, index), settings)
        seconds[kind] = (time.process_time() - started) * count / timed
    return seconds
