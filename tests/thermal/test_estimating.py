import numpy as np
import pytest

import rbfhand
from rbfhand.bench.comparison.sets import usual
from rbfhand.evaluation import metrics
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.synth.thermal.rooms import rooms
from rbfhand.thermal.mlx90640 import LENSES

QUIET = {"busy": 0, "faults": 0, "noise": 0.2, "sizes": (180, 180)}
pytestmark = pytest.mark.usefixtures("thermal_bank")


def errors(results, states):
    return metrics.joint_errors(results.joints, joints_of(states)).mean(1)


def facing(scenes):
    """1 for a palm towards the sensor, -1 for a back."""
    centres = state.centres_of(scenes.states)
    return -(state.axes_of(scenes.states)[:, :, 2] * centres).sum(1) / np.linalg.norm(centres, axis=1)


@pytest.fixture(scope="module")
def scenes():
    return thermal_scenes.stills(1500, seed=5, busy=0.03)


@pytest.fixture(scope="module")
def results(scenes):
    return rbfhand.estimate(scenes.frames)


def test_palms_of_either_hand_are_found_and_fitted(scenes, results):
    palms = facing(scenes) > 0.8
    assert results.found[palms].mean() > 0.875 and np.median(errors(results, scenes.states)[palms]) < 32
    assert (results.is_left == is_left(scenes.states))[palms].mean() > 0.78
    joints = rbfhand.forward_kinematics(*(a[results.found] for a in (results.pose, results.is_left, results.shape)))
    np.testing.assert_allclose(joints, results.joints[results.found], atol=0.02)


def test_the_wide_lens_needs_saying_and_results_name_theirs(results):
    wide = thermal_scenes.stills(500, 6, 110, busy=0)
    told, assumed = rbfhand.estimate(wide.frames, lens=110), rbfhand.estimate(wide.frames)
    assert np.median(errors(told, wide.states)) < 60 < 80 < np.median(errors(assumed, wide.states))
    assert [(r[0].camera.lens, r[0].camera.estimated) for r in (told, assumed)] == [(110, False), (55, True)]
    np.testing.assert_array_equal(rbfhand.estimate(wide.frames[:5], told[0].camera).joints, told.joints[:5])


def test_the_fit_improves_on_the_networks(scenes, results):
    rough = rbfhand.estimate(scenes.frames, fit=False)
    both = rough.found & results.found & (facing(scenes) > 0.77)  # a back is taken for the other palm either way
    fitted, alone = (errors(found, scenes.states)[both] for found in (results, rough))
    assert (fitted < alone).mean() > 0.59 and np.median(fitted) < 0.92 * np.median(alone)


def test_confidence_is_higher_where_the_error_is_lower(scenes, results):
    lost = errors(results, scenes.states) > 40
    good, bad = results.confidence[~lost], results.confidence[lost & results.found]
    assert (good[:, None] > bad).mean() > 0.76


def test_a_given_side_tells_the_back_from_the_palm():
    scenes = thermal_scenes.stills(2000, seed=9, busy=0)
    backs = (facing(scenes) < -0.7) & ~is_left(scenes.states)
    told, untold = (rbfhand.estimate(scenes.frames[backs], hand=side) for side in ("right", "auto"))
    assert not told.is_left.any() and untold.is_left.mean() > 0.65  # left palms
    assert np.median(errors(told, scenes.states[backs])) < np.median(errors(untold, scenes.states[backs])) - 5


def test_distance_does_not_drift_with_the_room():
    offsets = []
    for room in (17, 29):
        scenes = thermal_scenes.stills(500, seed=7, busy=0, room=room, skin=33)
        joints = rbfhand.estimate(scenes.frames).joints
        offsets.append(np.nanmedian(joints[..., 2].mean(1) / joints_of(scenes.states)[..., 2].mean(1)))
    assert abs(offsets[0] - offsets[1]) < 0.018


@pytest.mark.parametrize("lens", [55, 110])
def test_no_hand_means_no_pose(lens):
    cluttered = thermal_scenes.stills(800, 8, lens, present=False, busy=0.4).frames
    assert rbfhand.estimate(cluttered, lens=lens).found.mean() < 0.032
    assert rbfhand.estimate(rooms(800, 8, lens, with_hands=False).frames, lens=lens).found.mean() < 0.025
    plain = thermal_scenes.stills(50, 8, lens, present=False, busy=0).frames
    odd = np.random.default_rng(0).normal(
        np.array([0, 25, 25, 1e30, -50])[:, None], [[0], [0], [9], [1], [1]], (5, 768)
    )
    assert not rbfhand.estimate(np.vstack([plain.reshape(-1, 768), odd, np.full(768, np.nan)]), lens=lens).found.any()


@pytest.mark.parametrize("options", [{}, {"lens": 110, "track": True, "hand": "left"}])
def test_any_frame_gives_a_sound_hand_or_none(options, scenes):
    rng = np.random.default_rng(1)
    frames = scenes.frames[:300] * rng.choice([-1, 0.1, 1, 1, 1, 8], (300, 1, 1))
    frames = np.where(rng.random(frames.shape) < rng.random((300, 1, 1)) ** 4, rng.normal(30, 90, frames.shape), frames)
    results = rbfhand.estimate(frames, **options)
    assert results.found.any() and np.isfinite(results.joints[results.found]).all()
    assert ((results.confidence >= 0) & (results.confidence <= 1)).all()


def test_frames_are_independent_whatever_the_order_and_the_jobs(scenes, results):
    np.testing.assert_array_equal(rbfhand.estimate(scenes.frames[39::-1], jobs=2).joints[::-1], results.joints[:40])


def test_units_shapes_and_mirroring_do_not_matter(thermal_film):
    frames = np.nan_to_num(thermal_film.frames[:40]).round(2)
    frames = frames[(frames > 5).all((1, 2)) & (frames < 99).all((1, 2))]
    expected = rbfhand.estimate(frames).joints
    for saved in (frames.reshape(-1, 768), frames + 273.15, np.rint(frames * 100).astype(np.int16)):
        assert np.nanmedian(np.abs(rbfhand.estimate(saved).joints - expected)) < 0.01
    np.testing.assert_array_equal(rbfhand.estimate(frames[:, :, ::-1], mirror=True).joints, expected)
    np.testing.assert_array_equal(rbfhand.estimate(frames[0].ravel()).hand.joints, expected[0])


def test_a_given_size_scales_the_hand_and_its_distance(thermal_film):
    typical = rbfhand.estimate(thermal_film.frames[:5])
    small = rbfhand.estimate(thermal_film.frames[:5], calibration=rbfhand.Calibration(size=150))
    assert typical.found.all() and (typical.shape[:, 0] == 180).all()
    np.testing.assert_allclose(small.joints, typical.joints * 150 / 180, atol=0.01)


def test_hidden_joints_are_those_outside_the_frame_or_behind_the_hand(scenes, results):
    found = results.found
    outside = (np.abs(scenes.camera.project(results.joints[found]) - (15.5, 11.5)) > (18, 14)).any(-1)
    assert outside.any() and results.hidden[found][outside].all()
    assert 0.02 < results.hidden[found][~outside].mean() < 0.4


def test_tracking_is_steadier_and_keeps_up():
    shake, error = ([], []), np.zeros(2)
    for seed in range(8):
        film = thermal_scenes.film(64, seed, busy=0)
        for track in (0, 1):
            results = rbfhand.estimate(film.frames, track=bool(track), fps=16)
            jumps = np.diff(results.joints - joints_of(film.states), axis=0)
            shake[track].append(np.linalg.norm(jumps, axis=-1))
            error[track] += errors(results, film.states).mean()
    assert np.nanmean(shake[1]) < 0.55 * np.nanmean(shake[0]) and error[1] < 1.05 * error[0]


def test_tracking_lets_go_of_a_hand_that_leaves_and_finds_it_again(thermal_film):
    empty = thermal_scenes.film(4, seed=5, busy=0, present=False).frames
    found = rbfhand.estimate(np.vstack([thermal_film.frames[:8], empty, thermal_film.frames[:4]]), track=True).found
    assert found.tolist() == [True] * 8 + [False] * 4 + [True] * 4


@pytest.mark.usefixtures("bank")
def test_one_estimator_serves_both_sensors(film, thermal_film):
    estimator = rbfhand.Estimator(track=True)
    assert all(estimator.estimate(frame).hand for frame in (film.frames[0], thermal_film.frames[0], film.frames[1]))


@pytest.mark.parametrize(
    ("frames", "options", "cause"),
    [
        (np.full((2, 24, 32), np.nan), {}, "NaN"),
        (np.full((3, 192), 25.0), {}, "MLX90641"),
        (np.full((32, 24), 25.0), {}, "24 rows"),
        (np.full((24, 32), 25, np.uint8), {}, "8-bit"),
        (np.linspace(2000, 3000, 40 * 768).reshape(40, 768), {}, "--sensor"),
        (np.full((48, 64), 25.0), {"sensor": "thermal"}, "24 rows"),
        (np.full((24, 32), 25.0), {"sensor": "depth"}, "32 pixels"),
        (np.full((24, 32), 25.0), {"lens": 90}, "55, 110"),
        (np.full((24, 32), 25.0), {"intrinsics": (241, 241, 160, 120)}, "lens"),
        (np.full((24, 32), 25.0), {"method": "paper"}, "is for depth frames"),
    ],
)
def test_bad_input_names_its_cause(frames, options, cause):
    with pytest.raises(rbfhand.InputError, match=cause):
        rbfhand.estimate(frames, **options)


def test_a_hand_is_found_before_its_owner_who_is_not_taken_for_another():
    made = rooms(500, 3, pairs=0, owners=1, **QUIET)
    chosen = usual(made.states[:, 0])
    results = rbfhand.estimate(made.frames[chosen])
    assert results.found.mean() > 0.7 and np.median(errors(results, made.states[chosen, 0])[results.found]) < 43
    assert np.mean([len(result.hands) > 1 for result in results]) < 0.02


def test_both_hands_are_found_and_a_side_picks_one():
    frames, states, _ = rooms(500, 3, pairs=1, owners=0, **QUIET)
    chosen = usual(states[:, 0]) & usual(states[:, 1])
    left = states[chosen][is_left(states[chosen])]
    assert np.mean([len(result.hands) == 2 for result in rbfhand.estimate(frames[chosen])]) > 0.6
    assert np.median(errors(rbfhand.estimate(frames[chosen], hand="left"), left)) < 36


def test_a_swipe_of_three_frames_keeps_its_id_and_has_a_velocity():
    hands = thermal_scenes.film(1, 5).states.repeat(3, 0)
    state.place(hands, state.axes_of(hands).copy(), np.array([(x, 0, 420) for x in (-110, 0, 110)]))
    results = rbfhand.estimate(rooms(3, hands=hands, owners=0, busy=0, faults=0).frames, track=True, fps=16)
    assert results.id.tolist() == [0, 0, 0] and (results.fingertip_velocity[1:, 0] > 0.4 * 110 * 16).all()


def test_a_tracked_hand_shows_a_new_sign_within_three_frames():
    hands = thermal_scenes.film(1, 5).states.repeat(24, 0)
    hands[:, state.ANGLES + 4 : state.FOREARM] = np.ravel([[spread, 0, 0, 0] for spread in (0.3, 0, -0.2, -0.4)])
    hands[12:, state.ANGLES + 12 : state.FOREARM] = np.tile([0, 1.35, 1.6, 1], 2)
    conditions = {"room": 22, "skin": 33, "noise": 0.15, "busy": 0}
    frames = thermal_scenes.expose(hands, LENSES[55], np.random.default_rng(0), **conditions)
    fingers = rbfhand.estimate(frames, track=True, fps=16).raised[:, 1:].sum(1)
    assert (fingers[2:12] == 4).all() and (fingers[14:] == 2).all()
