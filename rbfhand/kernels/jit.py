"""The numba settings that all kernels share."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from rbfhand.kernels.cache import KernelCache

CHECKED = bool(vars(numba.config)["BOUNDSCHECK"])  # whether NUMBA_BOUNDSCHECK=1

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


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the machine code on disk.

    Kernels do not allocate, and so can do without reference counting.
    """
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def fixed_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` whose arguments have the same types in every call, so that only the first looks at them.

    Looking takes 5 µs for nested tuples. With NUMBA_BOUNDSCHECK=1, as in the tests, every call is checked.
    """
    dispatcher: Any = kernel(function)
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is not None:
            return compiled(*arguments)
        result = dispatcher(*arguments)
        (overload,) = dispatcher.overloads.values()
        compiled = None if CHECKED else overload.entry_point
        return result

    return cast(Function, call)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and that becomes part of each.

    Were it called instead, the process that compiles would run another copy of it than those that load the
    cache, and the two round differently.
    """
    return cast(Function, numba.njit(**_INTERNAL)(function))
