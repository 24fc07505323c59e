import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import state
from rbfhand.synth.mesh.raster import rasterise
from rbfhand.synth.mesh.renderer import MeshRenderer
from rbfhand.synth.poses import prior
from rbfhand.synth.render.capsules import CapsuleRenderer

pytestmark = pytest.mark.usefixtures("opengl")
CAMERA, SHAPE = Camera(150, 128, 41.3, 36.8), (62, 96)


def scattered(count, distance=500):
    """Right and left hands, a third of them with no forearm."""
    rng = np.random.default_rng(0)
    hands = prior.hands(prior.articulations(count, rng), rng)
    axes = to_matrices(rng.normal(size=(count, 4)))
    axes[::2] *= state.MIRROR
    state.place(hands, axes, rng.normal((0, 0, distance), 15, (count, 3)))
    hands[::3, state.GIRTH] = 0
    return hands


@pytest.mark.parametrize(
    ("camera", "shape", "distance"),
    [(CAMERA, SHAPE, 500), (Camera(60, 70, 20, 45.5), (81, 53), 150), (Camera(900, 900, 40, 30), SHAPE, 3000)],
)
def test_agrees_with_the_capsule_renderer(camera, shape, distance):
    hands = scattered(40, distance)
    exact, mesh = (renderer.render(hands, camera, shape) for renderer in (CapsuleRenderer(), MeshRenderer()))
    both, either = (exact > 0) & (mesh > 0), (exact > 0) | (mesh > 0)
    assert mesh.dtype == np.float32
    assert (both.sum((1, 2)) / either.sum((1, 2))).min() > 0.95
    assert np.median(np.abs(mesh - exact)[both]) < 0.35
    assert abs(np.median((mesh - exact)[both])) < 0.15


@pytest.mark.parametrize("two_sided", [False, True])
def test_each_frame_shows_its_own_slanted_plane_at_the_pixel_centres(two_sided):
    slopes = np.array([[0.8, 0.5], [-0.6, 0.9], [0.3, -0.7]])
    corners = np.array([[-3, -3], [3, -3], [0, 4]]) * 150.0
    vertices = np.array([np.c_[corners, 500 + corners @ slope] for slope in slopes], np.float32)
    camera = Camera(400, 300, 41.3, 36.8)
    frames = rasterise(vertices, np.array([[0, 1, 2] if two_sided else [0, 2, 1]]), two_sided, camera, SHAPE, 4)
    rays = camera.unproject(np.ones(SHAPE))[..., :2]
    np.testing.assert_allclose(frames, [500 / (1 - rays @ slope) for slope in slopes], atol=0.03)


def test_a_hand_out_of_view_leaves_its_frame_empty():
    hands, renderer = scattered(4), MeshRenderer()
    hands[1, 1] += 900  # below the frame, where the next one lies in the strip
    hands[2, 2] -= 1500
    assert renderer.render(hands, CAMERA, SHAPE).any((1, 2)).tolist() == [True, False, False, True]
    assert not renderer.render(hands[1:3], CAMERA, SHAPE).any()
    assert renderer.render(hands[:0], CAMERA, SHAPE).shape == (0, *SHAPE)


def test_threads_and_pickled_copies_draw_the_same_bits():
    renderer = MeshRenderer()
    jobs = [(hands, CAMERA, (62, 96 - i % 2)) for i, hands in enumerate(np.split(scattered(96), 12))]
    expected = [renderer.render(*job) for job in jobs]
    copy = pickle.loads(pickle.dumps(renderer))
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(lambda job: copy.render(*job), jobs)), expected)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrender", None)
    with pytest.raises(InputError, match=r'pip install "\.\[mesh\]"'):
        MeshRenderer()


def test_no_opengl_says_what_to_install():
    code = "from rbfhand.synth.mesh.renderer import MeshRenderer; MeshRenderer()"
    environment = os.environ | {"PYOPENGL_PLATFORM": "none"}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert "InputError" in run.stderr.splitlines()[-1]
    assert "libosmesa6" in run.stderr.splitlines()[-1]
