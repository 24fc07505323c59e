import numpy as np
import pytest

from rbfhand.geometry.camera import Camera
from rbfhand.geometry.lens import Lens
from rbfhand.thermal.mlx90640 import LENSES, SHAPE

CAMERAS = Camera(30, 26, 14, 12.5), *LENSES.values(), Lens.spanning(90, 70, SHAPE, bulge=1.0)


@pytest.mark.parametrize(("lens", "field"), [(55, (55, 35)), (110, (110, 75))])
def test_the_frames_edges_lie_at_the_datasheets_angles(lens, field):
    rays = LENSES[lens].rays(np.array([[31.5, 11.5], [15.5, 23.5]]))
    np.testing.assert_allclose(2 * np.degrees(np.arccos(rays[:, 2])), field, atol=1e-6)


@pytest.mark.parametrize("camera", CAMERAS)
def test_unprojecting_undoes_projecting(camera):
    points = np.random.default_rng(0).uniform((-250, -150, 200), (250, 150, 900), (200, 3))
    np.testing.assert_allclose(camera.unproject(points[:, 2], camera.project(points)), points, atol=1e-6)


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_frames_points_and_rays_project_to_their_pixels(camera):
    depth, pixels = np.random.default_rng(0).uniform(100, 900, SHAPE), np.indices(SHAPE[::-1]).T
    np.testing.assert_allclose(camera.unproject(depth)[..., 2], depth)
    for points in (camera.unproject(depth), 300 * camera.rays(pixels)):
        np.testing.assert_allclose(camera.project(points), pixels, atol=1e-6)
