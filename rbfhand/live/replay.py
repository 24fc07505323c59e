"""Files as a source, at the pace at which they were recorded."""

import time
from collections.abc import Iterator
from pathlib import Path

from rbfhand.io import recordings
from rbfhand.io.clips import Clip, Given, files_in, read_clips
from rbfhand.live.source import RETRY, Shot, Shots


def _timed(path: Path, given: Given, fps: float) -> Iterator[tuple[Clip, float]]:
    """Each frame, and how long after the one before it comes [s]."""
    for file in files_in(path):
        for clip in read_clips(file, given):
            times = recordings.read_recording(file).times if file.suffix.lower() == recordings.SUFFIX else None
            for index in range(len(clip.frames)):
                gap = float(times[index] - times[index - 1]) if times is not None and index else 1 / fps
                yield clip._replace(frames=clip.frames[index : index + 1]), gap if 0 <= gap < 3600 else 1 / fps


def replay_shots(path: Path, given: Given, fps: float) -> Shots:
    """The clock starts once the first frame has been dealt with, which may have meant building a bank."""
    frames = _timed(path, given, fps)
    yield Shot(next(frames)[0], time.monotonic())
    due, dropped, coming = time.monotonic(), 0, next(frames, None)
    while coming:
        (clip, gap), coming = coming, next(frames, None)
        due += gap
        if coming and time.monotonic() >= due + coming[1]:
            dropped += 1
            continue
        while (wait := due - time.monotonic()) > 0:
            time.sleep(min(wait, RETRY))
            yield None
        yield Shot(clip, due, dropped)
        dropped = 0
