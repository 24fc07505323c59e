"""Depth frames of triangle meshes, through pyrender.

A draw has a high fixed cost, so many frames share one: they lie below each other in a strip. Each
mesh is cut off at its frame's top and bottom and then sheared, which moves its picture down by whole rows.
"""

import threading
from functools import lru_cache
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.kernels.jit import f32, helper, kernel
from rbfhand.synth.render.capsules import NEAR

_FAR = 100_000.0  # [mm]
_TO_OPENGL = np.diag([1.0, -1, -1, 1])
_thread = threading.local()  # an OpenGL context belongs to the thread that made it
_starting = threading.Lock()


def rasterise(
    vertices: Array, faces: Array, two_sided: bool, camera: Camera, shape: tuple[int, int], slots: int
) -> Array:
    """Depth frames (N, height, width) [mm] of N <= `slots` meshes with vertices (N, V, 3) in the camera frame [mm].

    Unless they are `two_sided`, faces (F, 3) show only where their corners run anticlockwise.
    """
    height, width = shape
    top, bottom = (-0.5 - camera.cy) / camera.fy, (height - 0.5 - camera.cy) / camera.fy
    triangles = np.empty((3 * len(vertices) * len(faces), 3, 3), np.float32)  # two cuts leave at most three
    count = _lay_out(vertices, faces, two_sided, f32(top), f32(bottom), triangles, np.empty((2, 8, 3), np.float32))
    if not count:
        return np.zeros((len(vertices), *shape), np.float32)
    return _draw(triangles[:count], camera, slots * height, width).reshape(slots, *shape)[: len(vertices)]


def _draw(triangles: Array, camera: Camera, height: int, width: int) -> Array:
    with _starting:
        import pyrender

        if not hasattr(_thread, "context"):
            _thread.context = lru_cache(4)(pyrender.OffscreenRenderer)
        context: Any = _thread.context(width, height)
    scene = pyrender.Scene()
    # OpenGL has the first pixel's centre at (0.5, 0.5).
    lens = pyrender.IntrinsicsCamera(camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5, znear=NEAR, zfar=_FAR)
    scene.add(lens, pose=_TO_OPENGL)
    node = scene.add(pyrender.Mesh([pyrender.Primitive(triangles.reshape(-1, 3))]))
    # SEG turns multisampling off, which would take depths away from the pixels' centres.
    return context.render(scene, pyrender.RenderFlags.DEPTH_ONLY | pyrender.RenderFlags.SEG, {node: 255})


@kernel
def _lay_out(
    vertices: Array, faces: Array, two_sided: bool, top: float, bottom: float, triangles: Array, scratch: Array
) -> int:
    """Fill `triangles` with what shows between the slopes y/z `top` and `bottom`, and count them."""
    count, polygon, spare = 0, scratch[0], scratch[1]
    for i in range(len(vertices)):
        points, shear = vertices[i], f32(i) * (bottom - top)
        for face in range(len(faces)):
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            x, y, z = points[a, 0], points[a, 1], points[a, 2]
            ux, uy, uz = points[b, 0] - x, points[b, 1] - y, points[b, 2] - z
            vx, vy, vz = points[c, 0] - x, points[c, 1] - y, points[c, 2] - z
            away = x * (uy * vz - uz * vy) + y * (uz * vx - ux * vz) + z * (ux * vy - uy * vx)
            if away > 0 and two_sided:
                b, c = c, b
            elif not away < 0:
                continue
            corners, inside = 3, True
            for corner in range(3):
                vertex = a if corner == 0 else b if corner == 1 else c
                for axis in range(3):
                    polygon[corner, axis] = points[vertex, axis]
                inside &= top * points[vertex, 2] <= points[vertex, 1] <= bottom * points[vertex, 2]
            if not inside:
                corners = _cut(spare, _cut(polygon, 3, top, f32(1), spare), bottom, f32(-1), polygon)
            for last in range(2, min(corners, 5)):
                for corner in range(3):
                    source = last + corner - 2 if corner else 0
                    triangles[count, corner, 0] = polygon[source, 0]
                    triangles[count, corner, 1] = polygon[source, 1] + shear * polygon[source, 2]
                    triangles[count, corner, 2] = polygon[source, 2]
                count += 1
    return count


@helper
def _cut(polygon: Array, corners: int, slope: float, sign: float, out: Array) -> int:
    """Keep the part of a convex polygon where y - slope × z has this sign. Returns its number of corners."""
    count = 0
    for i in range(corners):
        j = i + 1 if i + 1 < corners else 0
        here, there = sign * (polygon[i, 1] - slope * polygon[i, 2]), sign * (polygon[j, 1] - slope * polygon[j, 2])
        if here >= 0:
            for axis in range(3):
                out[count, axis] = polygon[i, axis]
            count += 1
        if (here >= 0) != (there >= 0):
            for axis in range(3):
                out[count, axis] = polygon[i, axis] + here / (here - there) * (polygon[j, axis] - polygon[i, axis])
            count += 1
    return count
