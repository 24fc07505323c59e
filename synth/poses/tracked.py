"""An articulation pool from the user's own tracked joints."""

import logging
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.io.arrays import load_arrays
from rbfhand.synth.poses.inverse import fit_angles

MOST_FRAMES = 1_000_000
_WORST_FIT = 9.0  # root mean square over the joints of a 180 mm hand [mm]
_FEWEST_FITS = 0.2  # a share; below it, the frames that fit do so by chance
_BATCH = 4096


def articulations_from(path: Path) -> Array:
    """Joint angles (N, 20) [rad] of the frames in an .npy or .npz file that show a hand, in the file's order.

    Joints are (N, 21, 3) or (N, 63) in MediaPipe's order, in any unit and place. An .npz has them as `joints`
    and may have `is_left`; without it, each frame gets the side that fits better.
    """
    joints, left = _read(path)
    rows = np.flatnonzero(np.isfinite(joints).all((1, 2)))
    if not len(rows):
        raise InputError(f"{path} has no frame whose joints are all finite")
    batches = np.array_split(rows, -(-len(rows) // _BATCH))
    angles = np.concatenate([_fit(joints[batch], None if left is None else left[batch]) for batch in batches])
    if len(angles) < _FEWEST_FITS * len(rows):
        raise InputError(
            f"a hand fits only {len(angles)} of the {len(rows)} frames in {path}: check the joint order (wrist, then "
            "thumb to little finger, each from base to tip) and that x, y and z have one unit"
            + ("" if left is None else ", and that is_left is not the wrong way round")
        )
    if len(angles) < len(rows):
        logging.getLogger("rbfhand").warning(
            "dropped %d of the %d frames in %s, which no hand fits", len(rows) - len(angles), len(rows), path
        )
    return angles


def _read(path: Path) -> tuple[Array, Array | None]:
    arrays = load_arrays(path)
    name = "" if "" in arrays else "joints"
    if name not in arrays:
        raise InputError(f"{path} has no array named joints, only: {', '.join(arrays) or 'none'}")
    joints = arrays[name]
    frames = joints.shape[:-2] if joints.shape[-2:] == (21, 3) else joints.shape[:-1]
    if joints.shape[len(frames) :] not in ((21, 3), (63,)) or joints.dtype.kind not in "fiu":
        raise InputError(f"{path} needs joints as numbers (N, 21, 3) or (N, 63), not {joints.dtype} {joints.shape}")
    if joints.size > 63 * MOST_FRAMES:
        raise InputError(f"{path} has {joints.size // 63:,} frames, and the limit is {MOST_FRAMES:,}")
    if "is_left" not in arrays:
        return joints.reshape(-1, 21, 3), None
    left = arrays["is_left"]
    if left.shape not in (frames, ()) or left.dtype.kind not in "bfiu":
        raise InputError(f"{path} needs is_left as booleans {frames}, not {left.dtype} {left.shape}")
    return joints.reshape(-1, 21, 3), np.broadcast_to(left > 0, frames).ravel()


def _fit(joints: Array, left: Array | None) -> Array:
    """The angles of those frames that fit."""
    offsets = joints.astype(np.float64) - joints[:, :1]
    offsets = (offsets / np.maximum(np.abs(offsets).max((1, 2), keepdims=True), 1e-300)).astype(np.float32)
    (as_right, right_errors), (as_left, left_errors) = fit_angles(offsets, False), fit_angles(offsets, True)
    if left is None:
        left = left_errors < right_errors
    return np.where(left[:, None], as_left, as_right)[np.where(left, left_errors, right_errors) < _WORST_FIT]
