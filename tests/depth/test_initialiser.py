from types import SimpleNamespace

import numpy as np

from rbfhand.depth.answers import right_answers
from rbfhand.depth.encoder import FEATURES, Encoding
from rbfhand.depth.initialiser import Initialiser
from rbfhand.depth.settings import SETTINGS
from rbfhand.geometry.rotations import from_vectors
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.search.detection import SIDES
from rbfhand.search.hypotheses import SCORE
from rbfhand.synth.depth.encoder_samples import near_aim

TABLES = {"wide_components": np.eye(FEATURES, dtype=np.float32), "wide_offset": np.zeros(FEATURES, np.float32)}


def starts_from(hands, chances, aim, side="auto"):
    """In the camera frame, from a network that gives each hand its chance."""
    patches = (np.array([part] * len(hands)) for part in (aim.axes, aim.centre, aim.scale))
    answer = np.float32(chances) @ right_answers(hands, *patches)
    network = SimpleNamespace(predict=lambda _: answer[None])
    initialiser = Initialiser(SimpleNamespace(tables=TABLES, get=lambda _: network), SETTINGS.starts)
    opinion = initialiser.ask(Encoding(aim, 0, 0, 0, np.zeros(FEATURES, np.float32), None))
    return initialiser.starts(opinion, np.eye(3, dtype=np.float32), SIDES[side])


def test_the_right_answers_give_back_the_hand(random_hands):
    rng = np.random.default_rng(0)
    for hand in random_hands:
        first = starts_from(hand[None], [1], near_aim(hand, rng))[0]
        assert np.abs(joints_of(first) - joints_of(hand)).max() < 6 and first[SCORE] > -0.15


def test_opposite_rotations_are_two_starts_and_not_their_mean(random_hands):
    hands = random_hands[[1, 1]]
    palm = from_vectors(np.array([0.2, 0.1, 0])) @ np.diag([1, -1, -1])
    state.place(hands, np.array([palm, palm * (-1, 1, -1)]), np.array([0, 0, 500]))
    starts = starts_from(hands, [0.3, 0.7], near_aim(hands[0], np.random.default_rng(0)))
    assert np.abs(joints_of(starts[:2]) - joints_of(hands[::-1])).max() < 10
    np.testing.assert_allclose(np.exp(starts[:2, SCORE]), (0.7, 0.3), atol=0.05)


def test_a_given_side_gets_starts_of_that_side_even_if_it_has_no_chance(random_hands):
    rng = np.random.default_rng(0)
    for hand in random_hands[1::2]:
        starts = starts_from(hand[None], [1], near_aim(hand, rng), "left")
        axes = state.axes_of(starts)
        assert len(starts) > 2 and state.is_left(starts).all()
        assert np.abs(axes @ axes.swapaxes(1, 2) - np.eye(3)).max() < 1e-3
