"""Muon for the weight matrices and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

_WARM_UP, _DECAY = 100, 0.7  # steps; and the last share of the steps, over which the rate falls to zero


def _matrix(weights: Tensor) -> Tensor:
    """A view, if the weights are stored with their channels last."""
    return weights.movedim(1, -1).flatten(1)


class Optimiser:
    def __init__(self, model: nn.Module, rate: float, decay: float) -> None:
        self._model, self._rate = model, rate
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
        for part in self._parts:
            part.param_groups[0]["lr"] = self._rate * min((step + 1) / _WARM_UP, 1, (1 - step / steps) / _DECAY)
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
