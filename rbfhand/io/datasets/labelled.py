"""Labelled sets: our .npz with `joints`, MSRA15, ICVL, NYU, and TAPOR's recordings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.io import msra
from rbfhand.io.arrays import load_arrays
from rbfhand.io.clips import Clip, Given, files_in, natural_order, read_clip
from rbfhand.io.datasets import icvl, nyu, tapor
from rbfhand.io.datasets.subsets import OURS, Subset
from rbfhand.io.files import naming

Labelled = Iterator[tuple[Clip, Array]]


def open_labelled(path: Path, given: Given = Given(), several: bool = False) -> tuple[Subset, Labelled]:  # noqa: B008
    """Which joints a set labels; and its clips with those joints (N, joints, 3) [mm], NaN where there is no label.

    With `several`, the joints may also be (N, hands, joints, 3).
    """
    with naming(path):
        if labels := sorted(path.rglob(msra.LABELS), key=natural_order):
            return OURS._replace(listed=msra.LISTED), _read_msra(labels, given)
        if labels := icvl.label_files(path):
            return icvl.JOINTS, icvl.read_set(labels, given)
        if found := nyu.label_file(path):
            return nyu.JOINTS, nyu.read_set(found, given)
    return OURS, _read_files(path, given, several)


def read_labelled(path: Path, given: Given = Given()) -> Labelled:  # noqa: B008
    """The clips of a set that labels all 21 joints."""
    subset, clips = open_labelled(path, given)
    if subset.names != OURS.names:
        raise InputError(f"{path} labels {len(subset.names)} joints; only `evaluate` and `bench` can do without all 21")
    return clips


def _read_msra(label_files: list[Path], given: Given) -> Labelled:
    for label_file in label_files:
        joints = msra.read_labels(label_file)
        for index in range(len(joints)):
            if (file := label_file.with_name(f"{index:06}_depth.bin")).exists():
                yield read_clip(file, given)._replace(hand="right"), joints[index : index + 1]


def _read_files(path: Path, given: Given, several: bool) -> Labelled:
    for file in _files(path):
        if file.suffix.lower() == tapor.SUFFIX:
            yield tapor.read_recording(file, given)
            continue
        with naming(file):
            if file.suffix.lower() != ".npz" or "joints" not in (arrays := load_arrays(file)):
                raise InputError(
                    "a labelled set is an .npz file with joints, a folder of MSRA15, ICVL or NYU, or TAPOR's .pkl"
                )
            clip, joints = read_clip(file, given), arrays["joints"]
            if joints.ndim == 4 and not several:
                raise InputError("it labels several hands in a frame, which only `evaluate` takes")
            expected = len(clip.frames), *[max(joints.shape[1], 1) for _ in range(joints.ndim == 4)], 21, 3
            if joints.dtype.kind not in "uif" or (joints.shape if joints.ndim > 2 else (1, *joints.shape)) != expected:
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
