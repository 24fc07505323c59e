"""The training loop: scenes are simulated as it goes, and steps draw from the latest."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from joblib import Parallel, cpu_count, delayed
from torch import Tensor, nn

from rbfhand.arrays import Array
from rbfhand.cnn.pytorch.convolution import Trainable
from rbfhand.cnn.pytorch.optimiser import Optimiser

log = logging.getLogger("rbfhand")
_ROUNDS, _REPORTS = 16, 32
_DECAY = 0.05


class Budget(NamedTuple):
    batches: int  # of new scenes
    steps_each: int  # after each
    step_sizes: tuple[int, int]  # the localiser's samples in a step, and the encoder's
    rate: float
    kept: int  # batches that steps draw from


class Model(nn.Module, ABC):
    """Both networks, and linear readers of the features. Those are dropped: each bank learns its own RBF networks."""

    localiser: Trainable
    encoder: Trainable
    budget: Budget  # that made the shipped weights
    # Both networks' samples of one batch, given its number and the localiser's weights.
    simulate: Callable[[int, Mapping[str, Array]], tuple[Sequence[Array], Sequence[Array]]]

    @abstractmethod
    def losses(self, localiser_samples: Sequence[Tensor], encoder_samples: Sequence[Tensor]) -> dict[str, Tensor]: ...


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


def _simulated(model: Model, batches: int) -> Iterator[tuple[Sequence[Array], Sequence[Array]]]:
    """In rounds, each with the localiser as it then is, so that the encoder learns from its mistakes."""
    for numbers in np.array_split(np.arange(batches), min(_ROUNDS, batches)):
        weights = model.localiser.arrays()
        tasks = (delayed(type(model).simulate)(number, weights) for number in numbers.tolist())
        yield from Parallel(min(max(cpu_count() - 1, 2), len(numbers)), return_as="generator", batch_size=1)(tasks)


def trained(kind: type[Model], budget: Budget) -> dict[str, Array]:
    """The contents of the networks' file."""
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark, device = True, "cuda" if torch.cuda.is_available() else "cpu"
    model = kind().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser, pools = Optimiser(model, budget.rate, _DECAY, {0.25: 1, 1: 0}), list[_Pool]()
    for batch, samples in enumerate(_simulated(model, budget.batches)):
        pools = pools or [_Pool(part, min(budget.batches + 1, budget.kept), device) for part in samples]
        for pool, part in zip(pools, samples, strict=True):
            pool.add(part)
        for step in range(batch * budget.steps_each, (batch + 1) * budget.steps_each):
            losses = model.losses(*(pool.draw(size) for pool, size in zip(pools, budget.step_sizes, strict=True)))
            optimiser.step(torch.stack(list(losses.values())).sum(), step, budget.batches * budget.steps_each)
        if (budget.batches - 1 - batch) % (budget.batches // _REPORTS + 1) == 0:
            log.info("Batch %d: %s", batch, ", ".join(f"{name} {loss.item():.3f}" for name, loss in losses.items()))
    return model.localiser.arrays() | model.encoder.arrays()
