"""What `rbfhand live --record` writes: a line of JSON, then for each frame its time and its pixels.

Frames are only ever appended, so a recording that was cut off holds all but the last.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError, check_format
from rbfhand.geometry.camera import Camera
from rbfhand.io.files import naming
from rbfhand.search.sensor import MOST_PIXELS

SUFFIX, FORMAT = ".rec", 1
_HEADER = 512  # bytes


class Recording(NamedTuple):
    frames: Array  # memory-mapped
    times: Array  # [s]
    camera: Camera | None
    lens: int | None


def _row(shape: tuple[int, ...], kind: str) -> np.dtype[Any]:
    return np.dtype([("time", "<f8"), ("frame", kind, shape)])


class Recorder:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != SUFFIX:
            raise InputError(f"a recording's name has to end in {SUFFIX}")
        with naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._path, self._file = path, open(path, "xb")  # noqa: SIM115
        self._about: dict[str, Any] = {}

    def add(self, time: float, frame: Array, camera: Camera | None) -> None:
        """A frame in millimetres or °C. It has to be of the same camera as the first."""
        kind = "<u2" if frame.dtype == np.uint16 else "<f4"
        about = {"format": FORMAT, "shape": frame.shape, "pixels": kind, "camera": camera and camera.to_json()}
        with naming(self._path):
            if not self._about:
                self._about = about
                self._file.write(json.dumps(about).encode().ljust(_HEADER - 1) + b"\n")
            if about != self._about:
                raise InputError("the camera has changed, and a recording is of one camera; the frames so far are kept")
            self._file.write(np.array((time, frame), _row(frame.shape, kind)).tobytes())
            self._file.flush()

    def close(self) -> None:
        self._file.close()
        if not self._about:
            self._path.unlink(missing_ok=True)


def read_recording(path: Path) -> Recording:
    with open(path, "rb") as file:
        header = file.read(_HEADER)
    try:
        about = json.loads(header)
        check_format(about["format"], FORMAT, "a recording")
        (height, width), camera = about["shape"], about["camera"]
        if not 0 < int(height) * int(width) <= MOST_PIXELS or about["pixels"] not in ("<u2", "<f4"):
            raise ValueError
        row, lens = _row((height, width), about["pixels"]), int(camera.pop("lens", 0)) if camera else 0
        camera = Camera(**camera) if camera else None
        rows = np.memmap(path, row, "r", _HEADER, (path.stat().st_size - _HEADER) // row.itemsize)
    except InputError:
        raise
    except ValueError, KeyError, TypeError, AttributeError, OverflowError:
        raise InputError("damaged, or not a recording of `rbfhand live --record`") from None
    return Recording(np.asarray(rows["frame"]), np.asarray(rows["time"]), camera, lens or None)
