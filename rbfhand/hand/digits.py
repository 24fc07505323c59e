"""Which digits are raised."""

import numpy as np

from rbfhand.arrays import Array


def raised_digits(joints: Array) -> Array:
    """(..., 5) bool, thumb first, for joints (..., 21, 3).

    A finger is raised if its tip is farther from the wrist than its knuckle is by most of its length, and the
    thumb if its tip lies well beside the index finger's knuckle.
    """
    fingers = joints[..., 5:, :].reshape(*joints.shape[:-2], 4, 4, 3) - joints[..., None, :1, :]
    reach = np.linalg.norm(fingers[..., ::3, :], axis=-1)
    lengths = np.linalg.norm(np.diff(fingers, axis=-2), axis=-1).sum(-1)
    across = joints[..., 5, :] - joints[..., 17, :]
    beside = ((joints[..., 4, :] - joints[..., 5, :]) * across).sum(-1) / np.square(across).sum(-1)
    return np.concatenate([beside[..., None] > 0.5, reach[..., 1] - reach[..., 0] > 0.65 * lengths], axis=-1)
