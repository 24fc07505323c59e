"""Reading the skinned meshes of a glTF 2.0 file. Materials, animations and morph targets are ignored."""

import base64
import hashlib
import struct
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.rotations import to_matrices

MOST_BYTES = 100_000_000  # of a file and its buffers
MOST_ELEMENTS = 1_000_000  # vertices, and triangles, of all skinned meshes
_COMPRESSIONS = {
    "KHR_draco_mesh_compression": "Draco",
    "EXT_meshopt_compression": "meshopt",
    "KHR_meshopt_compression": "meshopt",
}
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError, struct.error)


@dataclass(frozen=True)
class Model:
    """B nodes, and a mesh whose vertices are each the weighted mean of a few of I points that nodes carry.

    Positions are in the file's units and in the pose that its nodes have.
    """

    path: Path
    digest: str  # of the file and its buffers
    names: list[str]
    parents: Array  # (B,), -1 for a root
    origins: Array  # (B, 3)
    faces: Array  # (F, 3)
    vertex: Array  # (I,)
    node: Array  # (I,)
    weight: Array  # (I,)
    point: Array  # (I, 3)


def read_gltf(path: Path) -> Model:
    """Read a .glb file, or a .gltf file whose buffers are embedded or in its folder."""
    data = _read(path, MOST_BYTES)
    document = _parse(path, data)
    for extension in document.extensionsRequired or ():
        if name := _COMPRESSIONS.get(str(extension)):
            raise InputError(f"{path} uses {name} compression: export it again without")
    try:
        with np.errstate(all="ignore"):
            return _Reader(path, data, document).model()
    except InputError:
        raise
    except _MALFORMED as error:
        raise InputError(f"{path} is a damaged glTF file: {' '.join(str(error).split())[:100]}") from error


def _read(path: Path, most: int) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"cannot read {path}: there is no such file")
        if path.stat().st_size > most:
            raise InputError(f"{path} is too large: a glTF file and its buffers may have {MOST_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _parse(path: Path, data: bytes) -> Any:
    from pygltflib import GLTF2

    try:
        with warnings.catch_warnings(action="ignore"):
            if data.startswith(b"glTF"):
                document = GLTF2.load_from_bytes(data)
            else:
                document = GLTF2.from_json(data.decode("utf-8-sig"), infer_missing=True)
        if not document.asset.version.startswith("2."):
            raise ValueError(document.asset.version)
    except _MALFORMED as error:
        raise InputError(f"{path} is not a glTF 2.0 file (.glb or .gltf), or it is damaged") from error
    return document


class _Reader:
    def __init__(self, path: Path, data: bytes, document: Any) -> None:
        self.path, self.document = path, document
        self.hash, self.room = hashlib.sha256(data), MOST_BYTES - len(data)
        self.buffers: dict[int, bytes] = {}

    def model(self) -> Model:
        nodes = self.document.nodes
        parts = [
            (self.document.skins[node.skin], primitive)
            for node in nodes
            if node.mesh is not None and node.skin is not None
            for primitive in self.document.meshes[node.mesh].primitives
            if primitive.mode in (_TRIANGLES, _STRIP, _FAN) and primitive.attributes.JOINTS_0 is not None
        ]
        if not parts:
            raise InputError(f"{self.path} has no skin: export the mesh with its armature and skinning weights")
        sizes = [self._size(primitive) for _, primitive in parts]
        if max(map(sum, zip(*sizes, strict=True))) > MOST_ELEMENTS:
            raise InputError(f"{self.path} has more than {MOST_ELEMENTS:,} vertices or triangles")
        parents, world = self._hierarchy()
        faces, influences, first = [], [], 0
        for (skin, primitive), (count, _) in zip(parts, sizes, strict=True):
            faces.append(self._faces(primitive, count) + first)
            influences += self._influences(skin, primitive, world, first)
            first += count
        vertex, node, weight, point = map(np.concatenate, zip(*influences, strict=True))
        if not (np.isfinite(point).all() and np.isfinite(world).all() and np.isfinite(weight).all()):
            raise ValueError("some numbers are not finite")
        weight = weight / np.bincount(vertex, weight)[vertex]
        names, digest = [str(node.name or "") for node in nodes], self.hash.hexdigest()[:16]
        origins = world[:, :3, 3]
        return Model(self.path, digest, names, parents, origins, np.concatenate(faces), vertex, node, weight, point)

    def _size(self, primitive: Any) -> tuple[int, int]:
        """About how many vertices and triangles a primitive has."""
        vertices = self.document.accessors[primitive.attributes.POSITION].count
        corners = vertices if primitive.indices is None else self.document.accessors[primitive.indices].count
        return vertices, corners // 3 if primitive.mode == _TRIANGLES else corners

    def _hierarchy(self) -> tuple[Array, Array]:
        """Each node's parent (B,) and its matrix to the world (B, 4, 4)."""
        nodes = self.document.nodes
        parents, world = np.full(len(nodes), -1), np.tile(np.eye(4), (len(nodes), 1, 1))
        for index, node in enumerate(nodes):
            parents[list(node.children or ())] = index
            if node.matrix:
                world[index] = np.reshape(node.matrix, (4, 4)).T
            else:
                rotation = to_matrices(np.array(node.rotation or (0, 0, 0, 1), float))
                world[index, :3] = np.c_[rotation * (node.scale or 1), node.translation or (0, 0, 0)]
        above = parents.copy()
        for _ in range(len(nodes).bit_length()):  # each round doubles the number of ancestors multiplied in
            child = above >= 0
            world[child], above[child] = world[above[child]] @ world[child], above[above[child]]
        if (above >= 0).any():
            raise ValueError("a node is its own ancestor")
        return parents, world

    def _faces(self, primitive: Any, vertices: int) -> Array:
        corners = np.arange(vertices) if primitive.indices is None else self._array(primitive.indices).ravel()
        corners = np.arange(vertices)[corners]  # fails on a corner that is no vertex
        if primitive.mode == _TRIANGLES:
            return corners.reshape(-1, 3)
        first = corners[:-2] if primitive.mode == _STRIP else np.full_like(corners[2:], corners[0])
        return np.c_[first, corners[1:-1], corners[2:]]

    def _influences(self, skin: Any, primitive: Any, world: Array, first: int) -> list[tuple[Array, ...]]:
        """Vertices, nodes, weights and points, for each set of four joints a vertex."""
        attributes, nodes = vars(primitive.attributes), np.arange(len(world))[skin.joints]
        matrices = world[nodes]
        if skin.inverseBindMatrices is not None:
            matrices = matrices @ self._array(skin.inverseBindMatrices).reshape(-1, 4, 4)[: len(nodes)].swapaxes(1, 2)
        positions = self._array(attributes["POSITION"])
        sets: list[tuple[Array, ...]] = []
        while attributes.get(f"JOINTS_{len(sets)}") is not None and len(sets) < 4:
            joints, weights = (self._array(attributes[f"{name}_{len(sets)}"]) for name in ("JOINTS", "WEIGHTS"))
            vertex, slot = np.nonzero(weights > 0)
            joint = joints[vertex, slot]
            points = np.einsum("nij,nj->ni", matrices[joint, :3, :3], positions[vertex]) + matrices[joint, :3, 3]
            sets.append((vertex + first, nodes[joint], weights[vertex, slot].astype(float), points))
        return sets

    def _array(self, index: int) -> Array:
        """An accessor's elements (count, width)."""
        accessor = self.document.accessors[index]
        if accessor.count > 3 * MOST_ELEMENTS:
            raise ValueError(f"accessor {index} is too long")
        shape = (accessor.count, _WIDTHS[accessor.type])
        kind = np.dtype(_COMPONENTS[accessor.componentType])
        values = np.zeros(shape, kind) if accessor.bufferView is None else self._view(accessor, shape, kind).copy()
        if sparse := accessor.sparse:
            rows = self._view(sparse.indices, (sparse.count, 1), np.dtype(_COMPONENTS[sparse.indices.componentType]))
            values[rows[:, 0]] = self._view(sparse.values, (sparse.count, shape[1]), kind)
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.normalized else values

    def _view(self, source: Any, shape: tuple[int, int], kind: np.dtype[Any]) -> Array:
        view = self.document.bufferViews[source.bufferView]
        if view.buffer not in self.buffers:
            self.buffers[view.buffer] = self._buffer(self.document.buffers[view.buffer].uri)
        data = np.frombuffer(self.buffers[view.buffer], np.uint8)[view.byteOffset or 0 :][: view.byteLength]
        start, stride = source.byteOffset or 0, view.byteStride or shape[1] * kind.itemsize
        if min(start, stride) < 0 or start + (shape[0] - 1) * stride + shape[1] * kind.itemsize > len(data):
            raise ValueError("an accessor reaches past the end of its buffer")
        return np.ndarray(shape, kind, data, start, (stride, kind.itemsize))

    def _buffer(self, uri: str | None) -> bytes:
        if uri is None:
            return self.document.binary_blob()
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        folder = self.path.parent.resolve()
        file = (folder / unquote(uri)).resolve()
        if ":" in uri or not file.is_relative_to(folder):
            raise InputError(f"{self.path} has a buffer outside its folder, {uri[:80]!r}: export it as one .glb file")
        data = _read(file, self.room)
        self.room -= len(data)
        self.hash.update(data)
        return data
