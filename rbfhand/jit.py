"""The numba settings that all kernels share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Python's literals are float64 and would halve the vector width, so kernels wrap theirs in `f32`.
f32: Any = np.float32
ZERO, HALF, ONE = f32(0), f32(0.5), f32(1)

# Every fast-math flag but the two that assume NaN and infinity away: frames contain both.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_INTERNAL: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}


class _Cache(FunctionCache):
    """numba's own imports its whole compiler, and SciPy, before it loads machine code: a third of a short command."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the machine code on disk.

    Kernels do not allocate, and so can do without reference counting.
    """
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that becomes part of each.

    Were it called instead, the process that compiles would run another copy of it than those that load the
    cache, and the two round differently.
    """
    return cast(Function, numba.njit(**_INTERNAL)(function))
