"""Gestures that a user has taught. Each is a file of the hands that were shown, in the user's data folder."""

import logging
import re
from pathlib import Path

import numpy as np

from rbfhand import folders
from rbfhand.arrays import Array
from rbfhand.errors import InputError, check_format
from rbfhand.gestures import GESTURES, classifier
from rbfhand.hand import state
from rbfhand.hand.distance import landmarks_of
from rbfhand.io.arrays import load_arrays
from rbfhand.io.files import naming, replacing
from rbfhand.search.sensor import Sensor

FORMAT = 1
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_FEWEST, _MOST = 10, 64  # hands

log = logging.getLogger("rbfhand")


def folder() -> Path:
    """Not in the cache, which may be deleted at any time."""
    return folders.data() / "gestures"


def path_of(name: str) -> Path:
    if name in GESTURES:
        raise InputError(f"{name} is a built-in gesture")
    if not _NAME.fullmatch(name):
        raise InputError(f"a gesture's name is up to 40 small letters, digits and _, with a letter first, not {name!r}")
    return folder() / f"{name}.npz"


def stored() -> list[Path]:
    return sorted(file for file in folder().glob("*.npz") if _NAME.fullmatch(file.stem) and file.stem not in GESTURES)


def _tips(angles: Array) -> Array:
    """(N, 5, 3) of a typical hand with these angles, in its own frame [mm]."""
    return landmarks_of(angles).T.reshape(-1, 5, 3, 3)[:, :, 2]


def _apart(first: Array, second: Array) -> Array:
    """The distance of the fingertip that differs most [mm]."""
    return np.sqrt(np.square(first - second).sum(-1).max(-1))


def teach(name: str, poses: Array, named: Array, sensor: Sensor) -> int:
    """Keep the poses (N, 27) that agree with most others, as the gesture `name`. Returns how many did.

    `named` (N,) is what each is called so far.
    """
    stride = len(poses) // 1000 + 1
    angles, named = poses[::stride, 7:], named[::stride]
    if len(angles) < _FEWEST:
        raise InputError(f"teaching needs {_FEWEST} frames with a hand, and found {len(angles)}")
    tips = _tips(angles)
    near = _apart(tips[:, None], tips) < sensor.settings.gestures.reach
    agreeing = np.flatnonzero(near[near.sum(1).argmax()])
    if len(agreeing) < max(_FEWEST, 0.4 * len(angles)):
        raise InputError(
            f"only {len(agreeing)} of {len(angles)} frames show the same sign; hold it still, facing the sensor"
        )
    names, counts = np.unique(named[agreeing], return_counts=True)
    if (rival := names[counts.argmax()]) not in ("none", name):
        log.warning("This sign was being named %s; from now on, it is %s.", rival, name)
    with replacing(path_of(name)) as file:
        np.savez(file, format=FORMAT, angles=angles[agreeing[:: len(agreeing) // _MOST + 1]])
    return len(agreeing)


def _read(path: Path) -> Array:
    with naming(path):
        arrays = load_arrays(path)
        check_format(np.asarray(arrays.get("format", FORMAT)).tolist(), FORMAT, "a gesture")
        angles = arrays.get("angles", np.empty(0))
        if angles.shape[1:] != (20,) or angles.dtype.kind != "f" or not len(angles) or not np.isfinite(angles).all():
            raise InputError(f"the gesture is damaged; teach it again, or run `rbfhand gesture remove {path.stem}`")
    return _tips(angles)


class GestureRecogniser:
    """Names hands. A taught gesture, whichever way it is turned and by either hand, goes before a built-in one."""

    def __init__(self, files: list[Path]) -> None:
        self._taught = {path.stem: _read(path) for path in files}

    def __call__(self, hand: Array, joints: Array, sensor: Sensor) -> str:
        """For one state and its joints."""
        if self._taught:
            tips = _tips(hand[None, state.ANGLES : state.FOREARM])
            distance, name = min(
                (np.sort(_apart(tips, shown))[len(shown) // 4], name) for name, shown in self._taught.items()
            )
            if distance < sensor.settings.gestures.reach:
                return name
        return classifier.built_in(hand, joints, sensor)
