"""Frames from files and folders."""

import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand import sensors
from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.io import msra, recordings
from rbfhand.io.arrays import Archive, load_arrays, mapped_pieces
from rbfhand.io.cameras import CameraSpec, camera_beside, check_resolution, parse_camera
from rbfhand.io.files import naming
from rbfhand.io.frames import Stack, as_stack
from rbfhand.io.logs import TEXT_SUFFIXES, is_log, read_log
from rbfhand.io.streams.parser import STREAMED
from rbfhand.search.detection import SIDES
from rbfhand.search.sensor import MOST_PIXELS, Sensor

_IMAGES = (".png", ".tif", ".tiff")
SUFFIXES = (".npy", ".npz", *_IMAGES, ".bin", *TEXT_SUFFIXES, recordings.SUFFIX)


class Clip(NamedTuple):
    """The frames of one file, and what is known about them."""

    sensor: Sensor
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
        self, stack: Stack, camera: Camera | None = None, hand: str | None = None, lens: int | None = None
    ) -> Clip:
        """The clip of a checked stack, and of what its source said."""
        if self.camera is None:
            return Clip(stack.sensor, stack.frames, stack.sensor.camera(camera, lens, self.lens), hand)
        spec, lens = self.camera, self.lens or self.camera.camera.lens or (camera and camera.lens) or lens
        camera = stack.sensor.camera(spec.camera, None, lens)
        spec.for_frames(stack.frames.shape[1:])
        return Clip(stack.sensor, stack.frames, camera, hand)


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame2 before frame10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]


def files_in(path: Path) -> list[Path]:
    """A file itself, or a folder's frame files in natural order. Beside other frames, text files are notes."""
    if not path.is_dir():
        return [path]
    with naming(path):
        files = [file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
        if not files:
            raise InputError(f"the folder holds no {', '.join(SUFFIXES)} files; subfolders are not searched")
        binary = any(file.suffix.lower() not in TEXT_SUFFIXES for file in files)
        files = [file for file in files if not binary or file.suffix.lower() not in TEXT_SUFFIXES or is_log(file)]
    return sorted(files, key=natural_order)


def read_clips(path: Path, given: Given = Given()) -> Iterator[Clip]:  # noqa: B008
    """A file's frames, a part at a time if it is long.

    Their camera is the one given, else the file's own, else, if their sensor has none to assume, one beside it.
    """
    with naming(path):
        path.stat()
        for index, clip in enumerate(_clips(path, given)):
            frames = clip.frames
            if not len(frames):
                raise InputError("it holds no frames")
            normalised = frames.dtype.kind == "f" and (np.fmax.reduce(frames[:8], axis=(1, 2)) == 1).all()
            if normalised and not index and given.depth_unit is None:
                advice = clip.sensor.normalised_advice
                raise InputError(f"its largest value is exactly 1, as in a normalised image; {advice}")
            if camera := clip.camera or camera_beside(path, frames.shape[1:]):
                check_resolution(camera, frames.shape[1:])
            yield clip._replace(camera=camera)


def read_clip(path: Path, given: Given = Given()) -> Clip:  # noqa: B008
    """All of a file's frames at once."""
    first, *rest = read_clips(path, given)
    return first._replace(frames=np.concatenate([first.frames, *(clip.frames for clip in rest)])) if rest else first


def _clips(path: Path, given: Given) -> Iterator[Clip]:
    suffix = path.suffix.lower()
    if suffix in (".npy", ".npz"):
        yield from _read_arrays(path, given)
    elif suffix in _IMAGES:
        yield from (given.clip(as_stack(pages, given.sensor)) for pages in read_image(path))
    elif suffix == recordings.SUFFIX:
        frames, _, camera, lens = recordings.read_recording(path)
        yield given.clip(as_stack(frames, given.sensor), camera, lens=lens)
    elif suffix == ".bin" and (frame := msra.read_frame(path)) is not None:
        yield given.clip(as_stack(frame, given.sensor), msra.CAMERA if frame.shape == msra.SHAPE else None)
    elif suffix in SUFFIXES:
        if given.sensor not in (None, STREAMED):
            raise InputError(f"it holds no {given.sensor} frame; logs and tables are read as {STREAMED} frames")
        for index, (frames, lens) in enumerate(read_log(path)):
            yield given.clip(Stack(sensors.named(STREAMED), frames) if index else as_stack(frames, STREAMED), lens=lens)
    else:
        raise InputError(f"frames are read from {', '.join(SUFFIXES)} files")


def holds_frames(path: Path) -> bool:
    """False only for what rbfhand itself writes: its results and its pictures."""
    with naming(path):
        if path.suffix.lower() in _IMAGES:
            from PIL import Image

            with Image.open(path) as image:
                return not image.info.get("Software", "").startswith("Matplotlib")
        if path.suffix.lower() == ".csv":
            with open(path, "rb") as file:
                return not file.read(64).startswith(b"frame,source,handedness,")
        return path.suffix.lower() != ".npz" or not {"pose", "format"} <= load_arrays(path).keys()


def _read_arrays(path: Path, given: Given) -> Iterator[Clip]:
    arrays = load_arrays(path)
    name = next((name for name in (given.sensor, *sensors.names()) if name and name in arrays), None)
    if name is None and len(arrays) != 1:
        there = ", ".join(map(repr, arrays))[:200] or "none"
        raise InputError(f"no array is named {' or '.join(sensors.names())}; there are {there}")
    key, sensor = name or next(iter(arrays)), given.sensor or name
    camera = parse_camera(arrays["intrinsics"]).camera if "intrinsics" in arrays else None
    for piece in arrays.pieces(key) if isinstance(arrays, Archive) else mapped_pieces(path):
        stack = as_stack(piece, sensor)
        sensor, lenses = stack.sensor.name, list(map(str, stack.sensor.lenses))
        lens = _one_of(arrays, "lens", lenses) if lenses else None
        yield given.clip(stack, camera, _one_of(arrays, "hand", list(SIDES)), int(lens) if lens else None)


def _one_of(arrays: Mapping[str, Array], name: str, choices: list[str]) -> str | None:
    if name not in arrays:
        return None
    values = arrays[name].astype(str).ravel()
    if len(values) != 1 or (value := values[0].lower().removesuffix(".0")) not in choices:
        raise InputError(f"{name} is one value, one of {', '.join(choices)}")
    return value


def read_image(path: Path) -> Iterator[Array]:
    """Each page, as a stack of one."""
    from PIL import Image, ImageSequence

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(path, formats=("PNG", "TIFF"))
        with image:
            for page in ImageSequence.Iterator(image):
                if page.width * page.height > MOST_PIXELS:
                    raise Image.DecompressionBombError
                yield np.array(page)[None]
    except Image.DecompressionBombError:
        raise InputError(f"a frame has at most {MOST_PIXELS:,} pixels") from None
    except OSError, ValueError, SyntaxError, EOFError, TypeError:
        raise InputError("truncated, damaged, or not a PNG or TIFF image") from None
