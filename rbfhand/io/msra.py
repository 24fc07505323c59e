"""The native layout of MSRA15 (Sun et al., CVPR 2015): P*/gesture/NNNNNN_depth.bin and joint.txt."""

import warnings
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.io.files import naming
from rbfhand.search.sensor import MOST_PIXELS

CAMERA, SHAPE = Camera(241.42, 241.42, 160.0, 120.0), (240, 320)
LABELS = "joint.txt"
_TO_OURS = [0, *range(17, 21), *range(1, 17)]  # the set lists the thumb last
LISTED = np.argsort(_TO_OURS)


def read_frame(path: Path) -> Array | None:
    """The whole frame [mm], of which the file holds only the hand's box; None if it is no such file."""
    with naming(path):
        header = np.fromfile(path, "<u4", 6).tolist()
        width, height, left, top, right, bottom = header if len(header) == 6 else [0] * 6
        fits = left <= right <= width and top <= bottom <= height and 0 < width * height <= MOST_PIXELS
        if not fits or path.stat().st_size != 24 + 4 * (right - left) * (bottom - top):
            return None
        frame = np.zeros((height, width), np.float32)
        frame[top:bottom, left:right] = np.fromfile(path, "<f4", offset=24).reshape(bottom - top, right - left)
    return frame


def read_labels(path: Path) -> Array:
    """Joints (N, 21, 3) in our order and axes [mm]. Row i belongs to the frame numbered i."""
    with naming(path), warnings.catch_warnings(action="ignore"):
        try:
            count, *numbers = path.read_text(encoding="utf-8-sig").split()
            joints = np.array(numbers, np.float32).reshape(int(count), 21, 3)
        except ValueError:
            raise InputError("expected a count, then that many lines of 63 numbers") from None
    return joints[:, _TO_OURS] * np.array([1, -1, -1], np.float32)
