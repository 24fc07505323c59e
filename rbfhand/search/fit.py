"""The model fit: damped Gauss-Newton steps on hypotheses. A sensor supplies the cost and its derivatives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.solver import descend
from rbfhand.hand.state import STATE
from rbfhand.kernels.jit import ZERO, f32, helper
from rbfhand.search.hypotheses import COLUMNS, COST
from rbfhand.search.settings import Descent

_DIVERGED = 1e9  # the cost of a hypothesis that has no finite one


def fitter(evaluate: Callable[[Array, int, Any], float]) -> Callable[[Array, int, Descent, Array, Array, Any], None]:
    """A helper for a sensor's kernel, that moves hypotheses in place and notes their costs.

    `evaluate(hypothesis, steps_left, problem)` is a helper that returns a cost, which is infinite for a step that is
    not to be kept. If steps are left, it also fills the `normal` equations. `trial` (COLUMNS,) is room to work in.
    """

    @helper
    def fit(hypotheses: Array, steps: int, descent: Descent, normal: Array, trial: Array, problem: Any) -> None:
        for n in range(len(hypotheses)):
            for i in range(COLUMNS):
                trial[i] = hypotheses[n, i]
            best, damping = f32(_DIVERGED), f32(descent.damping)
            for left in range(steps, -1, -1):
                cost, check = evaluate(trial, left, problem), ZERO
                for i in range(STATE):
                    check += trial[i]
                gain = best - cost
                if gain > 0 and np.isfinite(check):
                    best = cost
                    for i in range(STATE):
                        hypotheses[n, i] = trial[i]
                if not left or abs(gain) < f32(descent.settled) * cost:
                    break
                damping *= f32(descent.after_gain if gain > 0 else descent.after_loss)
                descend(normal, trial, damping)
            hypotheses[n, COST] = best

    return fit
