"""The renderer that draws triangle meshes with pyrender: our own hand's, or a rigged glTF hand."""

import os
import sys
from pathlib import Path

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError, check_extra
from rbfhand.geometry.camera import Camera
from rbfhand.hand.state import neutral
from rbfhand.synth.mesh.gltf import read_gltf
from rbfhand.synth.mesh.raster import rasterise
from rbfhand.synth.mesh.rig import Rig
from rbfhand.synth.mesh.tessellate import CapsuleMesh

_STRIP_HANDS = 32  # drawn at once, one below the other
_STRIP_ROWS = 4096
_STRIP_TRIANGLES = 500_000


class MeshRenderer:
    """Draws the hand's capsules as a mesh, or the skin of the rigged hand in a .glb or .gltf file."""

    def __init__(self, gltf: Path | None = None) -> None:
        check_extra("mesh", "the mesh renderer", "pygltflib", "pyrender", "trimesh")
        if sys.platform == "linux":
            os.environ.setdefault("PYOPENGL_PLATFORM", "osmesa")
        self._mesh: CapsuleMesh | Rig
        if gltf is None:
            self._mesh, self.identity = CapsuleMesh(), "mesh"
        else:
            model = read_gltf(Path(gltf))
            self._mesh, self.identity = Rig(model), f"mesh-{model.digest}"
        _check_opengl()

    def render(self, states: Array, camera: Camera, shape: tuple[int, int]) -> Array:
        mesh = self._mesh
        hands = max(1, min(_STRIP_HANDS, _STRIP_ROWS // shape[0], _STRIP_TRIANGLES // len(mesh.faces)))
        frames = np.empty((len(states), *shape), np.float32)
        for start in range(0, len(states), hands):
            vertices = mesh.vertices(states[start : start + hands])
            frames[start : start + hands] = rasterise(vertices, mesh.faces, mesh.two_sided, camera, shape, hands)
        return frames


def _check_opengl() -> None:
    """Draw one hand. Each OpenGL platform fails in its own way, hence the wide net."""
    mesh, state = CapsuleMesh(), neutral(1)
    state[:, 2] = 500
    vertices = mesh.vertices(state)
    try:
        rasterise(vertices, mesh.faces, False, Camera.centred((8, 8), 8), (8, 8), 1)
    except Exception as error:
        platform = os.environ.get("PYOPENGL_PLATFORM", "the default platform")
        raise InputError(
            f"the mesh renderer cannot start OpenGL on {platform} ({type(error).__name__}): install OSMesa "
            "(Debian: apt install libosmesa6) and set PYOPENGL_PLATFORM=osmesa"
        ) from error
