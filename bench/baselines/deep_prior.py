"""A CNN in the style of DeepPrior++ (Oberweger and Lepetit, 2017): a residual network on a normalised crop, whose
last layer is a linear prior of 30 dimensions. It is far smaller than theirs, so that a CPU can train it.

`python -m rbfhand.bench.baselines.deep_prior` trains it on simulated hands, and writes its weights into the package.
Like the 2019 paper's method, it is given the crop, the side and a rough size by our search.
"""

from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from rbfhand.arrays import Array
from rbfhand.cnn.model_file import shipped
from rbfhand.cnn.pytorch.files import save_weights
from rbfhand.cnn.pytorch.losses import length, tensor
from rbfhand.cnn.pytorch.training import Run
from rbfhand.depth import cloud
from rbfhand.geometry import rotations
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.depth import noise
from rbfhand.synth.depth.initialiser_samples import DISTANCE, draw
from rbfhand.synth.depth.recipe import PATCH_CAMERA
from rbfhand.synth.poses import prior
from rbfhand.synth.render.capsules import CapsuleRenderer

KIND, UNIT = "deep_prior", 100.0  # [mm]
_CUBE, _PRIOR, _BATCH = 150.0, 30, 128  # half of the crop's depth [mm]


def _unit(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(_unit(width, width // 2, 1), _unit(width // 2, width // 2), nn.Conv2d(width // 2, width, 1))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + super().forward(maps)


class DeepPrior(nn.Sequential):
    """From crops (N, 1, PATCH, PATCH) to joints (N, 63) about the crop's middle [UNIT]."""

    def __init__(self) -> None:
        stages = [
            (_unit(before, after, 3, 2), *(_Residual(after) for _ in range(depth)))
            for before, after, depth in ((32, 64, 2), (64, 96, 2))
        ]
        stem = nn.PixelUnshuffle(4), _unit(16, 32), _Residual(32)
        cells = (-(-cloud.PATCH // 16)) ** 2
        head = _unit(96, 48, 1), nn.Flatten(), nn.Linear(48 * cells, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU()
        super().__init__(*stem, *stages[0], *stages[1], *head, nn.Linear(256, _PRIOR), nn.Linear(_PRIOR, 63))


def normalised(patches: Array, distance: float, scale: float = 1) -> Array:
    """Patches (N, PATCH, PATCH) [mm] as crops: 0 behind the cube and where there is nothing, 2 at its front."""
    nearness = 1 - (patches - distance) / (_CUBE * scale)
    return np.where(patches > 0, nearness.clip(0, 2), 0).astype(np.float32)[:, None]


def _samples(pool: Array, count: int, rng: Generator) -> tuple[Array, Array]:
    hands = prior.hands(rng.choice(pool, count) + rng.normal(0, 0.05, (count, 20)), rng, (162, 198))
    axes = rotations.rolls(rng.uniform(-np.pi, np.pi, count)) @ rotations.upright(prior.sights(count, rng))
    state.place(hands, axes, (0, 0, DISTANCE) + rng.normal(0, 6, (count, 3)))
    patches = draw(CapsuleRenderer(), hands, PATCH_CAMERA, (cloud.PATCH, cloud.PATCH), rng)
    noise.corrupt(patches, rng)
    return normalised(patches, DISTANCE), (joints_of(hands) - (0, 0, DISTANCE)) / UNIT


def train(samples: int, output: Path) -> None:
    run = Run({"model": KIND, "seed": 0, "samples": samples, "data": "simulated"}, progress=True)
    model, pool = DeepPrior(), prior.articulations(8192, run.rng("pool", 0))
    test = _samples(prior.articulations(256, run.rng("test", 0)), 256, run.rng("test", 1))
    poses = _samples(pool, 2048, run.rng("prior", 0))[1].reshape(-1, 63)
    _, spreads, directions = np.linalg.svd(poses - poses.mean(0), full_matrices=False)
    last = {"weight": directions[:_PRIOR].T * np.sqrt(spreads[:_PRIOR] / len(poses) ** 0.5), "bias": poses.mean(0)}
    model[-1].load_state_dict({name: torch.tensor(value) for name, value in last.items()})

    def error(crops: Array, joints: Array) -> Tensor:
        answers = model(tensor(crops, run.device)).float().view(-1, 21, 3)
        return length(UNIT * (answers - tensor(joints, run.device))).mean()

    def loss(step: int, rng: Generator) -> Tensor:
        return error(*_samples(pool, _BATCH, rng)) / 30

    run.train(KIND, model, loss, lambda: float(error(*test)), samples=samples, batch=_BATCH, rate=3e-3, decay=0.05)
    save_weights(model, KIND, output, run.record)


@click.command(help=__doc__)
@click.option("--samples", default=400_000)
@click.option("--output", type=click.Path(path_type=Path), default=shipped(KIND))
def main(samples: int, output: Path) -> None:
    train(samples, output)


if __name__ == "__main__":
    main()
