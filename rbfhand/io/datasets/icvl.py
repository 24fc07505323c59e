"""The native layout of ICVL (Tang et al., CVPR 2014): lists of a 16-bit PNG's name and 16 joints' u, v and d."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.hand.anatomy import DIGITS
from rbfhand.io.clips import Clip, Given, natural_order, read_image
from rbfhand.io.datasets.subsets import Subset
from rbfhand.io.files import naming
from rbfhand.io.frames import as_stack

CAMERA = Camera(240.99, 240.96, 160.0, 120.0)
_PARTS: dict[str, dict[int, float]] = {"root": {0: 1}, "middle": {1: 1}, "tip": {2: 0.5, 3: 0.5}}
JOINTS = Subset.of(
    {"palm": {0: 0.45, 9: 0.55}}
    | {
        f"{digit}_{part}": {1 + 4 * k + joint: share for joint, share in shares.items()}
        for k, digit in enumerate(DIGITS)
        for part, shares in _PARTS.items()
    },
    root="palm",
)


def label_files(path: Path) -> list[Path]:
    """A list itself; else a folder's test sequences, or those of its Testing folder, or its training list."""
    if path.is_file():
        return [path] if path.suffix.lower() == ".txt" else []
    tests = sorted([*path.glob("test_seq_*.txt"), *path.glob("Testing/test_seq_*.txt")], key=natural_order)
    return tests or (list(path.glob("labels.txt")) if (path / "Depth").is_dir() else [])


def read_set(lists: list[Path], given: Given) -> Iterator[tuple[Clip, Array]]:
    for path in lists:
        folder = path.parent / "Depth" if (path.parent / "Depth").is_dir() else path.parent
        with naming(path), open(path, encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                name, *numbers = line.split()
                try:
                    uvd = np.array(numbers, float).reshape(1, 16, 3)
                except ValueError:
                    raise InputError(f"line {number} is not an image's name and 48 numbers, as ICVL's are") from None
                with naming(image := folder / name.replace("\\", "/")):
                    image.stat()
                    clip = given.clip(as_stack(next(read_image(image)), "depth"), CAMERA)
                yield clip, CAMERA.unproject(uvd[..., 2], uvd[..., :2]).astype(np.float32)
