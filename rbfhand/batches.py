"""Frames in batches, for this process or for workers."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from rbfhand.io.clips import Clip

Batch = list[Clip]
Output = TypeVar("Output")

_BATCH = 32  # frames in one task for a worker
_ROUND = 128  # such tasks for each worker, whose results may be waiting at once
_WORTH_WORKERS = 32  # tasks; workers take about as long as these to start, so they need as many again
_MOST_AHEAD = 2**27  # that are read to find out whether there are [bytes]


def share_out(
    clips: Iterable[Clip],
    jobs: int | None,
    here: Callable[[Clip], list[Output]],
    task: Callable[[Batch], Callable[[], list[Output]]],
) -> Iterator[Output]:
    """Outputs in order, made `here` or by `jobs` workers (-1: one a core; None: if that pays), which run a `task`."""
    batches = _batches(clips)
    if jobs is None:
        for batch in islice(batches, _WORTH_WORKERS):
            yield from chain.from_iterable(map(here, batch))
        ahead, size = [], 0
        for batch in batches:
            ahead.append(batch)
            size += sum(clip.frames.nbytes for clip in batch)
            if len(ahead) == _WORTH_WORKERS or size > _MOST_AHEAD:
                jobs = -1
                break
        batches = chain(iter(ahead), batches)
        del ahead
    if jobs in (None, 1):
        yield from chain.from_iterable(map(here, chain.from_iterable(batches)))
        return
    from joblib import Parallel, delayed, effective_n_jobs

    # joblib would keep every result that the caller has not yet taken, so it gets the work in rounds.
    parallel = Parallel(jobs, return_as="generator", max_nbytes=None)
    for first in batches:
        work = chain([first], islice(batches, _ROUND * effective_n_jobs(jobs)))
        yield from chain.from_iterable(parallel(delayed(task(batch))() for batch in work))


def _batches(clips: Iterable[Clip]) -> Iterator[Batch]:
    """Long clips cut up and short ones gathered."""
    batch: Batch = []
    for clip in clips:
        for at in range(0, len(clip.frames), _BATCH):
            batch.append(clip._replace(frames=clip.frames[at : at + _BATCH]))
            if sum(len(part.frames) for part in batch) >= _BATCH:
                yield batch
                batch = []
    if batch:
        yield batch
