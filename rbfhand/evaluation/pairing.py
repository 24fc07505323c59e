"""Which reported hand is scored against which labelled one."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from rbfhand.arrays import Array
from rbfhand.results import Result, Results


def paired(results: Results, truth: Array, weights: Array) -> tuple[Results, float]:
    """A result for each entry of `truth` (N, hands, joints, 3), with the hand of the nearest pairing, if any; and the
    share of labelled frames that have more hands than labels. `weights` give the labelled joints from ours."""
    rows, extra = [], []
    for result, labels in zip(results, truth, strict=True):
        there, chosen = np.flatnonzero(np.isfinite(labels).all(2).any(1)), {0: 0} if result.hands else {}
        if len(there) and result.hands:
            joints = weights @ np.array([hand.joints for hand in result.hands])
            places, hands = linear_sum_assignment(np.nanmean(np.linalg.norm(labels[there, None] - joints, axis=-1), -1))
            chosen = dict(zip(there[places].tolist(), hands.tolist(), strict=True))
        extra += [len(result.hands) > len(there)] * bool(len(there))
        for place in range(len(labels)):
            rows.append(Result((result.hands[chosen[place]],) if place in chosen else (), result.camera, result.origin))
    return Results(rows), float(np.mean(extra)) if extra else 0.0
