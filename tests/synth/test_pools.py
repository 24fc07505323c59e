from collections import Counter

import numpy as np
from scipy.spatial.distance import cdist

from rbfhand.depth.sensor import DEPTH
from rbfhand.geometry.rotations import quaternion_distance, to_matrices
from rbfhand.gestures import GESTURES
from rbfhand.gestures.taught import GestureRecogniser
from rbfhand.hand import anatomy, state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.poses import kkz, prior


def test_kkz_always_takes_the_farthest_item():
    distances = cdist(*[np.random.default_rng(0).normal(size=(80, 3))] * 2)
    order = kkz.kkz(lambda i: distances[i], 80)
    assert sorted(order) == list(range(80))
    for taken in range(1, 80):
        assert order[taken] == distances[order[:taken]].min(0).argmax()


def test_kkz_takes_repeated_items_once_each():
    assert sorted(kkz.kkz(lambda i: np.zeros(9), 9)) == list(range(9))


def test_ordered_rotations_cover_the_group_better_than_random_ones():
    rng = np.random.default_rng(0)
    others = rng.normal(size=(2256, 4))
    others /= np.linalg.norm(others, axis=1, keepdims=True)
    ordered, random = (
        quaternion_distance(others[256:, None], chosen).min(1).max()
        for chosen in (kkz.order_rotations(256, rng), others[:256])
    )
    assert ordered < 0.6 * random


def test_the_pool_is_anatomical_and_holds_every_gesture():
    rng = np.random.default_rng(0)
    angles = prior.articulations(3000, rng)
    assert (angles >= anatomy.ANGLE_LIMITS[:, 0]).all() and (angles <= anatomy.ANGLE_LIMITS[:, 1]).all()
    assert prior.overlap(angles).max() < 6
    assert np.corrcoef(angles[:, 10], angles[:, 14])[0, 1] > 0.5  # middle and ring fingers bend together
    hands = prior.hands(angles, rng)
    state.place(hands, to_matrices(rng.normal(size=(3000, 4))), np.zeros(3))
    counts = Counter(map(GestureRecogniser([]), hands, joints_of(hands), [DEPTH] * 3000, strict=True))
    assert min(counts[name] for name in GESTURES) >= 10, counts
