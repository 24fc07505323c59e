import numpy as np
import pytest

from rbfhand.hand import solver, state
from rbfhand.hand.anatomy import CAPSULES
from rbfhand.hand.joint_fit import fitted_to
from rbfhand.hand.kinematics import joints_of, nodes_of
from rbfhand.kernels.jit import kernel
from rbfhand.thermal import appearance, evidence, jacobian, orientations
from rbfhand.thermal.mlx90640 import LENSES, SHAPE
from rbfhand.thermal.queries import queries_at
from rbfhand.thermal.ridges import count_ridges
from rbfhand.thermal.settings import SETTINGS
from rbfhand.thermal.silhouette import layers_of

EXPECTED = np.array([SETTINGS.fit.usual, SETTINGS.fit.spreads], np.float32)
read_evidence = evidence.EvidenceReader(SHAPE, SETTINGS.evidence)


def hand_showing(digits, centre, roll=3.0):
    """A right hand that faces the sensor and raises these digits, and the query that meets it."""
    query = queries_at(np.array([centre]), np.array([[-np.sin(roll), np.cos(roll)]]))
    hand = orientations.turned(query, np.array([orientations.PALM]))
    angles = hand[0, state.ANGLES : state.FOREARM].reshape(5, 4)
    angles[:] = [[0, 0.5, 0.7, 0.6], *[[0, 1.35, 1.6, 1]] * 4]
    for digit in digits:
        angles[digit] = [[0, -0.6, 0, 0], [0.35, 0, 0, 0], [0.05, 0, 0, 0], [-0.22, 0, 0, 0], [-0.5, 0, 0, 0]][digit]
    return hand, query


def image_of(hand, lens, room=21, skin=33):
    cover = layers_of(nodes_of(hand), appearance.TINTS[None], CAPSULES, lens, np.array([0.7]))[0, 0]
    return room + (skin - room) * cover


@kernel
def _linearise(hand, seen, drawing, work, normal):
    cost = 0.0
    for _ in range(2):
        appearance.render(hand, np.float32(1), seen, drawing)
        cost = sum(appearance.compare(seen, drawing, np.float32(1e3), EXPECTED, True))
    jacobian.add_image(normal, hand, seen, drawing, work)
    return cost


@kernel
def _step(hand, step):
    state.take_step(hand, step)


@pytest.mark.parametrize(("lens", "centre"), [(55, (20, -10, 380)), (110, (50, 10, 170))])
def test_the_gradient_equals_finite_differences(lens, centre):
    sizes, rng, pairs = np.array([0.5] * 3 + [0.006] * 3 + [0.02] * 23 + [0] + [0.01] * 3), np.random.default_rng(0), []
    drawing, work, lens = appearance.Drawing.empty(SHAPE), jacobian.Linearisation.empty(SHAPE), LENSES[lens]

    def cost(hand, seen, step):
        moved, normal = hand.copy(), solver.new_normal()
        _step(moved, step.astype(np.float32))
        return _linearise(moved, seen, drawing, work, normal), normal[state.STEP, : state.STEP]

    for roll in np.arange(24) * np.pi / 12:
        hand = hand_showing(range(5), centre, roll)[0]
        at = hand[0], read_evidence(image_of(hand, lens), lens, hand[0])
        hand[0, :3] += rng.normal(0, (4, 4, 10))
        hand[0, state.ANGLES : state.FOREARM] += rng.normal(0, 0.06, 20)
        expected = np.array([cost(*at, step)[0] - cost(*at, -step)[0] for step in np.diag(sizes)]) / 2
        pairs.append(np.array([cost(*at, 0 * sizes)[1] * sizes, expected]) / np.linalg.norm(expected))
    ratios = np.linalg.norm(np.array(pairs)[:, 0], axis=1)  # the Jacobian leaves out the fitted blur
    cosines = np.prod(pairs, axis=1).sum(1) / ratios
    assert np.median(cosines) > 0.99 and cosines.min() > 0.96 and 0.85 < np.median(ratios) < 0.95


@pytest.mark.parametrize(("room", "skin"), [(16, 34), (29, 33)])
def test_room_and_skin_are_read_from_the_image(room, skin):
    lens, hand = LENSES[55], hand_showing(range(5), (0, 0, 400))[0]
    levels = read_evidence(image_of(hand, lens, room, skin), lens, hand[0]).levels
    np.testing.assert_allclose(levels[[evidence.ROOM, evidence.SKIN]], (room, skin), atol=0.2)


@pytest.mark.parametrize("digits", [(), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4), range(5)])
def test_ridges_count_the_raised_digits_of_a_near_hand(digits):
    lens, (hand, query) = LENSES[110], hand_showing(digits, (0, 20, 135))
    image = image_of(hand, lens)
    assert count_ridges(image, lens, query[0], read_evidence(image, lens, hand[0]).levels, SETTINGS.ridges) == len(
        digits
    )


def test_a_state_is_recovered_from_its_joints(random_hands):
    rough = random_hands.copy()
    rough[:, :3] += 25
    rough[:, state.ANGLES : state.FOREARM] *= 0.6
    joints = joints_of(random_hands)
    assert np.linalg.norm(joints_of(fitted_to(joints, rough)) - joints, axis=-1).mean() < 0.5
