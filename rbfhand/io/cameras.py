"""Cameras as users give them: four numbers, or a JSON file from Open3D, RealSense or by hand."""

import logging
import re
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.io.files import MOST_JSON_BYTES, naming, read_json

_MOST_NEIGHBOURS = 64  # JSON files in a folder that are opened in search of a camera
_SHORTEST_FOCAL = 15.0  # anything less is in millimetres or a share of the width
_NUMBERS = re.compile(r"[-+.\deE\s]*[,\s][-+.,\deE\s]*")
_RESOLUTIONS = np.array(
    [
        *((160, 120), (320, 240), (640, 480), (1024, 768), (1280, 960), (424, 240), (848, 480), (480, 270), (640, 360)),
        *((1280, 720), (1920, 1080), (640, 400), (1280, 800), (512, 424), (320, 288), (640, 576), (512, 512)),
        (1024, 1024),
    ]
)
_USUAL_NAMES = ("camera.json", "intrinsics.json", "camera_intrinsic.json")

log = logging.getLogger("rbfhand")


class CameraSpec(NamedTuple):
    """A camera, and the frames it is for if its file says."""

    camera: Camera
    shape: tuple[int, int] | None = None
    path: Path | None = None

    def for_frames(self, shape: tuple[int, ...]) -> Camera:
        if self.shape not in (None, shape):
            assert self.shape
            raise InputError(f"{self.path} is for {self.shape[1]}×{self.shape[0]} frames, not {shape[1]}×{shape[0]}")
        check_resolution(self.camera, shape)
        if not (0 < self.camera.cx < shape[1] - 1 and 0 < self.camera.cy < shape[0] - 1):
            _doubt_centre(self.camera, shape)
        return self.camera


@lru_cache
def check_resolution(camera: Camera, shape: tuple[int, ...]) -> None:
    """Refuse a camera whose centre is that of another usual resolution than the frames'. A crop has no usual one."""
    size, twice = np.array(shape[::-1]), (2 * camera.cx, 2 * camera.cy)
    usual = any((np.abs(size - _RESOLUTIONS / factor) < 4).all(1).any() for factor in (1, 2, 3, 4))
    meant = _RESOLUTIONS[(misses := np.abs(twice / _RESOLUTIONS - 1).max(1)).argmin()]
    if usual and misses.min() < 0.06 and np.abs(twice / size - 1).max() > 0.2:
        centre, sizes = f"({camera.cx:g}, {camera.cy:g})", "{}×{} frames, and these are {}×{}".format(*meant, *size)
        advice = "if they were resized, scale the intrinsics alike"
        raise InputError(f"the camera does not fit the frames: its centre {centre} is that of {sizes}; {advice}")


@lru_cache
def _doubt_centre(camera: Camera, shape: tuple[int, ...]) -> None:
    message = "The camera's centre (%g, %g) is not inside the %d×%d frames. Are its numbers for this resolution?"
    log.warning(message, camera.cx, camera.cy, shape[1], shape[0])


def parse_camera(given: Any) -> CameraSpec:
    """From a `Camera`, (fx, fy, cx, cy), a 3×3 matrix, the text "fx,fy,cx,cy", or a file's path."""
    if isinstance(given, Camera):
        return CameraSpec(given)
    if isinstance(given, Path) or (isinstance(given, str) and (not _NUMBERS.fullmatch(given) or Path(given).is_file())):
        return _read_camera(Path(given))
    try:
        values = np.array(given.replace(",", " ").split() if isinstance(given, str) else given, float)
    except ValueError, TypeError:
        values = np.empty(0)
    if (
        values.size == 9
    ):  # a matrix by rows or by columns: the centre is on one side of the diagonal, zeros on the other
        k = values.reshape(3, 3)
        values = np.array([k[0, 0], k[1, 1], k[0, 2] + k[2, 0], k[1, 2] + k[2, 1]])
    if values.size != 4:
        raise InputError(f"intrinsics are four numbers, fx,fy,cx,cy, not {' '.join(str(given).split())[:60]}")
    fx, fy, cx, cy = values.ravel().tolist()
    camera = Camera(fx, fy, cx, cy)
    if min(fx, fy) < _SHORTEST_FOCAL:
        raise InputError(f"focal lengths are in pixels, and {min(fx, fy):g} is too short for that")
    return CameraSpec(camera)


def _read_camera(path: Path) -> CameraSpec:
    content = read_json(path)
    with naming(path):
        if isinstance(content, dict):
            content = content.get("intrinsic", content)  # Open3D's camera parameters wrap the intrinsics
        try:
            size = (int(content["height"]), int(content["width"])) if "width" in content else None
            if "fx" in content:
                content = [
                    content[key] for key in ("fx", "fy", *(("ppx", "ppy") if "ppx" in content else ("cx", "cy")))
                ]
            else:
                content = list(content["intrinsic_matrix"])
        except KeyError, TypeError, ValueError, OverflowError:
            raise InputError("a camera file needs intrinsic_matrix, or fx, fy and either ppx, ppy or cx, cy") from None
        return CameraSpec(parse_camera(content).camera, size, path)


def _camera_if_any(path: Path, shape: tuple[int, ...]) -> Camera | None:
    """A JSON file's camera for such frames. Files about other things are passed over, but not broken cameras."""
    if not path.is_file() or path.stat().st_size > MOST_JSON_BYTES:
        return None
    try:
        spec = _read_camera(path)
    except InputError as error:
        if "not valid JSON" in str(error) and re.search(rb"\b(fx|intrinsic_matrix)\b", path.read_bytes()):
            raise
        return None
    return spec.camera if spec.shape in (None, shape) else None


def camera_beside(path: Path, shape: tuple[int, ...]) -> Camera | None:
    """The camera in a file of the frame's own name, else the one that its folder holds for frames of this size."""
    if camera := _camera_if_any(path.with_suffix(".json"), shape):
        return camera
    return _folder_camera(path.parent.resolve(), shape, path.parent.stat().st_mtime_ns)


@lru_cache(16)
def _folder_camera(folder: Path, shape: tuple[int, ...], _changed: int) -> Camera | None:
    for name in _USUAL_NAMES:
        if (folder / name).is_file():
            log.info("Using the camera in %s.", folder / name)
            return _read_camera(folder / name).for_frames(shape)
    found: dict[Camera, Path] = {}
    for file in islice(sorted(folder.glob("*.json")), _MOST_NEIGHBOURS):
        if camera := _camera_if_any(file, shape):
            found.setdefault(camera, file)
    if len(found) > 1:
        names = " and ".join(file.name for file in islice(found.values(), 2))
        raise InputError(f"{names} in its folder describe different cameras; choose one with --intrinsics")
    for camera, file in found.items():
        log.info("Using the camera in %s.", file)
        return camera
    return None
