"""The recordings of TAPOR (Zhang, Li and Wu, 2025): a pickled dict of lists with an entry for each frame."""

from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.io.clips import Clip, Given
from rbfhand.io.datasets.pickles import load_pickle, to_array
from rbfhand.io.files import naming
from rbfhand.io.frames import as_stack

SUFFIX = ".pkl"
_FRAMES, _JOINTS = "thermal_array_temperature_maps", "label_3d_joints"
_WARM_UP = 20  # frames that the authors skip
_HANDS = {"L": "left", "R": "right"}


def read_recording(path: Path, given: Given) -> tuple[Clip, Array]:
    """The frames, and their joints (N, 21, 3) [mm], NaN where there is no label."""
    with naming(path):
        content = load_pickle(path)
        maps, labels = (content.get(key) if isinstance(content, dict) else None for key in (_FRAMES, _JOINTS))
        if not (isinstance(maps, list) and isinstance(labels, list) and len(maps) == len(labels)):
            raise InputError(f"a TAPOR recording has the lists {_FRAMES} and {_JOINTS}, equally long")
        frames = np.empty((len(maps[_WARM_UP:]), 24, 32), np.float32)
        joints = np.full((len(frames), 21, 3), np.nan, np.float32)
        for index in range(len(frames)):
            frame, label = to_array(maps[_WARM_UP + index]), to_array(labels[_WARM_UP + index])
            if frame.shape not in ((24, 32), (768,)) or label.shape not in ((21, 3), (0,)):
                raise InputError(f"entry {_WARM_UP + index} is not 24×32 temperatures with 21×3 joints or none")
            frames[index] = frame.reshape(24, 32)
            if label.size:
                joints[index] = label * 1000
        hand = _HANDS.get("".join(path.stem.split("_")[2:3]))
        return given.clip(as_stack(frames, "thermal"), hand=hand, lens=55), joints
