"""Files that hold what a serial port delivered, or a table of thermal frames."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.io.streams.parser import Parser

TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".log")
_PIECE, _PATIENCE = 2**20, 16  # bytes read at once; pieces within which a first frame has to come

log = logging.getLogger("rbfhand")


def is_log(path: Path) -> bool:
    """Whether `read_log` finds a frame in a file."""
    with suppress(InputError):
        return any(read_log(path))
    return False


def read_log(path: Path) -> Iterator[tuple[Array, int | None]]:
    """Stacks of frames, each with its lens if the file says."""
    parser, frames, poses, pieces = Parser(), 0, 0, 0
    with open(path, "rb") as file:
        while frames or pieces < _PATIENCE:
            data, pieces = file.read(_PIECE), pieces + 1
            records = parser.feed(data, last=not data)
            poses += sum(record.pose is not None for record in records)
            if shown := [record for record in records if record.frame is not None]:
                frames += len(shown)
                yield np.array([record.frame for record in shown]), shown[0].lens
            if not data:
                break
    if not frames and poses:
        raise InputError("it holds the firmware's poses but no frames; record with `rbfhand live --record`")
    if not frames:
        kinds = "an MSRA depth file or thermal packets" if path.suffix.lower() == ".bin" else "a log of thermal frames"
        raise InputError(parser.cause() or (f"truncated, or not {kinds}" if pieces > 1 else "it holds no frames"))
    if parser.skipped:
        log.warning("%s: %d frames read; damaged records skipped: %d.", path, frames, parser.skipped)
