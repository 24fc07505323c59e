import numpy as np
import pytest

from rbfhand.depth.sensor import DEPTH

SLOPE = np.add.outer(np.arange(240), 2 * np.arange(320)).astype(np.uint16) + 600


@pytest.mark.parametrize(("kind", "missing"), [(np.uint16, 0), (np.uint16, 32001), (np.float32, np.nan)])
def test_a_grid_and_clumps_are_filled_in_a_copy(kind, missing):
    grid, clumps = SLOPE.astype(kind), SLOPE.astype(kind)
    grid[1:-1:3] = grid[:, 1:-1:3] = missing
    clumps[np.kron(np.random.default_rng(0).random((80, 80)) < 0.2, np.ones((3, 4), bool))] = missing
    for riddled in (grid, clumps):
        frame = DEPTH.frame(riddled, None)
        assert (np.abs(frame.pixels.astype(float) - SLOPE) <= 1)[12:-12, 12:-12].mean() > 0.97
        assert frame.measured is riddled and (riddled != SLOPE).mean() > 0.15


def test_gaps_between_fingers_and_empty_backgrounds_stay(pair_film, film):
    assert all(DEPTH.frame(frame, None).pixels is frame for frame in (*pair_film.frames, *film.frames, SLOPE * 0))
