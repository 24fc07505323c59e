"""Solving positive definite systems with SciPy's LAPACK. Its own wrappers would hold the interpreter's lock."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from rbfhand.arrays import Array

_POSV = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)


def solve_positive(system: Array, right: Array) -> Array:
    """The transpose (outputs, n) of x in `system @ x = right`. `system` (n, n) is symmetric, and is destroyed."""
    system = np.ascontiguousarray(system)
    solution = np.array(right.T, system.dtype, order="C")
    name = {"f": "sposv", "d": "dposv"}[system.dtype.char]
    outputs, n, status = (ctypes.c_int(value) for value in (*solution.shape, 0))
    size = ctypes.byref(n)
    solve = _POSV(get_cython_function_address("scipy.linalg.cython_lapack", name))
    solve(b"L", size, ctypes.byref(outputs), system.ctypes.data, size, solution.ctypes.data, size, ctypes.byref(status))
    if status.value:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite; raise the ridge")
    return solution
