"""Forward kinematics: from a state to joints and skin, with derivatives."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand.anatomy import BASES, BONES, ELBOW, FIRST_PAD, FIRST_PALM, NODES, PALM, RADII, REST_AXES, TIP_INSET
from rbfhand.hand.state import ANGLES, FINGERS, GIRTH, THICKNESS, WIDTH, scale_of, to_camera
from rbfhand.kernels.jit import ONE, ZERO, f32, helper, kernel
from rbfhand.kernels.simd import LANES

# Slopes are the derivatives of each node's x, y, z and radius: by shift and turn, its chain's angles, and the shape.
BY_CHAIN, BY_SIZE, BY_THICKNESS, BY_WIDTH, BY_FINGERS = 6, 10, 11, 12, 13
RADIUS, SLOPES = 3, (NODES, 4, LANES)


@helper
def _fix_to_palm(state: Array, rest: Array, index: int, node: int, nodes: Array, slopes: Array) -> None:
    """Palm and middle finger are equally long, so the palm gives up what the fingers gain."""
    nodes[node, 0] = rest[index, 0] * state[WIDTH]
    nodes[node, 1] = rest[index, 1] * (f32(2) - state[FINGERS])
    nodes[node, 2] = rest[index, 2]
    slopes[node, 0, BY_WIDTH] = rest[index, 0]
    slopes[node, 1, BY_FINGERS] = -rest[index, 1]


@helper
def articulate(state: Array, nodes: Array, slopes: Array) -> None:
    """Fill `nodes` (NODES, 4), centres and radii of the 180 mm hand in its own frame.

    `slopes` gets the derivatives by angles, palm width and finger length. Pass zeros, or what an earlier call left.
    """
    for node in range(NODES):
        nodes[node, 3] = RADII[node] * (state[GIRTH] if node == ELBOW else state[THICKNESS])
    nodes[0, 0] = nodes[0, 1] = nodes[0, 2] = ZERO
    for index in range(len(PALM)):
        _fix_to_palm(state, PALM, index, FIRST_PALM + index, nodes, slopes)
    for chain in range(6):
        is_digit = chain < 5
        base = 1 + 4 * chain if is_digit else 0
        _fix_to_palm(state, BASES, chain, base, nodes, slopes)
        stretch = state[FINGERS] if 0 < chain < 5 else ONE
        spread = state[ANGLES + 4 * chain]
        cos_spread, sin_spread = np.cos(spread), np.sin(spread)
        bend = ZERO
        for bone in range(3 if is_digit else 1):
            bend += state[ANGLES + 4 * chain + 1 + bone]
            cos, sin = np.cos(bend), np.sin(bend)
            parent = base + bone
            for end in range(2 if bone == 2 else 1):  # the last bone carries the tip joint and its sphere
                node = ELBOW if not is_digit else FIRST_PAD + chain if end else parent + 1
                rest_length = BONES[chain, bone] - (f32(TIP_INSET) if end else ZERO)
                length = rest_length * stretch
                for axis in range(3):
                    side = REST_AXES[chain, 0, axis]
                    along = REST_AXES[chain, 1, axis]
                    inward = REST_AXES[chain, 2, axis]
                    ahead = along * cos_spread + side * sin_spread
                    direction = ahead * cos + inward * sin
                    nodes[node, axis] = nodes[parent, axis] + length * direction
                    aside = side * cos_spread - along * sin_spread
                    slopes[node, axis, BY_CHAIN] = slopes[parent, axis, BY_CHAIN] + length * cos * aside
                    for joint in range(BY_CHAIN + 1, BY_CHAIN + bone + 2):
                        slopes[node, axis, joint] = slopes[parent, axis, joint] + length * (inward * cos - ahead * sin)
                    slopes[node, axis, BY_WIDTH] = slopes[parent, axis, BY_WIDTH]
                    growth = rest_length * direction if 0 < chain < 5 else ZERO
                    slopes[node, axis, BY_FINGERS] = slopes[parent, axis, BY_FINGERS] + growth


@kernel
def _pose_nodes(states: Array, out: Array, slopes: Array) -> None:
    for i in range(len(states)):
        state, nodes = states[i], out[i]
        articulate(state, nodes, slopes)
        for node in range(NODES):
            nodes[node, 0], nodes[node, 1], nodes[node, 2] = to_camera(
                state, nodes[node, 0], nodes[node, 1], nodes[node, 2]
            )
            nodes[node, 3] *= scale_of(state)


def nodes_of(states: Array) -> Array:
    """Every node's centre in the camera frame and its radius, (..., NODES, 4) [mm]."""
    flat = np.ascontiguousarray(states, np.float32).reshape(-1, states.shape[-1])
    nodes = np.empty((len(flat), NODES, 4), np.float32)
    _pose_nodes(flat, nodes, np.zeros(SLOPES, np.float32))
    return nodes.reshape(*states.shape[:-1], NODES, 4)


def joints_of(states: Array) -> Array:
    """The 21 joints in the camera frame, (..., 21, 3) [mm]."""
    return np.ascontiguousarray(nodes_of(states)[..., :21, :3])
