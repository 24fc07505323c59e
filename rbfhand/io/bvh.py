"""Results as BVH motion: centimetres, y up, and the camera at the origin looking along −z."""

import tempfile
import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.hand import state
from rbfhand.hand.anatomy import CHAINS, JOINT_NAMES, REST_AXES
from rbfhand.hand.pose import forward_kinematics
from rbfhand.io.writers import Chunks

_TO_BVH = np.diag([1.0, -1, -1])
_TURNS = "Zrotation Xrotation Yrotation"
_CHUNK = 1024  # frames


def write_bvh(chunks: Chunks, file: BinaryIO, fps: float) -> None:
    """The side that is found more often has a skeleton, at its mean shape; so has the other, if a frame shows both.

    A frame without that side's hand repeats a pose.
    """
    counts, shapes, held, frames, both = np.zeros(2, int), np.zeros((2, 4)), np.zeros((2, 27), np.float32), 0, False
    with tempfile.TemporaryFile() as spool:
        for chunk in chunks:
            which = (chunk["all_id"] >= 0)[:, None] & (chunk["all_is_left"][:, None] == [[False], [True]])
            found, first = which.any(2), (np.arange(len(which))[:, None], which.argmax(2))
            poses = np.where(found[..., None], chunk["all_pose"][first], np.nan).astype(np.float32)
            for side in np.flatnonzero((counts == 0) & found.any(0)):
                held[side] = poses[found[:, side].argmax(), side]
            shapes += np.where(found[..., None], chunk["all_shape"][first], 0).sum(0)
            counts, frames, both = counts + found.sum(0), frames + len(found), both or found.all(1).any()
            spool.write(poses.tobytes())
        if not counts.any():
            raise InputError("no hand was found, so there is no skeleton to write as BVH")
        sides = np.argsort(-counts, kind="stable")[: 1 + both].tolist()
        for side, prefix in zip(sides, ("", ("right_", "left_")[sides[-1]]), strict=False):
            lines = _skeleton(bool(side), shapes[side] / counts[side], prefix)
            file.write("\n".join([*["HIERARCHY"] * (not prefix), *lines, ""]).encode())
        file.write(f"MOTION\nFrames: {frames}\nFrame Time: {1 / fps:.6f}\n".encode())
        spool.seek(0)
        while data := spool.read(_CHUNK * held.nbytes):
            poses = np.concatenate([held[None], np.frombuffer(data, np.float32).reshape(-1, 2, 27)])
            latest = np.maximum.accumulate(np.isfinite(poses[..., 0]) * np.arange(len(poses))[:, None])
            poses = poses[latest[1:], [0, 1]]
            np.savetxt(file, np.hstack([_channels(poses[:, side], bool(side)) for side in sides]), "%.3f")
            held = poses[-1]


def _skeleton(left: bool, shape: Array, prefix: str) -> Iterator[str]:
    rest = forward_kinematics(np.r_[[0] * 6, 1, [0] * 20], left, shape.astype(np.float32)) / 10
    yield from (f"ROOT {prefix}wrist", "{", "  OFFSET 0 0 0", f"  CHANNELS 6 Xposition Yposition Zposition {_TURNS}")
    for chain in CHAINS:
        for depth in range(1, 5):
            indent, (x, y, z) = "  " * depth, rest[chain[depth]] - rest[chain[depth - 1]]
            yield indent + (f"JOINT {prefix}{JOINT_NAMES[chain[depth]]}" if depth < 4 else "End Site")
            yield from (indent + "{", f"{indent}  OFFSET {x:.4f} {y:.4f} {z:.4f}")
            yield from [f"{indent}  CHANNELS 3 {_TURNS}"] * (depth < 4)
        yield from ("  " * depth + "}" for depth in range(4, 0, -1))
    yield "}"


def _channels(poses: Array, left: bool) -> Array:
    turns, mirror = [Rotation.from_matrix(_TO_BVH) * Rotation.from_quat(poses[:, 3:7])], state.MIRROR if left else 1
    for digit, (side, _, inward) in enumerate(REST_AXES[:5]):
        spread, *flexions = poses[:, 7 + 4 * digit : 11 + 4 * digit].T[..., None] * (-1 if left else 1)
        bends = [Rotation.from_rotvec(flexion * side * mirror) for flexion in flexions]
        turns += [Rotation.from_rotvec(-spread * inward * mirror) * bends[0], *bends[1:]]
    with warnings.catch_warnings(action="ignore"):  # at a gimbal lock, any of the equal answers will do
        return np.concatenate([poses[:, :3] @ _TO_BVH / 10, *(turn.as_euler("ZXY", True) for turn in turns)], axis=1)
