"""The joints that a set labels, as weighted means of ours; and the field's result files."""

from collections.abc import Mapping
from typing import BinaryIO, NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.hand.anatomy import JOINT_NAMES


class Subset(NamedTuple):
    names: tuple[str, ...]
    weights: Array  # (joints, 21)
    root: int = 0  # the joint that stands for the wrist
    listed: Array | slice = slice(None)  # the order of the set's own files

    @classmethod
    def of(cls, joints: Mapping[str, Mapping[int, float]], root: str) -> Subset:
        weights = [[shares.get(ours, 0) for ours in range(21)] for shares in joints.values()]
        return cls(tuple(joints), np.array(weights), list(joints).index(root))

    def write_uvd(self, file: BinaryIO, joints: Array, camera: Camera | None) -> None:
        """One frame's line: each joint's column, row and depth. Scripts take no gaps, so no hand is zeros."""
        uvd = (
            np.c_[camera.project(joints), joints[:, 2]]
            if camera and np.isfinite(joints).all()
            else np.zeros_like(joints)
        )
        np.savetxt(file, uvd[self.listed].reshape(1, -1), "%.3f")


OURS = Subset(JOINT_NAMES, np.eye(21))
