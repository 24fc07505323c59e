"""Muon for the weight matrices and AdamW for the rest."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_WARM_UP = 100  # steps
_MOMENTUM, _POLYNOMIAL = 0.95, (3.4445, -4.775, 2.0315)
Schedule = dict[float, float]  # at some shares of the steps, the share of the full rate
USUAL: Schedule = {0.3: 1, 1: 0}


def _matrix(weights: Tensor) -> Tensor:
    """A view, if the weights are stored with their channels last."""
    return weights.movedim(1, -1).flatten(1)


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are brought to about 1 (Jordan and others, 2024), in steps as large as AdamW's.

    PyTorch's own works in bfloat16, which takes seconds a step on a processor that has no instructions for it.
    """

    def __init__(self, matrices: list[Tensor], rate: float, decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in (matrix for matrix in group["params"] if matrix.grad is not None):
            momentum = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            ahead = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            length = 0.2 * max(matrix.shape) ** 0.5 * group["lr"]
            matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(_evened(ahead), alpha=length)


def _evened(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _evened(matrix.T).T
    matrix, (linear, cubic, quintic) = matrix / matrix.norm().clamp(1e-7), _POLYNOMIAL
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class Optimiser:
    def __init__(self, model: nn.Module, rate: float, decay: float, schedule: Schedule) -> None:
        self._model, self._rate, self._schedule = model, rate, schedule
        parameters = [p for p in model.parameters() if p.requires_grad]
        self._matrices = {p: _matrix(p.detach()) for p in parameters if p.ndim > 1 and min(_matrix(p).shape) >= 16}
        self._parts = (
            Muon(list(self._matrices.values()), rate, decay),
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
