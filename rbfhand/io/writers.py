"""Files of results, written in constant memory. They come in chunks: arrays by name, with a row for each frame."""

import csv
import io
import itertools
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from rbfhand.arrays import Array
from rbfhand.hand.anatomy import DIGITS, JOINT_NAMES

Chunks = Iterable[Mapping[str, Array]]
_CELLS = "id", "is_left", "confidence", "gesture", "shape", "pinch", "raised", "joints"
_COLUMNS = (
    *("handedness", "confidence", "gesture", "size", "pinch"),
    *(f"{digit}_raised" for digit in DIGITS),
    *(f"{joint}_{axis}" for joint in JOINT_NAMES for axis in "xyz"),
    "id",
)


def write_csv(chunks: Chunks, file: BinaryIO) -> None:
    """A row for each frame, and the same columns for each hand."""
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
    table, frames = csv.writer(text), itertools.count()
    for index, chunk in enumerate(chunks):
        if not index:
            prefixes = ["", *(f"hand{rank + 1}_" for rank in range(1, chunk["all_id"].shape[1]))]
            table.writerow(["frame", "source", *(prefix + name for prefix in prefixes for name in _COLUMNS)])
        for source, *hands in zip(
            chunk["source"].tolist(), *(chunk[f"all_{name}"].tolist() for name in _CELLS), strict=True
        ):
            source = "./" * source.startswith(tuple("=+-@\t\r")) + source  # or it would be a formula
            table.writerow(
                [next(frames), source, *(cell for hand in zip(*hands, strict=True) for cell in _cells(*hand))]
            )
    text.detach()


def _cells(
    number: int, is_left: bool, confidence: float, gesture: str, shape: Any, pinch: float, raised: Any, joints: Any
) -> list[Any]:
    if number < 0:
        return ["", 0, "none", *[""] * (len(_COLUMNS) - 3)]
    about = "left" if is_left else "right", f"{confidence:.4f}", gesture, f"{shape[0]:.1f}", f"{pinch:.2f}"
    return [*about, *map(int, raised), *(f"{value:.2f}" for joint in joints for value in joint), number]


def write_npz(chunks: Chunks, file: BinaryIO) -> None:
    """Each array waits in a file of its own until its length and its longest text are known."""
    count = written = 0
    with ExitStack() as stack, zipfile.ZipFile(file, "w") as archive:
        spools: dict[str, IO[bytes]] = {}
        kinds: dict[str, tuple[np.dtype[Any], tuple[int, ...]]] = {}
        for arrays in map(dict, chunks):
            version = arrays.pop("format")
            for name, array in arrays.items():
                spools[name] = spools.get(name) or stack.enter_context(tempfile.TemporaryFile())
                np.save(spools[name], array)
                kinds[name] = np.promote_types(array.dtype, kinds.get(name, (array.dtype,))[0]), array.shape[1:]
            count, written = count + len(arrays["source"]), written + 1
        with archive.open("format.npy", "w") as member:
            np.save(member, version)
        for name, (dtype, shape) in kinds.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(
                    member, {"descr": dtype.str, "fortran_order": False, "shape": (count, *shape)}
                )
                spools[name].seek(0)
                for _ in range(written):
                    member.write(np.load(spools[name]).astype(dtype).tobytes())
