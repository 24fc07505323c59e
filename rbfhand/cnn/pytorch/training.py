"""The training loop that all the models share. A step depends on the seed and its number alone, so runs resume."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from rbfhand.cnn.pytorch.optimiser import USUAL, Optimiser, Schedule
from rbfhand.errors import InputError
from rbfhand.io.files import replacing
from rbfhand.kernels.processor import has_bfloat16

_POINTS = 40  # of a learning curve
_SAVE_EVERY = 30.0  # [s]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it."""
    native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else has_bfloat16()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


@dataclass
class Run:
    """One model's training, in one or more stages. `order` names everything that decides the result."""

    order: dict[str, Any]
    checkpoint: Path | None = None
    progress: bool = False
    device: torch.device = field(default_factory=best_device)
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        torch.manual_seed(self.order["seed"])
        if self.checkpoint and self.checkpoint.exists():
            try:
                saved = torch.load(self.checkpoint, self.device, weights_only=True)
                order, self.stages = saved["order"], saved["stages"]
            except OSError, RuntimeError, EOFError, KeyError, IndexError, TypeError, pickle.UnpicklingError:
                raise InputError(f"{self.checkpoint} is damaged; delete it to start again") from None
            if order != self.order:
                raise InputError(f"{self.checkpoint} is of a run with {order}; repeat that, or delete the file")

    def rng(self, stage: str, step: int) -> Generator:
        return np.random.default_rng([self.order["seed"], step, *stage.encode()])

    def train(
        self,
        name: str,
        model: nn.Module,
        loss: Callable[[int, Generator], Tensor],
        error: Callable[[], float],
        *,
        samples: int,
        batch: int,
        rate: float,
        decay: float,
        schedule: Schedule = USUAL,
    ) -> None:
        """Minimise `loss(step, rng)`, and note `error()` [mm] now and then."""
        model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimiser, steps = Optimiser(model, rate, decay, schedule), max(samples // batch, 1)
        stage = self.stages.setdefault(name, {"step": 0, "seconds": 0.0, "curve": []})
        if stage["step"]:
            model.load_state_dict(stage["model"])
            optimiser.load_state_dict(stage["optimiser"])
        saved_at, started = time.monotonic(), time.process_time() - stage["seconds"]
        with tqdm(desc=name, total=steps * batch, initial=stage["step"] * batch, disable=not self.progress) as bar:
            for step in range(stage["step"], steps):
                model.train()
                with mixed_precision(self.device):
                    value = loss(step, self.rng(name, step))
                optimiser.step(value, step, steps)
                stage.update(step=step + 1, seconds=time.process_time() - started)
                bar.update(batch)
                if (steps - 1 - step) % max(steps // _POINTS, 50) == 0:
                    model.eval()
                    with torch.no_grad():
                        stage["curve"].append([(step + 1) * batch, round(stage["seconds"]), round(error(), 2)])
                    bar.set_postfix_str(f"error {stage['curve'][-1][-1]} mm")
                if step + 1 == steps or time.monotonic() > saved_at + _SAVE_EVERY:
                    weights = {key: value.clone() for key, value in model.state_dict().items()}
                    stage.update(model=weights, optimiser=optimiser.state_dict())
                    saved_at = self._save()
        model.eval()

    def _save(self) -> float:
        if self.checkpoint:
            with replacing(self.checkpoint) as file:
                torch.save({"order": self.order, "stages": self.stages}, file)
        return time.monotonic()

    @property
    def record(self) -> dict[str, Any]:
        """The order, and each stage's learning curve: samples, processor seconds and error [mm]."""
        return self.order | {"curves": {name: stage["curve"] for name, stage in self.stages.items()}}
