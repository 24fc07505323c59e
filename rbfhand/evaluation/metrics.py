"""How far estimated joints are from true ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.hand.anatomy import JOINT_NAMES

MISS = 100.0  # the error of each joint of a hand that was not found [mm]
LOST = 40.0  # the mean error above which a frame counts as lost [mm]
THRESHOLDS = np.arange(0, 81)  # of the success curves [mm]


def joint_errors(joints: Array, truth: Array) -> Array:
    """Distances (N, 21) [mm]; MISS where `joints` (N, 21, 3) is NaN."""
    return np.nan_to_num(np.linalg.norm(joints.astype(float) - truth, axis=-1), nan=MISS)


def report(joints: Array, truth: Array, names: Sequence[str] = JOINT_NAMES, root: int = 0) -> dict[str, Any]:
    """Every metric, over the frames whose `truth` (N, joints, 3) is finite. `root` stands for the wrist."""
    labelled = np.isfinite(truth).all((1, 2))
    if not labelled.any():
        raise InputError("the set has no labelled frames")
    joints, truth = joints[labelled], truth[labelled]
    errors = joint_errors(joints, truth)
    means = errors.mean(1)

    def within(values: Array) -> list[float]:
        return (np.searchsorted(np.sort(values, axis=None), THRESHOLDS, "right") / values.size).tolist()

    pck = within(errors)
    return {
        "frames": len(joints),
        "found": float(np.isfinite(joints).all((1, 2)).mean()),
        "mpjpe": float(means.mean()),
        "median": float(np.median(means)),
        "wrist_relative": float(joint_errors(joints - joints[:, [root]], truth - truth[:, [root]]).mean()),
        "lost": float((means > LOST).mean()),
        **{f"pck{limit}": pck[limit] for limit in (10, 20, 30, 40)},
        "per_joint": dict(zip(names, errors.mean(0).tolist(), strict=True)),
        "curves": {
            "thresholds": THRESHOLDS.tolist(),
            "joints": pck,
            "frame_mean": within(means),
            "frame_worst": within(errors.max(1)),
        },
    }
