"""Frames from files and folders."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.errors import InputError
from rbfhand.frames import MOST_PIXELS, SENSORS, as_stack, sensor_of
from rbfhand.io import msra
from rbfhand.io.arrays import load_arrays
from rbfhand.io.cameras import CameraSpec, camera_beside, parse_camera
from rbfhand.io.files import naming
from rbfhand.sensor import SIDES
from rbfhand.thermal.lens import FIELDS, Lens

_IMAGES = (".png", ".tif", ".tiff")
SUFFIXES = (".npy", ".npz", *_IMAGES, ".bin")


class Clip(NamedTuple):
    """The frames of one file, and what is known about them."""

    frames: Array  # (N, H, W)
    camera: Camera | None = None
    hand: str | None = None


class Given(NamedTuple):
    """What a user has said about frames. It overrides what files say."""

    camera: CameraSpec | None = None
    depth_unit: float | None = None
    lens: int | None = None
    sensor: str | None = None

    def clip(
        self, stack: Array, camera: Camera | None = None, hand: str | None = None, lens: int | None = None
    ) -> Clip:
        """The clip of a checked stack, and of what its file said."""
        if sensor_of(stack) == "thermal":
            camera = self.camera.camera if self.camera else camera
            return Clip(stack, Lens.of(self.lens or getattr(camera, "lens", lens)).refined(camera), hand)
        return Clip(stack, self.camera.for_frames(stack.shape[1:]) if self.camera else camera, hand)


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


def read_clip(path: Path, given: Given = Given()) -> Clip:  # noqa: B008
    """A file's frames. Its camera is the one given, else its own, else, for depth frames, one beside it."""
    with naming(path):
        path.stat()
        suffix = path.suffix.lower()
        if suffix not in SUFFIXES:
            raise InputError(f"frames are read from {', '.join(SUFFIXES)} files")
        if suffix == ".bin":
            frame = msra.read_frame(path)
            clip = given.clip(as_stack(frame, given.sensor)[0], msra.CAMERA if frame.shape == msra.SHAPE else None)
        elif suffix in _IMAGES:
            clip = given.clip(as_stack(_read_image(path), given.sensor)[0])
        else:
            clip = _read_arrays(load_arrays(path), given)
        frames = clip.frames
        if not len(frames):
            raise InputError("it holds no frames")
        if (
            given.depth_unit is None
            and frames.dtype.kind == "f"
            and (np.fmax.reduce(frames[:8], axis=(1, 2)) == 1).all()
        ):
            advice = "for metres, give --depth-unit 1000" if sensor_of(frames) == "depth" else "save the temperatures"
            raise InputError(f"its largest value is exactly 1, as in a normalised image; {advice}")
        return clip._replace(camera=clip.camera or camera_beside(path, frames.shape[1:]))


def holds_frames(path: Path) -> bool:
    """False only for what rbfhand itself writes: its results and its pictures."""
    with naming(path):
        if path.suffix.lower() in _IMAGES:
            from PIL import Image

            with Image.open(path) as image:
                return not image.info.get("Software", "").startswith("Matplotlib")
        return not {"pose", "format"} <= load_arrays(path).keys()


def _read_arrays(arrays: Mapping[str, Array], given: Given) -> Clip:
    name = next((name for name in (given.sensor, *SENSORS) if name and name in arrays), None)
    if name is None and len(arrays) != 1:
        there = ", ".join(map(repr, arrays))[:200] or "none"
        raise InputError(f"no array is named depth or thermal; there are {there}")
    stack = as_stack(arrays[name or next(iter(arrays))], given.sensor or name)[0]
    camera = parse_camera(arrays["intrinsics"]).camera if "intrinsics" in arrays else None
    lens = _one_of(arrays, "lens", list(map(str, FIELDS))) if sensor_of(stack) == "thermal" else None
    return given.clip(stack, camera, _one_of(arrays, "hand", list(SIDES)), int(lens) if lens else None)


def _one_of(arrays: Mapping[str, Array], name: str, choices: list[str]) -> str | None:
    if name not in arrays:
        return None
    values = arrays[name].astype(str).ravel()
    if len(values) != 1 or (value := values[0].lower().removesuffix(".0")) not in choices:
        raise InputError(f"{name} is one value, one of {', '.join(choices)}")
    return value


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
