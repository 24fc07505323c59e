"""Which bones of a rig are our joints, told from their names.

A digit's bone has the digit's name and then a number or an anatomical word, as in `index-finger-phalanx-distal`,
`mixamorig:RightHandIndex3`, `DEF-f_index.03.R`, `index_03_r`, `rightIndexDistal` and `INDEX_FINGER_DIP`.
Names set the order, not the hierarchy, because many rigs are exported with all bones side by side.
"""

import re
from dataclasses import dataclass

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.hand.anatomy import DIGITS, JOINT_NAMES
from rbfhand.synth.mesh.gltf import Model

# The parts that a bone can move: 3 × digit + bone for the digits, and then these.
PALM, FOREARM, ELSEWHERE = 15, 16, -1

_DIGITS = {name: digit for digit, name in enumerate(DIGITS)} | {"pointer": 1, "pinky": 4, "pinkie": 4}
_SIDES = {"right": False, "r": False, "left": True, "l": True}
_METACARPAL, _TIP = -1, 1000
_RANKS = {
    **dict.fromkeys(("metacarpal", "meta", "cmc"), _METACARPAL),
    **dict.fromkeys(("proximal", "mcp"), 1),
    **dict.fromkeys(("intermediate", "middle", "medial", "pip"), 2),
    **dict.fromkeys(("distal", "dip", "ip"), 3),
}
_TIP_WORDS = {"tip", "end", "null", "nub"}
_WRIST_WORDS = {"wrist", "hand"}
_PALM_WORDS = {"palm", "metacarpal", "carpal", *_WRIST_WORDS}
_FOREARM_WORDS = re.compile("forearm|lowerarm|armlower|elbow")


@dataclass(frozen=True)
class Skeleton:
    """The nodes of one hand."""

    joints: Array  # (21,), -1 for a fingertip that the rig lacks
    parts: Array  # (B,), the part that each node moves
    left: bool | None  # what the names say


@dataclass(frozen=True)
class _Bone:
    node: int
    words: tuple[str, ...]
    left: bool | None
    digit: int | None
    rank: int | None
    weighted: bool


def find_skeleton(model: Model) -> Skeleton:
    """The rig's hand; of two, the right one."""
    weighted = np.bincount(model.node, minlength=len(model.names)) > 0
    bones = [_parse(node, name, bool(weighted[node])) for node, name in enumerate(model.names)]
    sides = [[bone for bone in bones if bone.left in (left, None)] for left in (False, True)]
    found = [_joints(side, model) for side in sides]
    missing = [[name for name, node in zip(JOINT_NAMES, joints, strict=True) if node < 0] for joints in found]
    missing = [[name for name in names if not name.endswith("tip")] for names in missing]
    left = len(missing[1]) < len(missing[0])
    if missing[left]:
        seen = ", ".join(repr(model.names[node][:40]) for node in np.flatnonzero(weighted)[:4])
        raise InputError(
            f"{model.path} has no bones for {', '.join(missing[left])}: name them as WebXR, Mixamo, Rigify, Unreal, "
            f"VRM or MediaPipe do (its first bones are {seen or 'without weights'})"
        )
    joints = found[left]
    return Skeleton(joints, _parts(sides[left], joints, model), bones[joints[5]].left)


def _parse(node: int, name: str, weighted: bool) -> _Bone:
    words = tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]{1,3}", name))
    left = next((_SIDES[word] for word in reversed(words) if word in _SIDES), None)
    at = next((at for at, word in enumerate(words) if word in _DIGITS), None)
    if at is None or "toe" in words:
        return _Bone(node, words, left, None, None, weighted)
    after = words[at + 1 :]
    ranks = (int(word) if word.isdigit() else _RANKS[word] for word in after if word.isdigit() or word in _RANKS)
    rank = _TIP if _TIP_WORDS.intersection(after) else next(ranks, None)
    return _Bone(node, words, left, _DIGITS[words[at]], rank, weighted)


def _ancestors(node: int, model: Model) -> list[int]:
    """A node and those above it, nearest first."""
    line = [node]
    while model.parents[line[-1]] >= 0:
        line.append(int(model.parents[line[-1]]))
    return line


def _joints(bones: list[_Bone], model: Model) -> Array:
    """The node (21,) at each joint, or -1. Of namesakes, such as a rig's controls, the one that moves skin wins."""
    bones = sorted(bones, key=lambda bone: (not bone.weighted, len(bone.words)))
    ranked: list[dict[int, _Bone]] = [{} for _ in DIGITS]
    for bone in bones:
        if bone.digit is not None and bone.rank is not None:
            ranked[bone.digit].setdefault(bone.rank, bone)
    lines = [_ancestors(digit[min(digit)].node, model) for digit in ranked if digit]
    shared = [node for node in lines[0] if all(node in line[1:] for line in lines)] if lines else []
    wrists = [bone for bone in bones if bone.digit is None and _WRIST_WORDS.intersection(bone.words)]
    wrists.sort(key=lambda bone: (not bone.weighted, [*shared, bone.node].index(bone.node), "wrist" not in bone.words))
    joints = np.full(21, -1)
    joints[0] = wrists[0].node if wrists else shared[0] if shared else -1
    for digit, by_rank in enumerate(ranked):
        tip = by_rank.pop(_TIP, None)
        chain = [by_rank[rank] for rank in sorted(by_rank) if digit == 0 or rank != _METACARPAL]
        if len(chain) > 3 and _starts_in_palm(chain, model.origins[joints[0]], model):
            chain = chain[1:]
        nodes = [bone.node for bone in chain[:4]]
        joints[1 + 4 * digit :][: len(nodes)] = nodes
        if tip:
            joints[4 + 4 * digit] = tip.node
    return joints


def _starts_in_palm(chain: list[_Bone], wrist: Array, model: Model) -> bool:
    """Whether a chain of four or more numbered bones has one too many at its start, not at its end."""
    if chain[0].digit == 0:
        return chain[0].rank == 0 and chain[3].weighted
    first, second = model.origins[[chain[0].node, chain[1].node]]
    return bool(np.linalg.norm(second - first) > np.linalg.norm(first - wrist))


def _parts(bones: list[_Bone], joints: Array, model: Model) -> Array:
    """A bone that is no joint moves what its name says, or else what its nearest known ancestor moves."""
    known = {}
    digits = joints[1:].reshape(5, 4)
    for bone in bones:
        if _FOREARM_WORDS.search("".join(bone.words)):
            known[bone.node] = FOREARM
        elif not bone.weighted:
            continue
        elif bone.digit is not None and bone.rank is not None:
            places = model.origins[[joints[0], *digits[bone.digit, :3]]]
            nearest = int(np.linalg.norm(places - model.origins[bone.node], axis=1).argmin())
            known[bone.node] = 3 * bone.digit + nearest - 1 if nearest and bone.rank > 0 else PALM
        elif _PALM_WORDS.intersection(bone.words):
            known[bone.node] = PALM
    known |= {int(node): 3 * digit + min(bone, 2) for (digit, bone), node in np.ndenumerate(digits) if node >= 0}
    known[int(joints[0])] = PALM
    parts = np.full(len(model.names), ELSEWHERE)
    for node in np.unique(model.node).tolist():
        parts[node] = next((known[above] for above in _ancestors(node, model) if above in known), ELSEWHERE)
    return parts
