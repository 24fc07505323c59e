"""Posing a user's rigged hand by linear blend skinning, so that its joints land on a state's.

The rig's own proportions give way to the state's, because the state is the label. What stays is the skin.
It hangs on handles, each an origin and three axes: one for each bone of a digit, one for each joint of
the palm, and two along the forearm. A point keeps its coordinates in its handle.
"""

from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.hand import anatomy, state
from rbfhand.hand.kinematics import nodes_of
from rbfhand.synth.mesh.bones import ELSEWHERE, FOREARM, PALM, Skeleton, find_skeleton
from rbfhand.synth.mesh.gltf import Model
from rbfhand.synth.mesh.tessellate import CapsuleMesh
from rbfhand.synth.poses.inverse import PALM_JOINTS, REST_PALM, bones_of, fit_angles, to_hand, unit

MOST_TRIANGLES = 100_000  # of the hand and forearm
_BONE_JOINTS = [joint for chain in anatomy.CHAINS for joint in chain[1:4]]
_NEAR_ARM, _FAR_ARM, _HANDLES = 21, 22, 23
_ARM = float(anatomy.BONES[5, 0])  # [mm]
_WRIST_BLEND = (15.0, 45.0)  # between these distances behind the wrist, the palm's skin becomes the forearm's [mm]
_REACH = 1000.0  # no skin is this far from the wrist [mm]
_WORST_FIT = 20.0  # of the rest pose [mm]


class Rig:
    """The hand of a glTF model, with our forearm unless it has its own."""

    two_sided = True  # an artist's mesh may be open, or wound either way

    def __init__(self, model: Model) -> None:
        from scipy.sparse import csr_array

        skeleton = find_skeleton(model)
        faces, vertex, part, weight, point = _cut_out(model, skeleton)
        joints, point, angles = _rest_pose(model, skeleton, part, weight, point)
        shares = _shares(part, point, joints)
        arm = shares[:, _NEAR_ARM] + shares[:, _FAR_ARM] > 0.5
        has_arm = arm.any() and np.linalg.norm(point[arm], axis=1).max() > _ARM / 2
        far = point[arm & (np.linalg.norm(point, axis=1) > _ARM / 2)]
        towards = unit(far.min(0) + far.max(0)) if has_arm else anatomy.REST_AXES[5, 1]
        origins, axes = _rest_handles(joints, angles, towards)

        influence, handle = np.nonzero(shares)
        local = np.einsum("ni,nij->nj", point[influence] - origins[handle], np.linalg.inv(axes)[handle])
        values = np.c_[local, np.ones(len(local))] * (weight[influence] * shares[influence, handle])[:, None]
        places = (np.repeat(vertex[influence], 4), (4 * handle[:, None] + np.arange(4)).ravel())
        self._skin = csr_array((values.ravel(), places), (vertex.max() + 1, 4 * _HANDLES), np.float32)
        self._forearm = None if has_arm else CapsuleMesh(anatomy.HAND_CAPSULES)
        self.faces: Array = faces if self._forearm is None else np.r_[faces, self._forearm.faces + vertex.max() + 1]

    def vertices(self, states: Array) -> Array:
        """The vertices (N, V, 3) of states (N, STATE), in the camera frame [mm]."""
        handles = _handles(states).reshape(len(states), -1, 3)
        vertices = np.stack([self._skin @ matrix for matrix in handles])
        return vertices if self._forearm is None else np.concatenate([vertices, self._forearm.vertices(states)], 1)


def _cut_out(model: Model, skeleton: Skeleton) -> tuple[Array, ...]:
    """The faces that mostly the hand and forearm move, and the vertices, parts, weights and points of those."""
    part = skeleton.parts[model.node]
    ours = part != ELSEWHERE
    count = max(model.faces.max(initial=0), model.vertex.max(initial=0)) + 1
    held = np.bincount(model.vertex[ours], model.weight[ours], count)
    faces = model.faces[(held[model.faces] >= 0.5).all(1)]
    if len(faces) > MOST_TRIANGLES:
        raise InputError(f"the hand in {model.path} has {len(faces):,} triangles, and the limit is {MOST_TRIANGLES:,}")
    used, corners = np.unique(faces, return_inverse=True)
    ours &= np.isin(model.vertex, used)
    for digit, name in enumerate(anatomy.DIGITS):
        if not (part[ours] // 3 == digit).any():
            raise InputError(f"{model.path} has no skin on its {name} bones: export it with skinning weights")
    vertex = model.vertex[ours]
    weight = model.weight[ours] / held[vertex]
    return corners.reshape(-1, 3), np.searchsorted(used, vertex), part[ours], weight, model.point[ours]


def _rest_pose(model: Model, skeleton: Skeleton, part: Array, weight: Array, point: Array) -> tuple[Array, ...]:
    """The rig's joints (21, 3) and points as a right hand in our frame [mm], and its angles (20,) [rad]."""
    joints, point = (places - model.origins[skeleton.joints[0]] for places in (model.origins[skeleton.joints], point))
    scale = np.linalg.norm(to_hand(joints[None], False)[0, :, 0]) + 1e-30
    for digit in range(5):
        tip = 4 + 4 * digit
        beyond = (anatomy.RADII[anatomy.FIRST_PAD + digit] - anatomy.TIP_INSET) / scale
        skin = point[(part == 3 * digit + 2) & (weight > 0.5)] - joints[tip - 1]
        given = skeleton.joints[tip] >= 0
        guess = joints[tip] - joints[tip - 1] if given else 0.75 * (joints[tip - 1] - joints[tip - 2])
        joints[tip] = joints[tip - 1] + (_last_bone(skin, guess if given else None, beyond) if len(skin) else guess)
    fits = [fit_angles(joints[None], left) for left in (False, True)]
    errors = [float(error[0]) for _, error in fits]
    # A flat hand is nearly its own mirror image, so the names decide unless the shape clearly disagrees.
    left = min((False, True), key=lambda left: errors[left] / (2 if left == skeleton.left else 1))
    if not errors[left] < _WORST_FIT:
        raise InputError(f"the bones in {model.path} have a hand's names but not its shape: check names and pose")
    matrix = to_hand(joints[None], left)[0]
    if np.abs(point).max() * scale > _REACH:
        raise InputError(f"the skin in {model.path} is far from its bones: apply its transforms and export it again")
    return joints @ matrix, point @ matrix, fits[left][0][0]


def _last_bone(skin: Array, direction: Array | None, beyond: float) -> Array:
    """A last bone that stops `beyond` short of the end of its skin (P, 3), which is relative to its start.

    A tip bone gives only the direction: rigs put it anywhere from the middle of the pad to the air past the nail.
    """
    if direction is None:
        reach = np.linalg.norm(skin, axis=1)
        direction = np.unique(skin[reach >= 0.6 * reach.max()], axis=0).mean(0)
    return unit(direction) * ((skin @ unit(direction)).max() - beyond)


def _shares(part: Array, point: Array, joints: Array) -> Array:
    """How each point's weight divides among the handles (I, _HANDLES)."""
    shares = np.zeros((len(part), _HANDLES))
    digits = np.flatnonzero(part < PALM)
    shares[digits, part[digits]] = 1
    arm = np.where(part == PALM, np.interp(-point[:, 1], _WRIST_BLEND, (0, 1)), part == FOREARM)
    nearness = 1 / (((point[:, None] - joints[PALM_JOINTS]) ** 2).sum(-1) + 1e-3)
    shares[:, PALM:_NEAR_ARM] = nearness / nearness.sum(1, keepdims=True) * ((part == PALM) * (1 - arm))[:, None]
    far = np.interp(np.linalg.norm(point, axis=1), (_WRIST_BLEND[1], _ARM), (0, 1))
    shares[:, _NEAR_ARM], shares[:, _FAR_ARM] = arm * (1 - far), arm * far
    return shares


def _hinges(spreads: Array) -> Array:
    """The axes (..., 6, 3) that chains bend about, in the hand's frame, at spreads (..., 6) [rad]."""
    side, along = anatomy.REST_AXES[:, 0], anatomy.REST_AXES[:, 1]
    return side * np.cos(spreads)[..., None] - along * np.sin(spreads)[..., None]


def _bone_axes(bones: Array, hinges: Array) -> Array:
    """Rows (..., 3, 3): a unit vector along the hinge, the bone itself, and a unit vector across both."""
    across = unit(np.cross(hinges, bones))
    return np.stack([np.cross(unit(bones), across), bones, across], axis=-2)


def _rest_handles(joints: Array, angles: Array, arm: Array) -> tuple[Array, Array]:
    """The handles' origins (_HANDLES, 3) and axes (_HANDLES, 3, 3) in the rig's rest pose."""
    side, along = anatomy.REST_AXES[5, :2] @ arm
    hinges = _hinges(np.r_[angles[::4], np.arctan2(side, abs(along))])
    palm = joints[PALM_JOINTS]
    width, length = (palm[2, 0] - palm[5, 0]) / (REST_PALM[2, 0] - REST_PALM[5, 0]), palm[2:, 1].sum()
    axes: list[Any] = [
        _bone_axes(bones_of(joints), hinges[:5, None]).reshape(15, 3, 3),
        [np.diag([width, length / REST_PALM[2:, 1].sum(), 1])] * len(PALM_JOINTS),
        [_bone_axes(arm * _ARM, hinges[5])] * 2,
    ]
    return joints[[*_BONE_JOINTS, *PALM_JOINTS, 0, 0]], np.concatenate(axes)


def _handles(states: Array) -> Array:
    """Each handle's three axes and then its origin (N, _HANDLES, 4, 3), in the camera frame [mm]."""
    upright = state.neutral(len(states))
    upright[:, state.ANGLES :] = states[:, state.ANGLES :]
    upright[:, state.SIZE] = anatomy.SIZE
    nodes, hinges = nodes_of(upright)[..., :3], _hinges(upright[:, state.ANGLES : state.FOREARM + 1 : 4])
    handles = np.zeros((len(states), _HANDLES, 4, 3), np.float32)
    handles[:, :, 3] = nodes[:, [*_BONE_JOINTS, *PALM_JOINTS, 0, 0]]
    handles[:, :PALM, :3] = _bone_axes(bones_of(nodes[:, :21]), hinges[:, :5, None]).reshape(-1, 15, 3, 3)
    handles[:, PALM:_NEAR_ARM, :3] = np.eye(3)
    handles[:, _NEAR_ARM:, :3] = _bone_axes(nodes[:, anatomy.ELBOW], hinges[:, 5])[:, None]

    thickness, girth = states[:, state.THICKNESS, None], states[:, state.GIRTH, None]
    stretch = np.ones((len(states), _HANDLES, 4), np.float32)
    stretch[..., 0] = stretch[..., 2] = thickness
    stretch[:, PALM:_NEAR_ARM, 0] = states[:, state.WIDTH, None]
    stretch[:, PALM:_NEAR_ARM, 1] = 2 - states[:, state.FINGERS, None]
    stretch[:, _FAR_ARM, 0:3:2] = girth
    stretch[girth[:, 0] == 0, _NEAR_ARM:, 1] = (0.2, 0)  # the arm shrinks to a stump that closes the wrist
    scale = states[:, state.SIZE, None, None, None] / anatomy.SIZE
    handles = (handles * stretch[..., None] * scale) @ np.swapaxes(state.axes_of(states), 1, 2)[:, None]
    handles[:, :, 3] += states[:, None, :3]
    return handles.astype(np.float32)
