"""Training NanoTapor in the shape that its authors released, by distillation from Tapor (their section 3.3)."""

from functools import lru_cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from rbfhand.cnn.nano import crops, inputs
from rbfhand.cnn.nano.architectures import SHAPES
from rbfhand.cnn.pytorch.losses import Batch, length, whole_frame_loss
from rbfhand.cnn.pytorch.nano import SmallNetwork
from rbfhand.cnn.pytorch.tapor import FEATURES, JOINTS, Tapor
from rbfhand.cnn.pytorch.training import Run, mixed_precision
from rbfhand.cnn.training_set import Sampler, TrainingSet, joined

DELTA = 0.1
_BATCH, _NARROW = 256, 16
_TAUGHT = 26_557  # frames, as many as the paper trains on; the teacher takes a hundred times as long as the student
_SHARE = 4  # a step takes one in so many of its frames from those


def _teach(teacher: Tapor, examples: TrainingSet, device: torch.device) -> Tensor:
    """The teacher's pose features (N, 21, FEATURES), each of variance 1."""
    batch, teacher = Batch.of(examples, device), teacher.to(device)
    with torch.no_grad(), mixed_precision(device):
        poses = torch.cat(
            [teacher(*part).pose for part in zip(batch.images.split(8), batch.wide.split(8), strict=True)]
        )
    return (poses - poses.mean(0)) / poses.std(0).mean()


def train_released(
    source: Sampler, test: TrainingSet, samples: int, run: Run, teacher: Tapor | None, adaptor: str
) -> SmallNetwork:
    """The `adaptor` from the teacher's features to the student's is "learnable" or "pca"; "none" needs no teacher."""
    student, narrowing, device = SmallNetwork(SHAPES["released"]["whole"]), nn.Linear(FEATURES, _NARROW), run.device
    narrowing.requires_grad_(adaptor == "learnable")

    @lru_cache(1)
    def taught() -> tuple[TrainingSet, Tensor | None]:
        examples = source(min(_TAUGHT, max(samples // 16, _BATCH)), run.rng("taught frames", 0))
        poses = _teach(teacher, examples, device) if teacher else None
        if poses is not None and adaptor == "pca":
            with torch.autocast(device.type, enabled=False):
                variances, directions = torch.linalg.eigh(poses.flatten(0, 1).T.cov())
            narrowing.weight.copy_(directions[:, -_NARROW:].T / variances[-_NARROW:].mean().sqrt() / 2)
            narrowing.bias.fill_(0.5)  # the student's features come from a ReLU
        return examples, poses

    def predict(examples: TrainingSet) -> tuple[Tensor, Tensor, Tensor]:
        shown = torch.from_numpy(inputs.whole(examples.images, examples.lenses)).to(device)
        *_, features, outputs = (maps.flatten(1) for maps in student.activations(shown))
        origins = np.outer([crops.WHOLE_RANGE[lens] for lens in examples.lenses], (0, 0, 1)).astype(np.float32)
        joints = crops.WHOLE_JOINT * outputs[:, :63].view(-1, JOINTS, 3) + torch.from_numpy(origins).to(device)[:, None]
        return joints, crops.LOG_ODDS * outputs[:, 63], features

    def loss(step: int, rng: Generator) -> Tensor:
        known, poses = taught()
        which = rng.integers(len(known.images), size=_BATCH // _SHARE)
        examples = joined([known.part(which), source(_BATCH - len(which), rng)])
        joints, presence, features = predict(examples)
        total = whole_frame_loss(joints, presence, Batch.of(examples, device))
        if poses is None:
            return total
        return total + DELTA * functional.mse_loss(
            features[: len(which)].float(), narrowing(poses[which]).flatten(1).float()
        )

    def error() -> float:
        hands = test.part(test.present)
        return float(length(predict(hands)[0] - Batch.of(hands, device).joints).mean())

    run.train(
        "whole", nn.ModuleList([student, narrowing]), loss, error, samples=samples, batch=_BATCH, rate=4e-3, decay=0.05
    )
    return student
