import base64
import json
import pickle
import struct

import numpy as np
import pytest

from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import to_matrices
from rbfhand.hand import anatomy, state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.mesh import gltf, rig
from rbfhand.synth.mesh.renderer import MeshRenderer
from rbfhand.synth.mesh.tessellate import CapsuleMesh
from rbfhand.synth.poses import prior
from rbfhand.synth.render.capsules import CapsuleRenderer

pytestmark = pytest.mark.usefixtures("opengl")
CAMERA, SHAPE = Camera(190, 170, 52.3, 44.8), (96, 110)
CURLED = np.radians([10, 15, 25, 20, 12, 20, 35, 15, 0, 30, 40, 20, -8, 35, 30, 25, -20, 25, 45, 20])
XR = ("metacarpal", "phalanx-proximal", "phalanx-intermediate", "phalanx-distal", "tip")
FINGERS = ("index", "middle", "ring", "pinky")


def scheme(wrist, pattern, thumb, finger, arm=None):
    """Names of the wrist, the forearm and each digit's metacarpal, three bones and tip. None leaves a bone out."""
    digits = [("thumb", (None, *thumb)), *((name, finger) for name in FINGERS)]
    rows = [[None if bone is None else pattern(digit, bone) for bone in bones] for digit, bones in digits]
    return wrist, arm, rows


def mixamo(side):
    prefix, bones = f"mixamorig:{side}", (1, 2, 3, 4)
    return scheme(
        f"{prefix}Hand", lambda d, b: f"{prefix}Hand{d.title()}{b}", bones, (None, *bones), f"{prefix}ForeArm"
    )


WEBXR = scheme("wrist", lambda d, b: f"{d}-{b}" if d == "thumb" else f"{d}-finger-{b}", XR[:2] + XR[3:], XR)
RIGIFY = scheme("DEF-hand.L", lambda d, b: f"DEF-f_{d}.0{b}.L", (1, 2, 3, None), (None, 1, 2, 3, None))
UNREAL = scheme("hand_r", lambda d, b: f"{d}_{b}_r", ("01", "02", "03", None), ("metacarpal", "01", "02", "03", None))
VRM = scheme(
    "leftHand",
    lambda d, b: f"left{d.title().replace('Pinky', 'Little')}{b}",
    ("Metacarpal", "Proximal", "Distal", None),
    (None, "Proximal", "Intermediate", "Distal", None),
)
MEDIAPIPE = scheme(
    "WRIST", lambda d, b: f"{d.upper()}_{b}", ("CMC", "MCP", "IP", "TIP"), (None, "MCP", "PIP", "DIP", "TIP")
)
NUMBERED = scheme("b_r_wrist", lambda d, b: f"b_r_{d}{b}", (1, 2, 3, None), (0, 1, 2, 3, None))


class Writer:
    """Builds a glTF file from our own hand, each end of a capsule fixed to one bone."""

    def __init__(self):
        self.blob, self.world, self.rng = b"", [], np.random.default_rng(0)
        lists = ("nodes", "meshes", "skins", "accessors", "bufferViews")
        self.json = {"asset": {"version": "2.0"}} | {name: [] for name in lists}

    def array(self, values, dtype, kind, **more):
        values = np.ascontiguousarray(values, dtype)
        stride = values[0].nbytes + 4 * (kind == "VEC3")
        data = b"".join(row.tobytes().ljust(stride) for row in values) if kind == "VEC3" else values.tobytes()
        view = {"buffer": 0, "byteOffset": len(self.blob), "byteLength": len(data)}
        self.json["bufferViews"].append(view | ({"byteStride": stride} if kind == "VEC3" else {}))
        self.blob += data + bytes(-len(data) % 4)
        index, component = len(self.json["accessors"]), {"u1": 5121, "u2": 5123, "f4": 5126}[dtype]
        accessor = {"bufferView": index, "componentType": component, "count": len(values), "type": kind}
        self.json["accessors"].append(accessor | more)
        return index

    def bone(self, name, origin, parent):
        """A node with axes of its own, which say nothing about the hand's."""
        nodes, quaternion = self.json["nodes"], self.rng.normal(size=4)
        above = np.eye(4) if parent is None else self.world[parent]
        local = np.eye(4)
        local[:3] = np.c_[to_matrices(quaternion), np.linalg.solve(above, np.r_[origin, 1])[:3]]
        parts = {"rotation": list(quaternion / np.linalg.norm(quaternion)), "translation": list(local[:3, 3])}
        nodes.append({"name": name} | (parts if len(nodes) % 2 else {"matrix": list(local.T.ravel())}))
        self.world.append(above @ local)
        if parent is not None:
            nodes[parent].setdefault("children", []).append(len(nodes) - 1)
        return len(nodes) - 1

    def hand(self, names, left=False, unit=1.0, angles=0, flat=False, shape=(180, 1, 1, 1), at=0):
        wrist_name, arm_name, rows = names
        rest = state.neutral(1)
        rest[0, state.ANGLES : state.FOREARM], rest[0, state.SHAPE :] = angles, shape
        state.place(rest, to_matrices(self.rng.normal(size=(1, 4))) * (state.MIRROR if left else 1), at + np.ones(3))
        mesh, joints = CapsuleMesh(), joints_of(rest)[0] * unit
        root = self.bone("Armature", joints[0] + 300 * unit, None)
        arm = self.bone(arm_name, joints[0] - state.axes_of(rest)[0, :, 1] * 250 * unit, root) if arm_name else root
        wrist = self.bone(wrist_name, joints[0], arm)
        owners = [wrist] * anatomy.HAND_CAPSULES + [arm] * 2
        for digit, row in enumerate(rows):
            chain, parent = joints[list(anatomy.CHAINS[digit])], wrist
            chain[0] += 0.3 * (chain[1] - chain[0])
            for index, (name, origin) in enumerate(zip(row, chain, strict=True)):
                if name:
                    parent = self.bone(name, origin, root if flat else parent)
                    if 1 <= index <= 3:
                        owners[3 * digit + index - 1] = parent
                    elif index == 0:
                        owners[14 + digit] = parent
        capsules = mesh.vertices(rest).reshape(len(owners), -1, 3) * unit
        ends = np.where(anatomy.CAPSULES == 2, owners[0], np.array(owners)[:, None])
        ends[0, 0] = ends[-2:, 0] = wrist
        owners = ends[:, (mesh._template[:, 2] > 0).astype(int)]
        faces = mesh.faces[: len(mesh.faces) // len(owners)]
        self.skin(capsules[:15], faces, owners[:15])
        end = len(owners) if arm_name else anatomy.HAND_CAPSULES
        self.skin(capsules[15:end], faces, owners[15:end])
        if arm_name:  # a body, right next to the hand
            self.skin(capsules[-1:] + 60 * unit, faces, np.full_like(owners[-1], root))
        return self

    def skin(self, capsules, faces, owners):
        bones, slots = np.unique(np.ravel(owners), return_inverse=True)
        attributes = {
            "POSITION": self.array(capsules.reshape(-1, 3), "f4", "VEC3"),
            "JOINTS_0": self.array(np.outer(slots, (1, 0, 1, 0)), "u1", "VEC4"),
            "WEIGHTS_0": self.array(np.tile((200, 0, 55, 0), (len(slots), 1)), "u1", "VEC4", normalized=True),
        }
        corners = (faces + np.arange(len(capsules))[:, None, None] * capsules.shape[1]).ravel()
        primitive = {"attributes": attributes, "indices": self.array(corners, "u2", "SCALAR")}
        inverses = np.linalg.inv(np.array(self.world)[bones]).swapaxes(1, 2)
        self.json["skins"].append({"joints": bones.tolist(), "inverseBindMatrices": self.array(inverses, "f4", "MAT4")})
        self.json["meshes"].append({"primitives": [primitive]})
        self.json["nodes"].append(dict.fromkeys(("mesh", "skin"), len(self.json["meshes"]) - 1))
        self.world.append(np.eye(4))

    def save(self, path, uri=None):
        buffer = {"byteLength": len(self.blob)}
        if path.suffix == ".gltf":
            buffer["uri"] = uri or "data:application/octet-stream;base64," + base64.b64encode(self.blob).decode()
        text = json.dumps(self.json | {"buffers": [buffer]}).encode()
        if path.suffix == ".glb":
            chunks = ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.blob))
            body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
            text = b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body
        path.write_bytes(text)
        return path


@pytest.fixture(scope="module")
def hands():
    rng = np.random.default_rng(1)
    hands = prior.hands(prior.articulations(12, rng), rng)
    axes = to_matrices(rng.normal(size=(12, 4)))
    axes[::2] *= state.MIRROR
    state.place(hands, axes, np.array([0, 0, 500]))
    hands[::3, state.GIRTH] = 0
    return hands


def assert_like_capsules(path, hands):
    exact, drawn = (renderer.render(hands, CAMERA, SHAPE) for renderer in (CapsuleRenderer(), MeshRenderer(path)))
    both, either = (exact > 0) & (drawn > 0), (exact > 0) | (drawn > 0)
    assert (both.sum((1, 2)) / either.sum((1, 2))).min() > 0.93
    assert np.median(np.abs(drawn - exact)[both]) < 0.7


@pytest.mark.parametrize(
    ("names", "options", "file"),
    [
        (WEBXR, {"unit": 0.001, "flat": True}, "a.glb"),
        (WEBXR, {"left": True, "flat": True}, "a.glb"),
        (mixamo("Right"), {"unit": 0.1, "angles": CURLED}, "a.glb"),
        (RIGIFY, {"left": True, "unit": 0.001, "angles": CURLED}, "a.gltf"),
        (UNREAL, {"shape": (140, 1, 1.12, 0.9)}, "a.glb"),
        (UNREAL, {"left": True, "angles": CURLED}, "mirrored-but-not-renamed.glb"),
        (VRM, {"left": True}, "a.glb"),
        (MEDIAPIPE, {"unit": 40, "angles": CURLED}, "a.gltf"),
        (NUMBERED, {}, "a.glb"),
    ],
)
def test_a_rig_of_our_hand_renders_like_our_hand(tmp_path, hands, names, options, file):
    assert_like_capsules(Writer().hand(names, **options).save(tmp_path / file), hands)


def test_a_body_gives_its_right_hand_and_that_forearm(tmp_path, hands):
    writer = Writer().hand(mixamo("Left"), left=True, shape=(180, 1.8, 1, 1), at=90).hand(mixamo("Right"))
    path = writer.save(tmp_path / "body.glb")
    assert len(rig.Rig(gltf.read_gltf(path)).faces) == len(CapsuleMesh().faces)
    assert_like_capsules(path, hands)


def test_the_joints_of_another_hand_land_on_the_states(tmp_path, hands):
    writer = Writer().hand(MEDIAPIPE, left=True, angles=CURLED, shape=(230, 1, 0.82, 1.13))
    owners = list(range(1, 22))
    markers = np.repeat(np.array(writer.world)[owners, None, :3, 3], 3, axis=1)
    writer.skin(markers, np.array([[0, 1, 2]]), np.repeat(owners, 3))
    skin = rig.Rig(gltf.read_gltf(writer.save(tmp_path / "a.glb")))
    first = CapsuleMesh().vertices(hands).shape[1] // len(anatomy.CAPSULES) * anatomy.HAND_CAPSULES
    misses = np.linalg.norm(skin.vertices(hands)[:, first : first + 63 : 3] - joints_of(hands), axis=-1)
    assert np.delete(misses, [4, 8, 12, 16, 20], axis=1).max() < 0.01
    assert misses.max() < 2  # the fingertips follow the skin


def test_identity_follows_the_content_and_a_pickle_needs_no_file(tmp_path, hands):
    writer = Writer().hand(WEBXR)
    (tmp_path / "a b.bin").write_bytes(writer.blob)
    first = MeshRenderer(writer.save(tmp_path / "a.gltf", "a%20b.bin"))
    assert MeshRenderer(writer.save(tmp_path / "b.gltf", "a%20b.bin")).identity == first.identity
    (tmp_path / "a b.bin").write_bytes(bytes([writer.blob[0] ^ 1]) + writer.blob[1:])
    assert MeshRenderer(tmp_path / "a.gltf").identity not in (first.identity, MeshRenderer().identity)
    (tmp_path / "a b.bin").unlink()
    copy = pickle.loads(pickle.dumps(first))
    np.testing.assert_array_equal(copy.render(hands, CAMERA, SHAPE), first.render(hands, CAMERA, SHAPE))


@pytest.mark.parametrize(("mode", "faces"), [(5, [[0, 1, 2], [1, 2, 3]]), (6, [[0, 1, 2], [0, 2, 3]])])
def test_strips_fans_and_sparse_accessors(tmp_path, mode, faces):
    writer, points = Writer(), np.arange(12.0).reshape(1, 4, 3)
    writer.skin(points, np.array([[0, 1, 2]]), [writer.bone("bone", np.ones(3), None)] * 4)
    primitive = writer.json["meshes"][0]["primitives"][0]
    primitive.update(mode=mode, indices=None)
    writer.json["accessors"][primitive["attributes"]["POSITION"]]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": writer.array([2], "u2", "SCALAR"), "componentType": 5123},
        "values": {"bufferView": writer.array([-1, -2, -3], "f4", "SCALAR")},
    }
    model = gltf.read_gltf(writer.save(tmp_path / "a.glb"))
    points[0, 2] = -1, -2, -3
    assert model.faces.tolist() == faces
    np.testing.assert_allclose(model.point, points[0, model.vertex], atol=1e-4)


def refused(path, cause):
    with pytest.raises(InputError, match=cause) as error:
        MeshRenderer(path)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d.update(extensionsRequired=["KHR_draco_mesh_compression"]), "Draco"),
        (lambda d: d["asset"].update(version="1.0"), "not a glTF 2.0"),
        (lambda d: [node.pop("skin", 0) for node in d["nodes"]], "no skin"),
        (lambda d: [n.update(name="Bone") for n in d["nodes"] if "ring" in n.get("name", "")], "ring_mcp, ring_pip"),
        (lambda d: d["nodes"][-2].pop("skin"), "no skin on its index"),
        (lambda d: d["nodes"][1].update(translation=[900, 0, 0]), "not its shape"),
        (lambda d: d["nodes"][2].update(children=[0]), "its own ancestor"),
        (lambda d: d["nodes"][1].update(translation=[np.nan, 0, 0]), "not finite"),
        (lambda d: d["accessors"][0].update(count=10**9), "more than 1,000,000"),
        (lambda d: d["accessors"][0].update(byteOffset=64), "past the end"),
        (lambda d: d["skins"][0].update(joints=[999]), "damaged"),
    ],
)
def test_an_unusable_rig_names_its_cause(tmp_path, damage, cause):
    writer = Writer().hand(WEBXR, flat=True)
    damage(writer.json)
    refused(writer.save(tmp_path / "a.glb"), cause)


def test_skin_far_from_its_bones_is_refused(tmp_path):
    writer = Writer().hand(WEBXR)
    writer.skin(np.eye(3)[None] * 1e5, np.array([[0, 1, 2]]), [1] * 3)
    refused(writer.save(tmp_path / "a.glb"), "far from its bones")


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "a.glb"
    refused(path, "no such file")
    whole = Writer().hand(WEBXR).save(path).read_bytes()
    for data in (b"", b"solid hand\n", b"[1]", b"\xff\xd8", whole[:10], whole[:200], whole[:-5000]):
        path.write_bytes(data)
        refused(path, "not a glTF 2.0|damaged")


def test_buffers_stay_in_the_files_folder(tmp_path):
    writer, folder, outside = Writer().hand(WEBXR), tmp_path / "model", tmp_path / "a.bin"
    folder.mkdir()
    outside.write_bytes(writer.blob)
    (folder / "link.bin").symlink_to(outside)
    for uri in ("../a.bin", "%2E%2E/a.bin", str(outside), outside.as_uri(), "link.bin"):
        refused(writer.save(folder / "a.gltf", uri), "outside its folder")


@pytest.mark.parametrize(
    ("module", "limit", "cause"), [(gltf, "MOST_BYTES", "too large"), (rig, "MOST_TRIANGLES", "the limit is 1,000")]
)
def test_size_limits(tmp_path, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 1000)
    refused(Writer().hand(WEBXR).save(tmp_path / "a.glb"), cause)
