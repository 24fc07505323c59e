"""Frames in batches, for this process or for workers."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import FileIO
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rbfhand.io.clips import Clip

Batch = list[Clip]

_BATCH = 32  # frames in one task for a worker
_ROUND = 128  # such tasks for each worker, whose results may be waiting at once
_WORTH_WORKERS = 32  # tasks; workers take about as long as these to start, so they need as many again
_MOST_PIPED = 2**17  # [bytes]
_MOST_BYTES = 2**27  # of frames that are read ahead, to find that out or for one worker


def share_out[Output](
    clips: Iterable[Clip],
    mended: Callable[[Clip], Clip],
    jobs: int | None,
    here: Callable[[Clip], list[Output]],
    task: Callable[[Batch], Callable[[], list[Output]]],
) -> Iterator[Output]:
    """Outputs in order, made `here` or by `jobs` workers (-1: one a core; None: if that pays), which run a `task`.

    Each part of a clip is first `mended` in this process, in order.
    """
    batches: Iterator[Batch] = (list(map(mended, batch)) for batch in _batches(clips))
    if jobs is None:
        for batch in islice(batches, _WORTH_WORKERS):
            yield from chain.from_iterable(map(here, batch))
        ahead = list(_take(batches, _WORTH_WORKERS))
        jobs = -1 if len(ahead) == _WORTH_WORKERS or sum(map(_bytes, ahead)) > _MOST_BYTES else 1
        batches = chain(iter(ahead), batches)
        del ahead
    if jobs == 1:
        yield from chain.from_iterable(map(here, chain.from_iterable(batches)))
        return
    from joblib import Parallel, delayed, effective_n_jobs

    # joblib would keep every result that the caller has not yet taken, so it gets the work in rounds. Were it to
    # join tasks, workers would wait for each other at the end of each.
    parallel, workers = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None), effective_n_jobs(jobs)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, open(Path(folder, "frames"), "wb", 0) as file:
        for first in batches:
            file.seek(0)
            work = _take(chain([first], batches), _ROUND * workers, workers)
            tasks = (task([_mapped(clip, file) for clip in batch]) for batch in work)
            yield from chain.from_iterable(parallel(delayed(each)() for each in tasks))


def _mapped(clip: Clip, file: FileIO) -> Clip:
    """joblib passes mapped frames by name, and others through a pipe, which adds a fifth to a depth frame's time.

    So large ones are first put in a file, which each round writes over. So are maps that a name does not give back.
    """
    frames = owner = clip.frames
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if (
        isinstance(owner, np.memmap)
        and owner.mode == "r"
        and frames.flags.c_contiguous
        and os.path.isfile(owner.filename or "")
    ):
        return clip
    with suppress(OSError):  # a full disk only costs that time
        start = file.seek(-file.tell() % 64, os.SEEK_CUR)
        if frames.nbytes > _MOST_PIPED and file.write(np.ascontiguousarray(frames).data) == frames.nbytes:
            return clip._replace(frames=np.memmap(file.name, frames.dtype, "r", start, frames.shape))
    return clip._replace(frames=np.array(frames))


def _bytes(batch: Batch) -> int:
    return sum(clip.frames.nbytes for clip in batch)


def _take(batches: Iterator[Batch], most: int, shares: int = 1) -> Iterator[Batch]:
    """Up to `most`; fewer, in a multiple of `shares`, if they are large."""
    size = 0
    for count, batch in enumerate(islice(batches, most), 1):
        yield batch
        size += _bytes(batch)
        if size > shares * _MOST_BYTES and count % shares == 0:
            return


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
