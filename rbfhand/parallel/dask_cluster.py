"""A Dask cluster as joblib's back end."""

from collections.abc import Iterator
from contextlib import contextmanager

from rbfhand.errors import InputError, needs_extra

_PATIENCE = 10  # for the scheduler, and then for a worker [s]


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Within this, banks are built and batches estimated by the workers of the scheduler at this address, if any."""
    if scheduler is None:
        yield
        return
    with needs_extra("cluster", "--scheduler"):
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    from concurrent.futures import CancelledError

    from joblib import parallel_config

    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=True)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise InputError(f"the scheduler at {scheduler} has no workers; start some with `dask worker`") from None
        try:
            with parallel_config("dask"):
                yield
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise InputError(f"the cluster gave up: {error}") from None
