"""Labelled sets: our .npz with `joints`, MSRA15, and TAPOR's recordings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.io import msra, tapor
from rbfhand.io.arrays import load_arrays
from rbfhand.io.clips import Clip, Given, files_in, natural_order, read_clip
from rbfhand.io.files import naming


def read_labelled(path: Path, given: Given = Given()) -> Iterator[tuple[Clip, Array]]:  # noqa: B008
    """Clips with their true joints (N, 21, 3) [mm], which are NaN for frames that have no label."""
    label_files = sorted(path.rglob(msra.LABELS), key=natural_order) if path.is_dir() else []
    for label_file in label_files:
        joints = msra.read_labels(label_file)
        for index in range(len(joints)):
            if (file := label_file.with_name(f"{index:06}_depth.bin")).exists():
                yield read_clip(file, given)._replace(hand="right"), joints[index : index + 1]
    for file in [] if label_files else _files(path):
        if file.suffix.lower() == tapor.SUFFIX:
            yield tapor.read_recording(file, given)
            continue
        with naming(file):
            if file.suffix.lower() != ".npz" or "joints" not in (arrays := load_arrays(file)):
                raise InputError("a labelled set is an .npz file with joints, MSRA15 folders, or TAPOR's .pkl files")
            clip, joints = read_clip(file, given), arrays["joints"]
            expected = len(clip.frames), 21, 3
            if joints.dtype.kind not in "uif" or (joints.shape if joints.ndim == 3 else (1, *joints.shape)) != expected:
                raise InputError(f"joints should be numbers of shape {expected}, not {joints.shape}")
            if 0 < np.abs(joints[np.isfinite(joints)]).max(initial=0) < 20:
                raise InputError("its joints seem to be in metres; they have to be in millimetres")
        yield clip, joints.reshape(expected).astype(np.float32)


def _files(path: Path) -> list[Path]:
    """A folder with no .npz may hold TAPOR's recordings, at any depth."""
    if path.is_dir() and not any(path.glob("*.npz")):
        recordings = [file for file in path.rglob(f"*{tapor.SUFFIX}") if not file.name.startswith(".")]
        return sorted(recordings, key=natural_order) or files_in(path)
    return files_in(path)
