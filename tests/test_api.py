import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rbfhand
from rbfhand.evaluation import metrics
from rbfhand.geometry.camera import Camera
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.synth.depth import cameras, scenes
from rbfhand.synth.depth.rooms import rooms
from rbfhand.synth.render.capsules import CapsuleRenderer

pytestmark = pytest.mark.usefixtures("bank")


def errors(results, states):
    return metrics.joint_errors(results.joints, joints_of(states)).mean(1)


@pytest.fixture(scope="module")
def results(bank, stills):
    return rbfhand.estimate(stills.frames, stills.camera)


def test_either_hand_is_found_and_fitted_in_clutter(results, stills):
    error = errors(results, stills.states)
    assert np.median(error) < 8 and (error > 40).mean() < 0.12
    assert (results.is_left == is_left(stills.states))[results.found].mean() > 0.9
    assert np.nanmedian(abs(results.shape[:, 0] - stills.states[:, state.SIZE])) < 8


def test_confidence_is_higher_where_the_error_is_lower(results, stills):
    error = errors(results, stills.states)
    assert np.mean(results.confidence[error < 8][:, None] > results.confidence[error > 25]) > 0.85


def test_two_hands_come_with_the_surer_first_and_a_side_asks_for_that_hand_alone(pair_film):
    frames, states = pair_film.frames[:16], pair_film.states[:16]
    both = rbfhand.estimate(frames, pair_film.camera)
    assert all([hand.id for hand in r.hands] == [0, 1] and r.hands[0].confidence >= r.hands[1].confidence for r in both)
    for index, side in enumerate(("right", "left")):
        alone = rbfhand.estimate(frames, pair_film.camera, hand=side)
        assert max(errors(found, states[:, index]).mean() for found in (both.of_hand(side), alone)) < 12
        assert {len(result.hands) for result in alone} == {1}
    assert all(len(result.hands) == 2 for result in rbfhand.estimate(frames[:4]))  # with no camera


def test_a_hand_that_is_clearly_the_other_is_left_out(film):
    frames = film.frames[::3]
    assert rbfhand.estimate(frames, film.camera, hand="right").found.all()
    assert rbfhand.estimate(frames, film.camera, hand="left").found.mean() <= 0.1


@pytest.mark.parametrize("family", range(3))
def test_hands_are_found_in_rooms_through_every_family_of_camera(family):
    frames, states, camera = rooms(200, 5, family=family, pairs=0)
    there = np.isfinite(states[:, 0, 0])
    results = rbfhand.estimate(frames[there], camera)
    error = errors(results, states[there, 0])
    assert (error < 40).mean() > 0.68 and (error[results.confidence > 0.8] > 40).mean() < 0.06
    assert rbfhand.estimate(rooms(150, 6, with_hands=False, family=family).frames, camera).found.mean() < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_a_frame_riddled_with_holes_gives_about_the_same_pose(seed, film):
    frames, rng = film.frames[::4].copy(), np.random.default_rng(seed)
    for frame in frames:
        cameras.punch(frame, rng)
    clean, riddled = (
        errors(rbfhand.estimate(each, film.camera), film.states[::4]) for each in (film.frames[::4], frames)
    )
    assert np.median(riddled) < np.median(clean) + 3


def test_the_pose_gives_back_the_joints(results):
    for hand in (result.hand for result in results if result.hand):
        np.testing.assert_allclose(
            rbfhand.forward_kinematics(hand.pose, hand.is_left, hand.shape), hand.joints, atol=0.01
        )


def test_the_fit_improves_on_the_networks(results, stills):
    alone = np.median(errors(rbfhand.estimate(stills.frames, stills.camera, fit=False), stills.states))
    assert np.median(errors(results, stills.states)) < 0.7 * alone < 0.7 * 18


def test_no_hand_means_no_pose():
    empty = scenes.stills(100, seed=6, with_hands=False)
    assert rbfhand.estimate(empty.frames, empty.camera).found.mean() <= 0.08
    rng = np.random.default_rng(0)
    blank = [np.full((240, 320), value) for value in (0, np.nan, np.inf, -5.0, 800, 65535)]
    for frame in (*blank, rng.uniform(200, 3000, (240, 320)), rng.normal(600, 5, (240, 320))):
        assert rbfhand.estimate(frame, empty.camera).hands == rbfhand.estimate(frame).hands == ()


def test_frames_are_independent_whatever_the_order_and_the_jobs(results, stills):
    again = rbfhand.estimate(stills.frames[69::-1], stills.camera, jobs=2)
    np.testing.assert_array_equal(again.joints, results.joints[69::-1])


@pytest.mark.parametrize("limits", [{"memory_mb": 0}, {"memory_mb": 3, "disk_mb": 5000}])
def test_the_cache_does_not_change_results(results, stills, limits):
    estimator = rbfhand.Estimator(stills.camera, **limits)
    np.testing.assert_array_equal(estimator.estimate_batch(stills.frames[:4]).joints, results.joints[:4])
    assert estimator.cache_stats.memory_bytes <= limits["memory_mb"] * 2**20 and estimator.cache_stats.retrained == 0


def test_a_used_estimator_can_be_pickled(results, stills):
    estimator = rbfhand.Estimator(stills.camera)
    estimator.estimate(stills.frames[0])
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(estimator)).estimate_batch(stills.frames[:4]).joints, results.joints[:4]
    )


@pytest.mark.parametrize("shared", [True, False])
def test_threads_get_the_poses_that_one_thread_does(shared, results, stills):
    estimate = rbfhand.Estimator(stills.camera).estimate if shared else lambda one: rbfhand.estimate(one, stills.camera)
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(rbfhand.Results(pool.map(estimate, stills.frames)).joints, results.joints)


def test_units_types_and_mirroring_do_not_matter(film):
    frame = film.frames[0]
    expected = rbfhand.estimate(frame, film.camera).hand.joints
    forms = [
        (np.where(frame > 0, frame / 1000, np.nan), {}),
        (np.where(frame > 0, frame, 65535).astype(">u2"), {}),
        (np.asfortranarray(frame.astype(np.int64))[..., None], {}),
        (frame * 8, {"depth_unit": 0.125}),
        (frame[:, ::-1], {"mirror": True}),
    ]
    for pixels, options in forms:
        np.testing.assert_allclose(rbfhand.estimate(pixels, film.camera, **options).hand.joints, expected, atol=0.5)


@pytest.mark.parametrize(
    ("camera", "shape"),
    [
        (Camera(900, 900, 650, 350), (720, 1280)),
        (Camera(140, 150, 70, 66), (120, 160)),
        (Camera(500, 500, 250, 420), (640, 480)),
    ],
)
def test_any_camera(camera, shape):
    film = scenes.film(12, 5, camera, shape)
    assert np.median(errors(rbfhand.estimate(film.frames, camera), film.states)) < 8


@pytest.mark.parametrize("focal", [170, 250, 380])
def test_the_focal_length_is_estimated_from_the_hand(focal):
    film = scenes.film(9, 5, Camera.centred((240, 320), focal))
    found = rbfhand.estimate(film.frames, calibration=rbfhand.Calibration(*film.states[0, state.SHAPE :]))
    assert all(result.camera.estimated for result in found)
    assert np.median([result.camera.fx for result in found]) == pytest.approx(focal, rel=0.07)


def test_hidden_joints_are_those_behind_the_hand():
    hand = state.neutral(1)
    hand[0, state.ANGLES : state.FOREARM] = np.radians([-30, -20, 0, 0, 10, 0, 0, 0, -5, 0, 0, 0, *[0, 80, 95, 60] * 2])
    state.place(hand, np.diag([-1.0, -1, 1])[None], np.array([0, 0, 450]))
    frame = CapsuleRenderer().render(hand, scenes.CAMERA, scenes.SHAPE)[0]
    hidden = rbfhand.estimate(frame, scenes.CAMERA, hand="right").hand.hidden
    assert hidden[[15, 16, 19, 20]].all() and not hidden[:13].any()


def test_a_calibration_is_measured_saved_and_obeyed(film, tmp_path):
    calibration = rbfhand.Calibration.of(rbfhand.estimate(film.frames[::4], film.camera))
    assert calibration.size == pytest.approx(film.states[0, state.SIZE], rel=0.03)
    calibration.save(tmp_path / "hand.json")
    assert rbfhand.Calibration.load(tmp_path / "hand.json") == calibration
    sizes = rbfhand.estimate(film.frames[::4], film.camera, calibration=tmp_path / "hand.json").shape[:, 0]
    assert np.nanmax(abs(sizes - calibration.size)) < 1
    with pytest.raises(rbfhand.InputError, match="intrinsics"):
        rbfhand.Calibration.of(rbfhand.estimate(film.frames[:5]))


def test_a_calibration_of_format_1_opens(tmp_path):
    path = tmp_path / "hand.json"
    path.write_text('{"format": 1, "size": 171.5, "thickness": 1.1, "palm_width": 0.95, "finger_length": 1}')
    assert rbfhand.Calibration.load(path) == rbfhand.Calibration(171.5, 1.1, 0.95, 1)
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(rbfhand.InputError, match="format 2"):
        rbfhand.Calibration.load(path)


@pytest.mark.parametrize(
    "options",
    [
        {"hand": "both"},
        {"method": "cnn"},
        {"fps": 0},
        {"max_hands": 0},
        {"max_hands": 1.5},
        {"depth_unit": -1},
        {"intrinsics": (0, 1, 2, 3)},
        {"memory_mb": -1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(rbfhand.InputError):
        rbfhand.Estimator(**options)
