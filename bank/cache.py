"""A bank's networks, through two LRU tiers: memory, then disk, and past both, retraining."""

import logging
import os
import sqlite3
import struct
import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import diskcache
import numpy as np
from diskcache.core import MODE_BINARY, MODE_RAW

from rbfhand import folders
from rbfhand.arrays import Array
from rbfhand.bank.store import Bank, stored_name
from rbfhand.errors import InputError
from rbfhand.parallel.workers import one_blas_thread, run
from rbfhand.rbf.network import INITIALISER, Network
from rbfhand.rbf.packed import Packed, poll

_HEADER = struct.Struct("<IIId")  # features, centres, outputs, gamma
_MEMORY_MB, _DISK_MB = 1024, 8192

log = logging.getLogger("rbfhand")


def folder() -> Path:
    return folders.cache() / "networks"


def _limit(given: float | None, variable: str, default: float) -> int:
    text = os.environ.get(variable, default) if given is None else given
    with suppress(ValueError, OverflowError):
        if float(text) >= 0:
            return int(float(text) * 2**20)
    raise InputError(f"{variable if given is None else 'a cache limit'} must be a number of megabytes, not {text!r}")


def _blob_of(network: Network) -> bytes:
    header = _HEADER.pack(*network.centres.shape, len(network.intercept), network.gamma)
    floats = np.concatenate([network.norms, network.gains, network.intercept])
    body = b"".join([header, network.weights.tobytes(), network.centres.tobytes(), floats.tobytes()])
    return body + zlib.crc32(body).to_bytes(4, "little")


def _unpack(blob: bytes) -> Packed | None:
    """The network, or None if the bytes are damaged."""
    if len(blob) < _HEADER.size + 4 or zlib.crc32(memoryview(blob)[:-4]) != int.from_bytes(blob[-4:], "little"):
        return None
    features, n, outputs, gamma = _HEADER.unpack_from(blob)
    weights = np.ndarray((outputs, n), np.int16, blob, _HEADER.size)
    centres = np.ndarray((features, n), np.int8, blob, _HEADER.size + weights.nbytes)
    floats = np.ndarray(n + 2 * outputs, np.float32, blob, _HEADER.size + weights.nbytes + centres.nbytes).copy()
    return Packed(Network(centres, floats[:n], weights, floats[n:-outputs], floats[-outputs:], gamma))


class _BytesDisk(diskcache.Disk):
    """diskcache unpickles whatever its database says is a pickle. This never does."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> bytes:
        blob = super().fetch(mode, filename, value, read) if mode in (MODE_RAW, MODE_BINARY) else None
        return blob if isinstance(blob, bytes) else b""


@dataclass
class CacheStats:
    """Where this process's requests for networks were served, and what its memory tier holds."""

    memory_hits: int = 0
    disk_hits: int = 0
    retrained: int = 0
    memory_bytes: int = 0


class NetworkCache:
    """Gives the same networks whatever its limits [MB] are, and whichever processes share its disk tier."""

    def __init__(self, bank: Bank, memory_mb: float | None = None, disk_mb: float | None = None) -> None:
        self.bank = bank
        self.stats, self._preloaded = CacheStats(), False
        self.memory_limit = _limit(memory_mb, "RBFHAND_MEMORY_MB", _MEMORY_MB)
        self.disk_limit = _limit(disk_mb, "RBFHAND_DISK_MB", _DISK_MB)
        self._memory: OrderedDict[tuple[str, int], Packed] = OrderedDict()
        with self._disk_errors():
            self._disk = diskcache.Cache(
                str(folder()),
                disk=_BytesDisk,
                size_limit=self.disk_limit,
                eviction_policy="least-recently-used",
                cull_limit=2,
                sqlite_mmap_size=0,
            )

    @property
    def tables(self) -> dict[str, Array]:
        return self.bank.tables

    def get(self, kind: str, index: int = 0) -> Packed:
        """The initialiser, or the specialist for one articulation, rotation or cluster."""
        key = kind, index
        if network := self._memory.get(key):
            self._memory.move_to_end(key)
            self.stats.memory_hits += 1
            return network
        with self._disk_errors():
            blob = self._disk.get(self._name(key), b"", retry=True)
        if network := _unpack(blob):
            self.stats.disk_hits += 1
        else:
            with one_blas_thread():
                ((_, blob),) = _Training(self.bank, [key])()
            with suppress(InputError):  # a full disk only costs time here
                self._store(key, blob)
            self.stats.retrained += 1
            network = _unpack(blob)
            assert network
        self._memory[key] = network
        self.stats.memory_bytes += network.memory.nbytes
        while self.stats.memory_bytes > self.memory_limit:
            self.stats.memory_bytes -= self._memory.popitem(last=False)[1].memory.nbytes
        return network

    def poll(self, kind: str, committees: Array, samples: Array) -> Array:
        """For each sample, the mean answer of the networks that its row of `committees` names."""
        return poll([self.get(kind, index) for index in committees.ravel().tolist()], samples)

    def fill(self, jobs: int = -1) -> None:
        """Train every network that the disk tier lacks, if all of them fit, so that no frame waits for one."""
        keys = self.bank.networks()  # which also checks its tables
        if self.bank.manifest["network_bytes"] > self.disk_limit:
            return
        with self._disk_errors():
            present = set(self._disk)
        missing = [key for key in keys if self._name(key) not in present]
        if missing:
            log.info("Training %d networks.", len(missing))
            batches = [[key] for key in missing[:1] if key[0] == INITIALISER]  # it may be by far the largest
            rest = missing[len(batches) :]
            batches += [rest[at : at + 8] for at in range(0, len(rest), 8)]
            tasks = (_Training(self.bank, batch) for batch in batches)
            for blobs in run(tasks, len(batches), jobs, "Training networks", far=True):
                for key, blob in blobs:
                    self._store(key, blob)

    def preload(self) -> None:
        """Fill the memory tier, once, if all the networks fit on disk."""
        if not self._preloaded and self.bank.manifest["network_bytes"] <= self.disk_limit:
            for key in self.bank.networks():
                if self.get(*key).memory.nbytes + self.stats.memory_bytes > self.memory_limit:
                    break
        self._preloaded = True

    def _name(self, key: tuple[str, int]) -> str:
        return f"{self.bank.id}/{stored_name(key[0])}/{key[1]}"

    def _store(self, key: tuple[str, int], blob: bytes) -> None:
        with self._disk_errors():
            self._disk.set(self._name(key), blob, retry=True)
            if self._disk.volume() > self.disk_limit:
                self._disk.cull(retry=True)

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"cannot use the network cache in {folder()} ({cause}); delete it, or set RBFHAND_HOME elsewhere"
            ) from None


_Job = tuple[tuple[str, int], tuple[Array, Array], dict[str, Any]]  # a network's key, samples and settings


@dataclass
class _Training:
    """A task that reads its samples where it runs, unless it is sent to a machine that may not have the bank."""

    bank: Bank
    keys: list[tuple[str, int]]

    def _jobs(self) -> Iterator[_Job]:
        return ((key, self.bank.samples(*key), self.bank.settings[key[0]]) for key in self.keys)

    def __call__(self) -> list[tuple[tuple[str, int], bytes]]:
        return _trained(self._jobs())

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (_trained, list(self._jobs()))


def _trained(jobs: Iterable[_Job]) -> list[tuple[tuple[str, int], bytes]]:
    from rbfhand.bank.training import train  # scikit-learn takes longer to import than an estimate may

    return [(key, _blob_of(train(samples, settings))) for key, samples, settings in jobs]
