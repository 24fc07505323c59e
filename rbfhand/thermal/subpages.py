"""A subpage that has stopped changing, as a driver leaves it once it no longer reads that half of the pixels."""

import logging

import numpy as np

from rbfhand.arrays import Array

log = logging.getLogger("rbfhand")


class FrozenSubpages:
    """Blanks, in consecutive frames, a half that stays the same for three of them while the other changes twice.

    Some drivers deliver a frame after each subpage, so two are no fault.
    The halves are those of a chess board, or alternate rows.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        rows, columns = np.indices(shape).reshape(2, -1)
        self._halves = np.array([lines % 2 == half for lines in (rows + columns, rows) for half in (0, 1)], np.float32)
        self._latest, self._told = np.empty((0, rows.size), np.float32), False

    def __call__(self, frames: Array) -> Array:
        """The next frames (N, H, W): themselves, or a copy with NaN for what is frozen."""
        with np.errstate(over="ignore"):
            flat = np.concatenate([self._latest, frames.reshape(-1, self._latest.shape[1])], dtype=np.float32)
        self._latest, bits = flat[-2:].copy(), flat.view(np.int32)
        changes = (bits[1:] != bits[:-1]) @ self._halves.T
        if changes.all():
            return frames
        has_readings = (np.abs(flat[1:]) > 0) @ self._halves.T > 0
        still = (changes == 0) & has_readings & (changes[:, [1, 0, 3, 2]] > flat.shape[1] / 8)
        twice = np.pad(still[1:] & still[:-1], ((2, 2), (0, 0)))
        frozen = (twice[:-2] | twice[1:-1] | twice[2:])[-len(frames) :]
        if not frozen.any():
            return frames
        if not self._told:
            log.warning("One subpage of these thermal frames has stopped changing, so only the other is used.")
        self._told = True
        return np.where(frozen @ self._halves > 0, np.nan, flat[-len(frames) :]).reshape(frames.shape)
