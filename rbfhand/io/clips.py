"""Frames from files and folders."""

import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.errors import InputError
from rbfhand.frames import MOST_PIXELS, as_stack
from rbfhand.io import msra
from rbfhand.io.arrays import load_arrays
from rbfhand.io.cameras import CameraSpec, camera_beside, parse_camera
from rbfhand.io.files import naming
from rbfhand.sensor import SIDES

_IMAGES = (".png", ".tif", ".tiff")
SUFFIXES = (".npy", ".npz", *_IMAGES, ".bin")


class Clip(NamedTuple):
    """The frames of one file, and what is known about them."""

    frames: Array  # (N, H, W)
    camera: Camera | None = None
    hand: str | None = None


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame2 before frame10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]


def files_in(path: Path) -> list[Path]:
    """A file itself, or a folder's frame files in natural order."""
    if not path.is_dir():
        return [path]
    with naming(path):
        files = [file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
        if not files:
            raise InputError(f"the folder holds no {', '.join(SUFFIXES)} files; subfolders are not searched")
    return sorted(files, key=natural_order)


def read_clip(path: Path, given: CameraSpec | None = None, unit: float | None = None) -> Clip:
    """A file's frames. Its camera is the one given, else its own, else one beside it. `unit` is --depth-unit."""
    with naming(path):
        path.stat()
        suffix = path.suffix.lower()
        if suffix not in SUFFIXES:
            raise InputError(f"frames are read from {', '.join(SUFFIXES)} files")
        if suffix == ".bin":
            frames, hand = msra.read_frame(path), None
            camera = msra.CAMERA if frames.shape == msra.SHAPE else None
        else:
            frames, camera, hand = Clip(_read_image(path)) if suffix in _IMAGES else _read_arrays(path)
        frames = as_stack(frames)[0]
        if not len(frames):
            raise InputError("it holds no frames")
        if unit is None and frames.dtype.kind == "f" and (np.fmax.reduce(frames[:8], axis=(1, 2)) == 1).all():
            raise InputError(
                "its largest value is exactly 1, as in a normalised image; for metres, give --depth-unit 1000"
            )
        if given:
            camera = given.for_frames(frames.shape[1:])
        return Clip(frames, camera or camera_beside(path, frames.shape[1:]), hand)


def holds_frames(path: Path) -> bool:
    """False only for what rbfhand itself writes: its results and its pictures."""
    with naming(path):
        if path.suffix.lower() in _IMAGES:
            from PIL import Image

            with Image.open(path) as image:
                return not image.info.get("Software", "").startswith("Matplotlib")
        return not {"pose", "format"} <= load_arrays(path).keys()


def _read_arrays(path: Path) -> Clip:
    arrays = load_arrays(path)
    name = next(
        (name for name in ("depth", "thermal") if name in arrays), next(iter(arrays)) if len(arrays) == 1 else None
    )
    if name is None:
        raise InputError(f"no array is named depth; there are {', '.join(map(repr, arrays))[:200] or 'none'}")
    hand = None
    if "hand" in arrays:
        values = arrays["hand"].astype(str).ravel()
        hand = values[0].lower() if len(values) == 1 else None
        if hand not in SIDES:
            raise InputError(f"hand is one value, one of {', '.join(SIDES)}")
    return Clip(arrays[name], parse_camera(arrays["intrinsics"]).camera if "intrinsics" in arrays else None, hand)


def _read_image(path: Path) -> Array:
    from PIL import Image, ImageSequence

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=("PNG", "TIFF")) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            return np.stack([np.asarray(page) for page in ImageSequence.Iterator(image)])
    except Image.DecompressionBombError:
        raise InputError(f"a frame has at most {MOST_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError):
        raise InputError("truncated, damaged, or not a PNG or TIFF image") from None
