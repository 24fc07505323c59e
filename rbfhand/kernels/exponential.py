"""The exponential function for kernels, in a form that LLVM vectorises."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from rbfhand.kernels.jit import HALF, ONE, f32, helper


@helper
def decay(x: Any) -> Any:
    """exp(x) for float32 or lanes, x <= 0. libm's cannot be vectorised, so square a short series five times."""
    x = max(x, f32(-24)) * f32(1 / 32)
    y = x * (ONE + x * (HALF + x * (f32(1 / 6) + x * (f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720))))))
    for _ in range(5):
        y = y * (y + f32(2))  # y is the result less one, which keeps its precision near x = 0
    return y + ONE


def exp(x: Any) -> float:
    """`decay` for float32, and exact for float64."""
    return np.exp(x)


@overload(exp, jit_options={"forceinline": True})
def _compile_exp(x: Any) -> Callable[[float], float]:
    def single(x: Any) -> float:
        return decay(x)

    return single if x == types.float32 else exp
