"""Running a build's tasks in parallel, under a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS has to be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS sums in another order with more threads, which would make banks depend on the machine's cores."""
    return _controller().limit(limits=1)


def run(task: Callable[..., Result], arguments: Sequence[tuple[Any, ...]], jobs: int, label: str) -> Iterator[Result]:
    """Yield `task(*a)` for each of `arguments`, in the order in which they finish."""
    from joblib import Parallel, delayed
    from tqdm import tqdm

    with one_blas_thread():
        parallel = Parallel(jobs, prefer="threads", return_as="generator_unordered")
        yield from tqdm(
            parallel(delayed(task)(*a) for a in arguments), label, len(arguments), disable=None, leave=False
        )
