import os
import tempfile
from copy import copy
from functools import partial

import numpy as np
import pytest

from rbfhand.depth.sensor import DEPTH
from rbfhand.io.clips import Clip
from rbfhand.parallel import batches


@pytest.mark.parametrize(("count", "jobs", "shared"), [(90, None, 0), (300, None, 236), (100, 2, 100), (300, 1, 0)])
def test_every_frame_comes_in_order_and_only_long_inputs_start_workers(count, jobs, shared, monkeypatch):
    def numbers(*clips):
        return [(frame.item(), os.getpid()) for clip in clips for frame in clip.frames]

    monkeypatch.setattr(batches, "_WORTH_WORKERS", 2)
    monkeypatch.setattr(batches, "_ROUND", 1)
    clips = map(partial(Clip, DEPTH), np.split(np.arange(count).reshape(-1, 1, 1), [16, 32]))
    order, pids = np.transpose(
        list(batches.share_out(clips, copy, jobs, numbers, lambda batch: partial(numbers, *batch)))
    )
    assert order.tolist() == list(range(count)) and (pids != os.getpid()).sum() == shared


@pytest.mark.parametrize("side", [9, 91])
def test_frames_reach_workers_whole_however_they_are_held(side, monkeypatch, tmp_path):
    def copies(batch):
        return [np.array(frame) for clip in batch for frame in clip.frames]

    monkeypatch.setattr(batches, "_MOST_BYTES", 2**20)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    frames = np.random.default_rng(0).integers(9999, size=(70, side, 73)).astype(">u2")
    for name in "ab":
        np.save(tmp_path / f"{name}.npy", frames)
    plain, edited, gone = (np.load(tmp_path / f"{name}.npy", mode) for name, mode in ("ar", "ac", "br"))
    edited += 1
    (tmp_path / "b.npy").unlink()
    held = frames, frames.astype(np.float32), plain, plain[:, :, ::-1], edited, gone
    found = batches.share_out(map(partial(Clip, DEPTH), held), copy, 2, None, lambda batch: partial(copies, batch))
    np.testing.assert_array_equal(list(found), np.concatenate(held))
    assert not list(tmp_path.rglob("frames"))
