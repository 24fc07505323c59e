import os
from functools import partial

import numpy as np
import pytest

from rbfhand import batches
from rbfhand.io.clips import Clip


@pytest.mark.parametrize(("count", "jobs", "shared"), [(90, None, 0), (300, None, 236), (100, 2, 100), (300, 1, 0)])
def test_every_frame_comes_in_order_and_only_long_inputs_start_workers(count, jobs, shared, monkeypatch):
    def numbers(*clips):
        return [(frame.item(), os.getpid()) for clip in clips for frame in clip.frames]

    monkeypatch.setattr(batches, "_WORTH_WORKERS", 2)
    monkeypatch.setattr(batches, "_ROUND", 1)
    clips = map(Clip, np.split(np.arange(count).reshape(-1, 1, 1), [16, 32]))
    order, pids = np.transpose(list(batches.share_out(clips, jobs, numbers, lambda batch: partial(numbers, *batch))))
    assert order.tolist() == list(range(count)) and (pids != os.getpid()).sum() == shared
