import numpy as np

from rbfhand.geometry.camera import Camera
from rbfhand.hand.anatomy import CAPSULES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth.render.capsules import CapsuleRenderer


def test_capsules_look_like_many_spheres(random_hands):
    camera, shape = Camera(70, 80, 21.3, 27), (50, 45)
    rays = camera.unproject(np.ones(shape)).reshape(-1, 1, 3)
    lengths = np.linalg.norm(rays, axis=-1)
    for hand, frame in zip(random_hands[:4], CapsuleRenderer().render(random_hands[:4], camera, shape), strict=True):
        ends = nodes_of(hand)[CAPSULES].astype(float)
        spheres = np.linspace(ends[:, 0], ends[:, 1], 120).reshape(-1, 4)
        along = rays[:, 0] @ spheres[:, :3].T / lengths
        chord = spheres[:, 3] ** 2 - (spheres[:, :3] ** 2).sum(1) + along**2
        expected = np.where(chord > 0, (along - np.sqrt(abs(chord))) / lengths, np.inf).min(1).reshape(shape)
        both = (frame > 0) & np.isfinite(expected)
        assert both.sum() > 80 and ((frame > 0) != np.isfinite(expected)).sum() <= 1
        assert np.percentile(abs(frame - expected)[both], 98) < 0.2
