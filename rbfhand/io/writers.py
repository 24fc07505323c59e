"""Files of results, written in constant memory. They come in chunks: arrays by name, with a row for each frame."""

import csv
import io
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


def write_csv(chunks: Chunks, file: BinaryIO) -> None:
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
    about = ["frame", "source", "handedness", "confidence", "gesture", "size", "pinch"]
    names = [*about, *(f"{d}_raised" for d in DIGITS), *(f"{joint}_{axis}" for joint in JOINT_NAMES for axis in "xyz")]
    table = csv.writer(text)
    table.writerow(names)
    used = "source", "is_left", "confidence", "gesture", "shape", "pinch", "raised", "joints"
    rows = (row for chunk in chunks for row in zip(*(chunk[name].tolist() for name in used), strict=True))
    for index, (source, is_left, confidence, gesture, (size, *_), pinch, raised, joints) in enumerate(rows):
        cells: list[Any] = [index, "./" * source.startswith(tuple("=+-@\t\r")) + source]  # or it would be a formula
        if np.isnan(size):
            cells += ["", 0, "none", *[""] * (len(names) - 5)]
        else:
            cells += ["left" if is_left else "right", f"{confidence:.4f}", gesture, f"{size:.1f}", f"{pinch:.2f}"]
            cells += [*map(int, raised), *(f"{value:.2f}" for joint in joints for value in joint)]
        table.writerow(cells)
    text.detach()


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
