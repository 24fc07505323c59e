import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, grey_opening

from rbfhand.geometry.camera import Camera
from rbfhand.hand import state
from rbfhand.hand.anatomy import CAPSULES, NODES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.kernels.jit import kernel
from rbfhand.synth.render.capsules import CapsuleRenderer
from rbfhand.synth.thermal import scenes as thermal_scenes
from rbfhand.synth.thermal.exposure import expose
from rbfhand.thermal import filters
from rbfhand.thermal.clean import clean
from rbfhand.thermal.mlx90640 import LENSES
from rbfhand.thermal.silhouette import layers_of

RNG = np.random.default_rng(0)
CHESS = np.indices((24, 32)).sum(0) % 2 == 1
SCENE = 22 + 10 * gaussian_filter(np.pad(np.ones((12, 5)), ((8, 4), (6, 21))), 0.9).astype(np.float32)


def test_silhouettes_are_the_depth_renderers_blurred(random_hands):
    lens, hands = LENSES[55], random_hands[random_hands[:, state.AXES + 7] < 0.5]  # no elbow at the sensor
    fine = CapsuleRenderer().render(hands, Camera(lens.fx * 9, lens.fy * 9, 143.5, 107.5), (216, 288)) > 0
    expected = gaussian_filter(fine.astype(float), (0, 6.3, 6.3), mode="nearest")[:, 4::9, 4::9]
    cover = layers_of(nodes_of(hands), np.zeros((len(hands), NODES)), CAPSULES, lens, np.full(len(hands), 0.7))[:, 0]
    assert np.abs(cover - expected).sum() < 0.04 * expected.sum()
    assert cover.sum() == pytest.approx(expected.sum(), rel=0.02)


@kernel
def _filter(image, matrices, scratch, blurred, opened):
    filters.blur(image, matrices, scratch, blurred)
    filters.opening(image, 5, 7, scratch, opened)


def test_filters_equal_scipys():
    image, (scratch, blurred, opened) = RNG.random((24, 32), np.float32), np.empty((3, 24, 32), np.float32)
    _filter(image, filters.gaussian(1.5, (24, 32)), scratch, blurred, opened)
    np.testing.assert_allclose(blurred, gaussian_filter(image, 1.5, mode="nearest", truncate=8), atol=1e-5)
    np.testing.assert_array_equal(opened, grey_opening(image, (5, 7), mode="constant", cval=-np.inf))


def test_cleaning_unmirrors_and_barely_changes_a_clean_frame():
    np.testing.assert_allclose(clean(SCENE[None])[0], SCENE[:, ::-1], atol=0.06)


@pytest.mark.parametrize("value", [np.nan, np.inf, -273.15, 742, 0, 55])
def test_bad_pixels_are_mended(value):
    frame = SCENE.copy()
    frame[[0, 10, 15, 23], [0, 6, 20, 31]] = value
    np.testing.assert_allclose(clean(frame[None]), clean(SCENE[None]), atol=0.4)


@pytest.mark.parametrize("missing", [CHESS, ~CHESS, np.indices((24, 32))[0] % 2 == 0])
@pytest.mark.parametrize("value", [0, np.nan])
def test_a_missing_subpage_is_filled(missing, value):
    error = np.abs(clean(np.where(missing, value, SCENE).astype(np.float32)[None]) - clean(SCENE[None]))
    assert error.max() < 1.1 and error.mean() < 0.05


def test_subpage_offsets_are_removed():
    np.testing.assert_allclose(clean((SCENE + np.float32(0.6) * CHESS)[None]), clean(SCENE[None]) + 0.3, atol=1e-4)


def test_simulated_frames_are_mirrored_and_far_hands_read_colder():
    peaks = []
    for distance in (120, 600):
        hands = state.neutral(100)
        state.place(hands, np.tile(np.diag([1, -1, -1]), (100, 1, 1)), np.array([0.4, 0, 1]) * distance)
        frames = expose(hands, LENSES[110], np.random.default_rng(1), room=20, skin=33, busy=0)
        frame = np.nanmedian(frames, axis=0)
        assert np.unravel_index(frame[:14].argmax(), (14, 32))[1] < 13 and frame[2, -2] == pytest.approx(20, abs=2)
        peaks.append(frame[:14].max())
    assert 31.5 < peaks[0] < 33.5 and peaks[1] < peaks[0] - 1.5


def test_simulated_noise_is_as_asked_and_doubles_towards_the_corners():
    frames = thermal_scenes.film(300, present=False, busy=0, noise=0.3).frames
    spread = np.subtract(*np.nanpercentile(frames, (84, 16), axis=0)) / 2
    assert spread[10:14, 14:18].mean() == pytest.approx(0.33, abs=0.04)
    assert spread[::23, ::31].mean() == pytest.approx(0.63, abs=0.08)


def test_simulated_hands_span_both_sides_all_faces_and_the_frames_edge():
    scenes = thermal_scenes.stills(600, lens=110)
    before = scenes.states.copy()
    expose(scenes.states, scenes.camera, RNG)
    np.testing.assert_array_equal(scenes.states, before)
    centres, axes = state.centres_of(scenes.states), state.axes_of(scenes.states)
    distances = np.linalg.norm(centres, axis=1)
    facing = (axes[:, :, 2] * centres).sum(1) / distances
    assert distances.min() < 90 and distances.max() > 550 and 0.4 < (np.linalg.det(axes) < 0).mean() < 0.6
    assert min((facing < -0.7).mean(), (facing > 0.7).mean(), (np.abs(facing) < 0.4).mean()) > 0.05
    assert (np.abs(scenes.camera.project(scenes.states[:, :3]) - (15.5, 11.5)) > (16, 12)).any(1).mean() > 0.1
