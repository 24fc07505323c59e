"""Muon for the weight matrices and AdamW for the rest."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_WARM_UP = 100  # steps
Schedule = dict[float, float]  # at some shares of the steps, the share of the full rate
USUAL: Schedule = {0.3: 1, 1: 0}


def _matrix(weights: Tensor) -> Tensor:
    """A view, if the weights are stored with their channels last."""
    return weights.movedim(1, -1).flatten(1)


class Optimiser:
    def __init__(self, model: nn.Module, rate: float, decay: float, schedule: Schedule) -> None:
        self._model, self._rate, self._schedule = model, rate, schedule
        parameters = [p for p in model.parameters() if p.requires_grad]
        self._matrices = {p: _matrix(p.detach()) for p in parameters if p.ndim > 1 and min(_matrix(p).shape) >= 16}
        self._parts = (
            torch.optim.Muon(list(self._matrices.values()), rate, decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([p for p in parameters if p not in self._matrices], rate, (0.9, 0.98), weight_decay=0),
        )

    def step(self, loss: Tensor, step: int, steps: int) -> None:
        self._model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._model.parameters(), 2.0)
        for parameter, matrix in self._matrices.items():
            matrix.grad = None if parameter.grad is None else _matrix(parameter.grad)
        share = float(np.interp(step / steps, list(self._schedule), list(self._schedule.values())))
        for part in self._parts:
            part.param_groups[0]["lr"] = self._rate * min((step + 1) / _WARM_UP, share)
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
