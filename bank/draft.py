"""A bank that is being written. It has no manifest, so nothing mistakes it for a whole one."""

import errno
import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap

from rbfhand.arrays import Array
from rbfhand.bank import store

_ORDER = "order.json"


class Draft:
    """Opens what a killed build of the same order left in `path`, or starts afresh."""

    def __init__(self, path: Path, order: dict[str, Any]) -> None:
        self.path, self.order = path, order
        self._checksums: dict[str, int] = {}
        self._grid: list[np.memmap] = []

    def reserve(self, size: int, outputs: int, tables: dict[str, Array]) -> None:
        """Make the grid's files, unless they are there and their cells were made with the same tables."""
        sums = {name: store.checksum(table) for name, table in tables.items()}
        expected = json.dumps({"format": store.FORMAT, **self.order, "tables": sums}).encode()
        cells = self.order["rotations"], self.order["articulations"]
        note = self.path / _ORDER
        if not (note.is_file() and note.read_bytes() == expected):
            shutil.rmtree(self.path, ignore_errors=True)
            needed = cells[0] * cells[1] * (size + 2 * outputs + 4)
            if shutil.disk_usage(self.path.parent).free < needed:
                raise OSError(errno.ENOSPC, f"it needs {needed / 1e6:.0f} MB, and the disk is full")
            self.path.mkdir()
            layouts = (np.int8, (size,)), (np.float16, (outputs,)), (np.uint32, ())
            for name, (dtype, tail) in zip(store.GRID, layouts, strict=True):
                open_memmap(self.path / f"{name}.npy", "w+", dtype, (*cells, *tail))
            note.write_bytes(expected)
        self._grid = [open_memmap(self.path / f"{name}.npy", "r") for name in store.GRID]

    def missing_rows(self) -> list[int]:
        """The rotations whose cells are not yet, or not wholly, on disk."""
        return [
            index
            for index, (descriptors, targets, sums) in enumerate(zip(*self._grid, strict=True))
            if not (sums.any() and np.array_equal(store.cell_sums(descriptors, targets), sums))
        ]

    def write_row(self, index: int, descriptors: Array, targets: Array) -> None:
        """Write through files, not the maps: a full disk is then an error and not a crash."""
        rows = descriptors, targets, store.cell_sums(descriptors, targets)
        for name, mapped, row in zip(store.GRID, self._grid, rows, strict=True):
            with open(self.path / f"{name}.npy", "r+b") as file:
                file.seek(mapped.offset + index * row.nbytes)
                file.write(row.tobytes())

    def cells(self, kind: str, index: int) -> tuple[Array, Array]:
        """The descriptors and targets of one rotation or articulation."""
        descriptors, targets, _ = store.slices(self._grid, kind, index)
        return descriptors, targets

    def all_cells(self) -> tuple[Array, Array]:
        """The descriptors (N, size) and targets (N, outputs) of the whole grid, still on disk."""
        descriptors, targets = (array.reshape(-1, array.shape[2]) for array in self._grid[:2])
        return descriptors, targets

    def write_tables(self, tables: dict[str, Array]) -> None:
        for name, table in tables.items():
            name = store.stored_name(name)
            np.save(self.path / f"{name}.npy", np.ascontiguousarray(table), allow_pickle=False)
            self._checksums[name] = store.checksum(table)

    def finish(self, about_networks: dict[str, Any]) -> None:
        """Write the manifest, once everything else is safely on disk."""
        files = {name: self.path / f"{name}.npy" for name in (*store.GRID, *self._checksums)}
        manifest = {
            "format": store.FORMAT,
            "order": self.order,
            "bytes": {name: file.stat().st_size for name, file in files.items()},
            "checksums": self._checksums,
            "grid_checksum": store.checksum(self._grid[-1]),
            **about_networks,
        }
        self._grid = []
        for file in files.values():
            with open(file, "r+b") as opened:
                os.fsync(opened.fileno())
        text = json.dumps(manifest | {"id": store.manifest_id(manifest)}, indent=1, sort_keys=True)
        (self.path / store.MANIFEST).write_text(text)
        (self.path / _ORDER).unlink()
