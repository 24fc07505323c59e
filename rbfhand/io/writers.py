"""Files of results, written in constant memory."""

import csv
import io
import json
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from rbfhand.hand.anatomy import DIGITS, JOINT_NAMES
from rbfhand.io.files import replacing
from rbfhand.results import Result, Results

Row = tuple[str, Result]  # a frame's source and its result
_CHUNK = 1024  # frames


def save_rows(rows: Iterable[Row], path: Path, fps: float) -> None:
    """In the format that the path's ending names. The file appears only once it is whole."""
    with replacing(path) as file:
        if (suffix := path.suffix.lower()) == ".bvh":
            from rbfhand.io.bvh import write_bvh

            write_bvh((result for _, result in rows), file, fps)
        else:
            {".npz": _write_npz, ".jsonl": write_lines, ".csv": _write_csv}[suffix](rows, file)


def write_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    for index, (source, result) in enumerate(rows):
        file.write(json.dumps({"frame": index, "source": source, **result.to_json()}).encode() + b"\n")
        file.flush()


def _write_csv(rows: Iterable[Row], file: BinaryIO) -> None:
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
    about = ["frame", "source", "handedness", "confidence", "gesture", "size", "pinch"]
    names = [*about, *(f"{d}_raised" for d in DIGITS), *(f"{joint}_{axis}" for joint in JOINT_NAMES for axis in "xyz")]
    table = csv.writer(text)
    table.writerow(names)
    for index, (source, result) in enumerate(rows):
        cells: list[Any] = [index, "./" * source.startswith(tuple("=+-@\t\r")) + source]  # or it would be a formula
        if hand := result.hand:
            cells += [
                hand.handedness,
                f"{hand.confidence:.4f}",
                hand.gesture,
                f"{hand.shape[0]:.1f}",
                f"{hand.pinch:.2f}",
            ]
            cells += [*hand.raised.astype(int).tolist(), *(f"{value:.2f}" for value in hand.joints.ravel().tolist())]
        table.writerow(cells if hand else [*cells, "", 0, "none", *[""] * (len(names) - 5)])
    text.detach()


def _write_npz(rows: Iterable[Row], file: BinaryIO) -> None:
    """Each array waits in a file of its own, a chunk at a time, until its length and its longest text are known."""
    rows, count, chunks = iter(rows), 0, 0
    with ExitStack() as stack, zipfile.ZipFile(file, "w") as archive:
        spools: dict[str, IO[bytes]] = {}
        kinds: dict[str, tuple[np.dtype[Any], tuple[int, ...]]] = {}
        while (chunk := list(islice(rows, _CHUNK))) or not chunks:
            arrays = Results(result for _, result in chunk).to_arrays()
            arrays["source"], version = np.array([source for source, _ in chunk], str), arrays.pop("format")
            for name, array in arrays.items():
                spools[name] = spools.get(name) or stack.enter_context(tempfile.TemporaryFile())
                np.save(spools[name], array)
                kinds[name] = np.promote_types(array.dtype, kinds.get(name, (array.dtype,))[0]), array.shape[1:]
            count, chunks = count + len(chunk), chunks + 1
        with archive.open("format.npy", "w") as member:
            np.save(member, version)
        for name, (dtype, shape) in kinds.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(
                    member, {"descr": dtype.str, "fortran_order": False, "shape": (count, *shape)}
                )
                spools[name].seek(0)
                for _ in range(chunks):
                    member.write(np.load(spools[name]).astype(dtype).tobytes())
