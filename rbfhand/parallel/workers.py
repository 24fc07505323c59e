"""Running a build's tasks in parallel, under a progress bar."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS has to be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS sums in another order with more threads, which would make banks depend on the machine's cores."""
    return _controller().limit(limits=1)


def run[Result](
    tasks: Iterable[Callable[[], Result]], count: int, jobs: int, label: str, far: bool = False
) -> Iterator[Result]:
    """Yield the results of `count` tasks, in the order in which they finish. `far` ones may go to a cluster.

    A task carries its own data. Were that an argument, joblib would scatter it, and it would be lost with its worker.
    """
    from joblib import Parallel, delayed
    from tqdm import tqdm

    with one_blas_thread():
        parallel = Parallel(jobs, None if far else "threading", "generator_unordered", prefer="threads")
        results = parallel(delayed(partial(_alone, task))() for task in tasks)
        yield from tqdm(results, label, count, disable=None, leave=False)


def _alone[Result](task: Callable[[], Result]) -> Result:
    with one_blas_thread():
        return task()
