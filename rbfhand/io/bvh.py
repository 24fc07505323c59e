"""Results as BVH motion: centimetres, y up, and the camera at the origin looking along −z."""

import tempfile
import warnings
from collections import Counter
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
    """A file has one skeleton: the side that is found more often, at its mean shape. Other frames repeat a pose."""
    counts, shapes, frames = Counter[bool](), np.zeros((2, 4)), 0
    with tempfile.TemporaryFile() as poses:
        for chunk in chunks:
            found, sides = np.isfinite(chunk["pose"][:, 0]), chunk["is_left"]
            frames += len(found)
            counts.update(sides[found].tolist())
            np.add.at(shapes, sides[found].astype(int), chunk["shape"][found])
            poses.write(np.c_[np.where(found, sides, -1), chunk["pose"]].astype(np.float32).tobytes())
        if not counts:
            raise InputError("no hand was found, so there is no skeleton to write as BVH")
        left, count = counts.most_common(1)[0]
        file.write("\n".join(_hierarchy(left, shapes[int(left)] / count)).encode())
        file.write(f"\nMOTION\nFrames: {frames}\nFrame Time: {1 / fps:.6f}\n".encode())
        poses.seek(0)
        last, waiting = None, 0
        while data := poses.read(_CHUNK * 28 * 4):
            rows = np.frombuffer(data, np.float32).reshape(-1, 28)
            channels = iter(_channels(rows[rows[:, 0] == left, 1:], left))
            for side in rows[:, 0]:
                last = next(channels) if side == left else last
                waiting += 1
                if last is not None:
                    file.write((" ".join(f"{value:.3f}" for value in last) + "\n").encode() * waiting)
                    waiting = 0


def _hierarchy(left: bool, shape: Array) -> Iterator[str]:
    rest = forward_kinematics(np.r_[[0] * 6, 1, [0] * 20], left, shape.astype(np.float32)) / 10
    yield from (
        "HIERARCHY",
        "ROOT wrist",
        "{",
        "  OFFSET 0 0 0",
        f"  CHANNELS 6 Xposition Yposition Zposition {_TURNS}",
    )
    for chain in CHAINS:
        for depth in range(1, 5):
            indent, (x, y, z) = "  " * depth, rest[chain[depth]] - rest[chain[depth - 1]]
            yield indent + (f"JOINT {JOINT_NAMES[chain[depth]]}" if depth < 4 else "End Site")
            yield from (indent + "{", f"{indent}  OFFSET {x:.4f} {y:.4f} {z:.4f}")
            yield from [f"{indent}  CHANNELS 3 {_TURNS}"] * (depth < 4)
        yield from ("  " * depth + "}" for depth in range(4, 0, -1))
    yield "}"


def _channels(poses: Array, left: bool) -> Array:
    if not len(poses):
        return np.empty((0, 51))
    turns, mirror = [Rotation.from_matrix(_TO_BVH) * Rotation.from_quat(poses[:, 3:7])], state.MIRROR if left else 1
    for digit, (side, _, inward) in enumerate(REST_AXES[:5]):
        spread, *flexions = poses[:, 7 + 4 * digit : 11 + 4 * digit].T[..., None] * (-1 if left else 1)
        bends = [Rotation.from_rotvec(flexion * side * mirror) for flexion in flexions]
        turns += [Rotation.from_rotvec(-spread * inward * mirror) * bends[0], *bends[1:]]
    with warnings.catch_warnings(action="ignore"):  # at a gimbal lock, any of the equal answers will do
        return np.concatenate([poses[:, :3] @ _TO_BVH / 10, *(turn.as_euler("ZXY", True) for turn in turns)], axis=1)
