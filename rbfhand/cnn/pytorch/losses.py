"""What the models minimise."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from rbfhand.arrays import Array
from rbfhand.cnn.pytorch.tapor import PARENTS
from rbfhand.cnn.training_set import TrainingSet

UNIT = 30.0  # an error that counts as a loss of 1 [mm]


class Batch(NamedTuple):
    """A `TrainingSet` on a device. Absent hands have joints at zero."""

    images: Tensor
    wide: Tensor
    joints: Tensor
    present: Tensor

    @classmethod
    def of(cls, examples: TrainingSet, device: torch.device) -> Batch:
        columns = examples.images, examples.lenses == 110, examples.joints, examples.present
        return cls(*(tensor(column, device) for column in columns))


def tensor(array: Array, device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device, torch.float32).nan_to_num()


def length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-3).sqrt()


def pose_loss(joints: Tensor, truth: Tensor) -> Tensor:
    """The joint and bone-length losses (N,) of the paper's equation 4, as distances and not their squares.

    Squares would make a hand that may be left or right the mean of the two. The joints' errors count once more
    about the hand's middle, or the error in range would drown those of the fingers.
    """
    errors = joints - truth
    bones = [length(points[:, 1:] - points[:, PARENTS]) for points in (joints, truth)]
    centred = length(errors - errors.mean(1, keepdim=True))
    return (length(errors).mean(1) + centred.mean(1) + (bones[0] - bones[1]).abs().mean(1)) / UNIT


def whole_frame_loss(joints: Tensor, presence: Tensor, batch: Batch) -> Tensor:
    missed = functional.binary_cross_entropy_with_logits(presence, batch.present)
    return (pose_loss(joints, batch.joints) * batch.present).mean() + missed
