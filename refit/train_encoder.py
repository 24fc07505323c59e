"""Train the depth localiser and encoder on simulated rooms, with PyTorch: `python -m rbfhand.refit.train_encoder`."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor, nn
from torch.nn import functional

from rbfhand.arrays import Array
from rbfhand.cnn.pytorch.convolution import Trainable
from rbfhand.cnn.pytorch.optimiser import Optimiser
from rbfhand.depth import answers, encoder
from rbfhand.depth.fovea import LEVELS
from rbfhand.errors import log_progress
from rbfhand.synth.depth.encoder_samples import encoder_samples

log = logging.getLogger("rbfhand")
BATCHES, _STEPS_EACH, _STEP = 650, 14, 160  # of new scenes; steps after each; samples in a step
_KEPT = 2500  # batches that steps draw from
_ROUNDS = 16
_RATE, _DECAY = 3e-3, 0.05
# What an error in each of the numbers from `answers.OFFSET` on costs: about how far it moves the skin.
_IMPORTANCE = 4, 4, 4, *[1.2, 1.2, 0.8, 0.3] * 5, 0.4, 0.4, 0.2, 5, 1, 1, 2


class _Pool:
    """The latest samples, as tensors."""

    def __init__(self, first: Sequence[Array], batches: int, device: str) -> None:
        self._room, self._added = batches * len(first[0]), 0
        parts = map(torch.from_numpy, first)
        self._parts = [part.new_empty((self._room, *part.shape[1:]), device=device) for part in parts]

    def add(self, samples: Sequence[Array]) -> None:
        rows = torch.arange(self._added, self._added + len(samples[0]), device=self._parts[0].device) % self._room
        for part, new in zip(self._parts, samples, strict=True):
            part[rows] = torch.from_numpy(new).to(part.device)
        self._added += len(rows)

    def draw(self, count: int) -> list[Tensor]:
        rows = torch.randint(min(self._added, self._room), (count,), device=self._parts[0].device)
        return [part[rows] for part in self._parts]


class _Model(nn.Module):
    """Both networks, and linear readers of the features. Those are dropped: each bank learns its own initialiser."""

    levels: Tensor
    importance: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.localiser, self.encoder = Trainable(encoder.LOCALISER), Trainable(encoder.ENCODER)
        self._parts = answers.OUTPUTS, answers.OFFSET // answers.CLASS, 2 * 9, 63
        self.readers = nn.Linear(encoder.FEATURES, sum(self._parts))
        self.register_buffer("levels", torch.from_numpy(LEVELS))
        self.register_buffer("importance", torch.tensor(_IMPORTANCE))

    def _seen(self, network: Trainable, codes: Tensor) -> list[Tensor]:
        return list(network(self.levels[codes.int()].movedim(-1, 1)))

    def coarse_losses(self, codes: Tensor, truth: Tensor, weights: Tensor) -> dict[str, Tensor]:
        answer = self._seen(self.localiser, codes)[0].flatten(1)
        errors = (answer[:, : truth.shape[1]] - truth).split_with_sizes((1, 3, 2, 1), 1)
        offset, up, scale = ((error.norm(dim=1) * weights).sum() / weights.sum() for error in errors[1:])
        found = functional.binary_cross_entropy_with_logits(answer[:, encoder.ODDS], truth[:, encoder.ODDS])
        return {"found": 3 * found, "offset": 3 * offset, "up": up, "scale": 3 * scale}

    def fine_losses(
        self, codes: Tensor, is_hand: Tensor, truth: Tensor, joints: Tensor, bits: Tensor
    ) -> dict[str, Tensor]:
        answer, features, *parts = self._seen(self.encoder, codes)
        answer, features, truth = answer.flatten(1), features.flatten(1), truth.float()
        features = functional.batch_norm(features, None, None, training=True)
        # Noise spreads what matters over all features, so that their distances mean something.
        said, chances, axes, points = self.readers(features + 0.1 * torch.randn_like(features)).split(self._parts, 1)
        classes = truth[:, : answers.OFFSET].unflatten(1, (2, -1, answers.CLASS))
        sides, errors = classes.sum(2), said - truth
        joint_error = (points - joints).unflatten(1, (21, 3)).norm(dim=2).mean(1)
        of_hands = {
            "classes": 0.25 * errors[:, : answers.OFFSET].square().sum(1),
            "rest": 0.25 * (errors[:, answers.OFFSET :].abs() * self.importance).sum(1),
            "chances": 0.5 * functional.cross_entropy(chances, classes[..., 0].flatten(1), reduction="none"),
            "axes": ((axes.unflatten(1, (2, 9)) - sides[..., 1:]).norm(dim=2) * sides[..., 0]).sum(1),
            "joints": 6 * joint_error,
            "error": 0.3
            * (answer[:, encoder.LOG_ERROR] - (joint_error.detach() * encoder.OFFSET_UNIT / 20).log()).abs(),
        }
        mask = torch.stack([functional.pixel_shuffle(part, encoder.FINE.side // part.shape[-1]) for part in parts]).sum(
            0
        )
        shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=bits.device)
        own, within = (bits[..., None] >> shifts & 1).view(len(bits), 2, -1).float().unbind(1)
        masked = functional.binary_cross_entropy_with_logits(mask.flatten(1), own, within, reduction="sum")
        return {name: (loss * is_hand).sum() / is_hand.sum() for name, loss in of_hands.items()} | {
            "present": 4 * functional.binary_cross_entropy_with_logits(answer[:, encoder.ODDS], is_hand.float()),
            "mask": 5 * masked / within.sum(),
        }


def _simulated(model: _Model, batches: int) -> Iterator[tuple[Sequence[Array], Sequence[Array]]]:
    """In rounds, each with the localiser as it then is, so that the encoder learns from its mistakes."""
    for numbers in np.array_split(np.arange(batches), min(_ROUNDS, batches)):
        weights = model.localiser.arrays()
        tasks = (delayed(encoder_samples)(number, weights) for number in numbers.tolist())
        yield from Parallel(-2, return_as="generator", batch_size=1)(tasks)


def trained(batches: int, step_size: int = _STEP) -> dict[str, Array]:
    """The contents of the networks' file."""
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark, device = True, "cuda" if torch.cuda.is_available() else "cpu"
    model = _Model().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser, pools, steps = Optimiser(model, _RATE, _DECAY, {0.25: 1, 1: 0}), list[_Pool](), batches * _STEPS_EACH
    for batch, samples in enumerate(_simulated(model, batches)):
        pools = pools or [_Pool(part, min(batches + 1, _KEPT), device) for part in samples]
        for pool, part in zip(pools, samples, strict=True):
            pool.add(part)
        for step in range(batch * _STEPS_EACH, (batch + 1) * _STEPS_EACH):
            losses = model.coarse_losses(*pools[0].draw(step_size)) | model.fine_losses(*pools[1].draw(step_size))
            optimiser.step(torch.stack(list(losses.values())).sum(), step, steps)
        if batch % 25 == 0 or batch == batches - 1:
            log.info("Batch %d: %s", batch, ", ".join(f"{name} {loss.item():.3f}" for name, loss in losses.items()))
    return model.localiser.arrays() | model.encoder.arrays()


@click.command(help=__doc__)
@click.option("--batches", default=BATCHES, show_default=True, help="Of simulated scenes.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default=encoder.WEIGHTS)
def main(batches: int, output: Path) -> None:
    log_progress()
    np.savez_compressed(output, allow_pickle=False, **trained(batches))


if __name__ == "__main__":
    main()
