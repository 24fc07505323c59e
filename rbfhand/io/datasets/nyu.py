"""The native layout of NYU (Tompson et al., 2014): joint_data.mat, and depth in the green and blue of a PNG."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.io.clips import Clip, Given, read_image
from rbfhand.io.datasets.subsets import Subset
from rbfhand.io.files import naming
from rbfhand.io.frames import as_stack

CAMERA = Camera(588.03, 587.07, 320.0, 240.0)
_LABELS, _MOST_BYTES = "joint_data.mat", 2**30
_SCORED = [0, 3, 6, 9, 12, 15, 18, 21, 24, 25, 27, 30, 31, 32]  # of its 36 joints
JOINTS = Subset.of(
    {
        f"{finger}_{part}": {knuckle + joint: 1.0}
        for finger, knuckle in (("little", 17), ("ring", 13), ("middle", 9), ("index", 5))
        for part, joint in (("tip", 3), ("pip", 1))
    }
    | {"thumb_tip": {4: 1}, "thumb_ip": {3: 1}, "thumb_mcp": {2: 1}}
    | {"wrist_ulnar": {0: 1, 17: 0.23, 5: -0.23}, "wrist_radial": {0: 1, 5: 0.23, 17: -0.23}}
    | {"palm": {0: 0.3, 9: 0.7}},
    root="palm",
)


def label_file(path: Path) -> Path | None:
    """The file itself, a folder's, or that of its test folder."""
    candidates = path, path / _LABELS, path / "test" / _LABELS
    return next((file for file in candidates if file.name == _LABELS and file.is_file()), None)


def read_set(labels: Path, given: Given) -> Iterator[tuple[Clip, Array]]:
    """The first of its three cameras, as is usual."""
    from scipy.io import loadmat, matlab

    with naming(labels):
        if labels.stat().st_size > _MOST_BYTES:
            raise InputError("NYU's labels are at most 1 GB")
        try:
            uvd = loadmat(labels, variable_names=["joint_uvd"])["joint_uvd"][0][:, _SCORED].astype(float)
            uvd = uvd.reshape(len(uvd), len(_SCORED), 3)
            joints = CAMERA.unproject(uvd[..., 2], uvd[..., :2]).astype(np.float32)
        except matlab.MatReadError, NotImplementedError, LookupError, ValueError, TypeError, zlib.error:
            raise InputError("damaged, or it has no joint_uvd of shape (cameras, frames, 36, 3)") from None
    for index in range(len(joints)):
        with naming(image := labels.with_name(f"depth_1_{index + 1:07}.png")):
            image.stat()
            colours = next(read_image(image))
            if colours.ndim != 4 or colours.shape[3] < 3:
                raise InputError("NYU's frames are colour images that hold the depth in green and blue")
            clip = given.clip(as_stack(colours[..., 1].astype(np.uint16) << 8 | colours[..., 2], "depth"), CAMERA)
        yield clip, joints[index : index + 1]
