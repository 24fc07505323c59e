"""A bank on disk: a folder of .npy files and a manifest. docs/formats.md describes it."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError, check_format
from rbfhand.rbf.network import ARTICULATION, CLUSTER, INITIALISER, ROTATION

FORMAT = 4
MANIFEST = "bank.json"
GRID = ("descriptors", "targets", "sums")  # arrays (rotations, articulations, ...), checked cell by cell
_STORED_AS = {  # tables, and a kind of network, that have other names in the files
    CLUSTER: "look",
    "cluster_centroids": "look_looks",
    "cluster_members": "look_members",
    "initialiser_centroids": "initialiser_looks",
    "specialist_precision": "look_precision",
}
ARRAYS = (
    *GRID,
    *("articulations", "rotations", "start_descriptors", "start_targets"),
    *("close_components", "close_offset", "wide_components", "wide_offset"),
    *("prior_means", "prior_precisions", "prior_floors", "digit_angles"),
    *("initialiser_members", *_STORED_AS.values()),
)
_FOR_TRAINING = "start_descriptors", "start_targets", "initialiser_members", "cluster_members"
_READ_AS = {stored: name for name, stored in _STORED_AS.items()}


class DamagedBank(InputError):
    """A bank whose files are not what its manifest says."""


def stored_name(name: str) -> str:
    return _STORED_AS.get(name, name)


def cell_sums(descriptors: Array, targets: Array) -> Array:
    """A checksum (N,) of each cell. It is not 0 for a cell of zeros, so it also tells which have been written."""
    words = np.concatenate([descriptors.view(np.uint16), targets.view(np.uint16)], axis=1)
    factors = np.arange(1, 2 * words.shape[1], 2, dtype=np.uint32) * np.uint32(2654435761)
    return np.einsum("ij,j->i", words, factors) + np.uint32(1)


def slices(grid: Sequence[Array], kind: str, index: Any) -> list[Array]:
    """Copies of one rotation's or one articulation's part of each array of the grid, or of a cluster's listed cells."""
    if kind == CLUSTER:
        return [array.reshape(-1, *array.shape[2:])[index] for array in grid]
    return [np.array(array[index] if kind == ROTATION else array[:, index]) for array in grid]


def checksum(array: Array) -> int:
    """The checksum of a whole table."""
    return zlib.crc32(np.ascontiguousarray(array).data)


class Bank:
    """A finished bank, memory-mapped. Whatever is read from it has been checked."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{path} is not a bank: it has no {MANIFEST}; build one with `rbfhand synth`")
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            version = manifest["format"]
            whole = manifest.pop("id") == manifest_id(manifest)
        except ValueError, KeyError, TypeError:
            raise self.damaged(MANIFEST) from None
        check_format(version, FORMAT, f"{path} is a bank")
        if not whole:
            raise self.damaged(MANIFEST)
        self.manifest: dict[str, Any] = manifest
        self.id = manifest_id(manifest)
        self.order: dict[str, Any] = manifest["order"]
        self.table_names = [_READ_AS.get(name, name) for name in manifest["checksums"]]
        self.settings = {_READ_AS.get(kind, kind): each for kind, each in manifest["networks"].items()}  # of networks
        self.counts = {INITIALISER: 1, ARTICULATION: self.order["articulations"], ROTATION: self.order["rotations"]}
        for name, size in manifest["bytes"].items():
            file = self.path / f"{name}.npy"
            if not file.is_file() or file.stat().st_size != size:
                raise self.damaged(file.name)

    def damaged(self, part: str) -> DamagedBank:
        return DamagedBank(
            f"the bank in {self.path} is damaged ({part}); delete it, or build it again with `rbfhand synth`"
        )

    def _map(self, name: str) -> Array:
        try:
            return np.asarray(np.lib.format.open_memmap(self.path / f"{name}.npy", mode="r"))
        except ValueError, SyntaxError, OSError:
            raise self.damaged(f"{name}.npy") from None

    def table(self, name: str) -> Array:
        """One of the small arrays, in memory."""
        array = self._map(name := stored_name(name)).copy()
        if checksum(array) != self.manifest["checksums"][name]:
            raise self.damaged(f"{name}.npy")
        return array

    @cached_property
    def tables(self) -> dict[str, Array]:
        """All that estimation needs besides the networks."""
        return {name: self.table(name) for name in self.table_names if name not in _FOR_TRAINING}

    @cached_property
    def _grid(self) -> list[Array]:
        return [self._map(name) for name in GRID]

    @cached_property
    def _training(self) -> dict[str, Array]:
        return {name: self.table(name) for name in self.table_names if name in _FOR_TRAINING}

    def networks(self) -> list[tuple[str, int]]:
        """The kind and index of each of its networks."""
        local = {
            name.removesuffix("_centroids"): len(table) for name, table in self.tables.items() if "_centroids" in name
        }
        counts = self.counts | local
        return [(kind, index) for kind, n in counts.items() if kind in self.settings for index in range(n)]

    def samples(self, kind: str, index: int) -> tuple[Array, Array]:
        """The descriptors and targets that one network is trained on."""
        members = self._training[f"{kind}_members"][index] if f"{kind}_members" in self._training else slice(None)
        if kind == INITIALISER:
            return self._training["start_descriptors"][members], self._training["start_targets"][members]
        descriptors, targets, sums = slices(self._grid, kind, members if kind == CLUSTER else index)
        if not np.array_equal(cell_sums(descriptors, targets), sums):
            raise self.damaged(f"the cells of {kind} {index}")
        return descriptors, targets


def manifest_id(manifest: dict[str, Any]) -> str:
    """A name for a bank's content: the manifest holds the checksums of everything else."""
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:16]
