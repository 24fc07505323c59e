"""Training Tapor."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from rbfhand.cnn.pytorch.losses import Batch, length, tensor, whole_frame_loss
from rbfhand.cnn.pytorch.tapor import CHANNELS, GRID, JOINTS, Output, Tapor
from rbfhand.cnn.pytorch.training import Run
from rbfhand.cnn.training_set import Sampler, TrainingSet
from rbfhand.thermal.mlx90640 import ROWS

_BATCH = 32
_COARSE = 15 / 16  # the share of the steps without the finest blocks, which take two thirds of a step's time
_SCHEDULE = {0.375: 1, _COARSE: 5 / 14, 1: 0}  # they join while the rate is still high enough to teach them
_CELLS = (np.indices(GRID)[::-1].reshape(2, -1).T + 0.5) * ROWS / GRID[0] - 0.5  # their image positions


class Guide(nn.Module):
    """A loss for training alone. Each cell on the hand says where the joints are, and each joint attends to its own
    place. That tells the encoder far more about a frame than 63 numbers at the end do."""

    def __init__(self) -> None:
        super().__init__()
        self.votes = nn.Linear(CHANNELS, 3 * JOINTS + 1)

    def forward(self, output: Output, examples: TrainingSet, batch: Batch) -> Tensor:
        device, present = batch.images.device, batch.present[:, None]
        offsets = tensor(examples.project(examples.joints), device)[:, None] - tensor(_CELLS, device)[:, None]
        apart = offsets.square().sum(-1)  # (N, cells, joints) [pixels²]
        on_hand = (-apart.amin(2) / 8).exp() * present
        votes = self.votes(output.space).float()
        found = functional.binary_cross_entropy_with_logits(votes[..., -1], on_hand)
        cells = on_hand.topk(48).indices
        rows = torch.arange(len(cells), device=device)[:, None]
        ranges = (length(batch.joints).clamp(min=30) / (350 - 180 * batch.wide[:, None])).log()
        ranges = 8 * ranges - 5 * ranges.mean(1, keepdim=True)
        truth = torch.cat([offsets[rows, cells] / 4, ranges[:, None, :, None].expand(-1, 48, -1, -1)], -1)
        wrong = length(votes[rows, cells, :-1].unflatten(2, (JOINTS, 3)) - truth).mean(2)
        weights = on_hand[rows, cells] / (on_hand[rows, cells].sum(1, keepdim=True) + 1)
        strayed = -((-apart / 8).softmax(1).transpose(1, 2) * (output.attention.float() + 1e-5).log()).sum(2) * present
        return 2 * (wrong * weights).sum(1).mean() + 2 * found + 0.05 * strayed.mean()


def train_tapor(source: Sampler, test: TrainingSet, samples: int, run: Run) -> Tapor:
    model, guide = Tapor(), Guide()
    held = Batch.of(test.part(test.present), run.device)
    fine = False

    def loss(step: int, rng: Generator) -> Tensor:
        nonlocal fine
        fine = step >= int(_COARSE * (samples // _BATCH))
        examples = source(_BATCH, rng)
        batch = Batch.of(examples, run.device)
        output = model(batch.images, batch.wide, fine=fine)
        with torch.autocast(run.device.type, enabled=False):
            joint_loss = whole_frame_loss(output.joints, output.presence, batch)
        return joint_loss + guide(output, examples, batch)

    def error() -> float:
        parts = zip(held.images.split(16), held.wide.split(16), strict=True)
        return float(length(torch.cat([model(*part, fine=fine).joints for part in parts]) - held.joints).mean())

    run.train(
        "tapor",
        nn.ModuleList([model, guide]),
        loss,
        error,
        samples=samples,
        batch=_BATCH,
        rate=3e-3,
        decay=0.03,
        schedule=_SCHEDULE,
    )
    return model
