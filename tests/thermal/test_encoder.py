import numpy as np
import pytest

from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.kernels.jit import kernel
from rbfhand.synth.thermal import answers, scenes
from rbfhand.synth.thermal.rooms import rooms
from rbfhand.thermal import localiser, orientations
from rbfhand.thermal.encoder import WEIGHTS
from rbfhand.thermal.mlx90640 import LENSES
from rbfhand.thermal.patch import patches_of
from rbfhand.thermal.planes import Planes
from rbfhand.thermal.queries import misses, queries_at

CLEAN = {"owners": 0, "busy": 0, "faults": 0, "noise": 0.1}


def patch_of(lens, centre, roll, side, room=22):
    query = queries_at(np.array([centre]), np.array([[np.sin(roll), np.cos(roll)]]))
    hand = orientations.turned(query, orientations.AS_IS_AND_MIRRORED[[side]])
    hand[0, state.ANGLES + 9 : state.FOREARM] = np.tile([1.3, 1.6, 1, 0], 3)[:-1]
    frame = scenes.expose(hand, LENSES[lens], np.random.default_rng(0), room=22, skin=33, noise=0.1, busy=0)
    return patches_of(Planes.of(frame + np.float32(room - 22), LENSES[lens]), np.zeros(1, int), hand)[0]


def test_a_patch_follows_the_hand_through_rolls_mirrors_and_lenses():
    first, inner = patch_of(55, (0, 0, 420), 3, 0)[0], np.s_[4:-4, 4:-4]
    for other in (patch_of(55, (60, 0, 420), 1.6, 1)[0], patch_of(110, (0, 0, 260), 0.4, 0)[0]):
        alike, flipped = (
            np.corrcoef(first[inner].ravel(), seen[inner].ravel())[0, 1] for seen in (other, other[:, ::-1])
        )
        assert alike > 0.9 > flipped


def test_a_patch_does_not_show_a_sensors_offset():
    np.testing.assert_allclose(*(patch_of(55, (0, 0, 420), 3, 0, room) for room in (7, 37)), atol=0.01)


@kernel
def _take_steps(hands, steps):
    for n in range(len(hands)):
        state.step_middle(hands[n], steps[n])


def test_the_right_correction_takes_a_start_to_the_hand():
    rng, hands = np.random.default_rng(0), answers.typical(scenes.stills(200, 3).states)
    queries = answers.near_queries(hands, rng)
    seen, steps, _ = answers.corrections(queries, hands)
    starts = orientations.turned(queries, seen)
    steps[:, state.ANGLES - state.TO_STEP :] -= np.where(np.arange(27) == state.SIZE - state.ANGLES, 0, starts[:, 12:])
    _take_steps(starts, steps.astype(np.float32))
    assert np.median(np.abs(joints_of(answers.typical(starts)) - joints_of(hands)).max((1, 2))) < 0.01
    mirrored = orientations.turned(queries, np.full(200, orientations.AS_IS_AND_MIRRORED[1]))
    np.testing.assert_array_equal(answers.corrections(mirrored, hands).orientations, orientations.OTHER_SIDE[seen])


@pytest.mark.parametrize("lens", LENSES)
def test_the_localiser_meets_both_hands(lens):
    frames, hands, optics = rooms(100, 4, lens, pairs=1, **CLEAN)
    both, find = np.isfinite(hands[..., 0]).all(1), localiser.Localiser(np.load(WEIGHTS), optics.shape)
    met = []
    for channels, pair in zip(Planes.of(frames[both], optics).channels, answers.typical(hands[both]), strict=True):
        queries = localiser.queries_of(find(channels, 2, -np.inf), optics)
        met.append(misses(queries, np.array([pair, pair])).min(0) < 1)
    assert np.mean(met) > 0.9
