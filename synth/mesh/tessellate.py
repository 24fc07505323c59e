"""The hand's capsules as a triangle mesh."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.anatomy import CAPSULES, HAND_CAPSULES
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import GIRTH
from rbfhand.kernels.jit import ONE, ZERO, f32, kernel

_SECTIONS, _RINGS = 12, 3  # around a capsule, and from each pole to its waist


class CapsuleMesh:
    """The capsules of `anatomy.CAPSULES` from `first` on, each a closed surface of its own."""

    two_sided = False

    def __init__(self, first: int = 0) -> None:
        from trimesh.creation import revolve

        polar = np.linspace(0, np.pi / 2, _RINGS + 1)
        cap = np.c_[np.sin(polar), 1 + np.cos(polar)]
        unit = revolve(np.r_[cap * (1, -1), cap[::-1]], sections=_SECTIONS)
        self._first, self._template = first, np.array(unit.vertices, np.float32)
        offsets = np.arange(len(CAPSULES) - first) * len(unit.vertices)
        self.faces: Array = (np.asarray(unit.faces) + offsets[:, None, None]).reshape(-1, 3)

    def vertices(self, states: Array) -> Array:
        """The vertices (N, V, 3) of states (N, STATE), in the camera frame [mm]."""
        capsules = nodes_of(states)[:, CAPSULES]
        capsules[states[:, GIRTH] == 0, HAND_CAPSULES:] = 0
        capsules = np.ascontiguousarray(capsules[:, self._first :]).reshape(-1, 2, 4)
        vertices = np.empty((len(capsules), len(self._template), 3), np.float32)
        _wrap(capsules, self._template, vertices)
        return vertices.reshape(len(states), -1, 3)


@kernel
def _wrap(capsules: Array, template: Array, out: Array) -> None:
    """Fit a template, with unit spheres at z = ±1, around capsules (C, 2, 4).

    The template's waists slide to where the capsule's cone touches its spheres. The vertices lie a little
    outside the surface, so that the flat faces between them lie on it on average.
    """
    swell = f32(np.pi / _SECTIONS / np.sin(np.pi / _SECTIONS)) ** 2
    for i in range(len(capsules)):
        ends = capsules[i]
        x, y, z = ends[1, 0] - ends[0, 0], ends[1, 1] - ends[0, 1], ends[1, 2] - ends[0, 2]
        length = max(np.sqrt(x * x + y * y + z * z), f32(1e-6))
        x, y, z = x / length, y / length, z / length
        taper = min(max((ends[0, 3] - ends[1, 3]) / length, f32(-0.999)), f32(0.999))
        ux, uy, uz = (y, -x, ZERO) if abs(z) < 0.7 else (ZERO, z, -y)
        norm = max(np.sqrt(ux * ux + uy * uy + uz * uz), f32(1e-6))
        ux, uy, uz = ux / norm, uy / norm, uz / norm
        vx, vy, vz = y * uz - z * uy, z * ux - x * uz, x * uy - y * ux
        narrowing = np.sqrt(ONE - taper * taper)
        for j in range(len(template)):
            end = 1 if template[j, 2] > 0 else 0
            height = template[j, 2] - f32(2 * end - 1)
            radius = ends[end, 3] * swell / (ONE + taper * height)
            u, v = template[j, 0] * narrowing * radius, template[j, 1] * narrowing * radius
            along = (height + taper) * radius
            out[i, j, 0] = ends[end, 0] + u * ux + v * vx + along * x
            out[i, j, 1] = ends[end, 1] + u * uy + v * vy + along * y
            out[i, j, 2] = ends[end, 2] + u * uz + v * vz + along * z
