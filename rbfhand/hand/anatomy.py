"""The tables that define a right hand of 180 mm, from wrist to middle fingertip joint.

The hand's frame has its origin at the wrist, x towards the thumb, y towards the fingers and z out
of the palm. Six chains hang on the palm: five digits, thumb first, and the forearm. A chain turns
sideways at its base (spread) and then bends in one plane. The skin is a union of capsules, each
the convex hull of the spheres at two nodes.
"""

import numpy as np

from rbfhand.arrays import Array

SIZE = 180.0  # [mm]
DIGITS = ("thumb", "index", "middle", "ring", "little")
JOINT_NAMES = (
    "wrist",
    *(f"thumb_{name}" for name in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{name}" for finger in DIGITS[1:] for name in ("mcp", "pip", "dip", "tip")),
)
CHAINS = tuple((0, *range(1 + 4 * digit, 5 + 4 * digit)) for digit in range(5))  # joints, wrist to tip

# Per chain: the base joint [mm], the three bone lengths [mm], and how far the fingertip's sphere
# lies behind the tip joint [mm].
BASES = np.array([[25, 30, 16], [23, 88, 2], [1.5, 90, 0], [-18, 84.5, 2], [-35, 76, 7], [0, 0, 0]], np.float32)
BONES = np.array(
    [[37, 32.5, 24.5], [39.5, 23.5, 18], [44, 27, 19], [41, 26, 19], [32, 19, 17.5], [250, 0, 0]], np.float32
)
TIP_INSET = 3.0


def _rest_axes(along: Array, bend: Array) -> Array:
    along = along / np.linalg.norm(along, axis=1, keepdims=True)
    side = np.cross(along, bend)
    side /= np.linalg.norm(side, axis=1, keepdims=True)
    return np.stack([side, along, np.cross(side, along)], axis=1).astype(np.float32)


# Per chain, at zero angles: the side it spreads to, its direction, and the way it bends. The fingers
# bend slightly inwards, so that their tips converge in a fist.
REST_AXES = _rest_axes(
    np.array([[0.58, 0.70, 0.42], [0.04, 1, 0], [0, 1, 0], [-0.04, 1, 0], [-0.1, 1, 0], [0, -1, 0]]),
    np.array([[-1, 0.3, 0.35], [-0.04, 0, 1], [0.03, 0, 1], [0.12, 0, 1], [0.24, 0, 1], [0, 0, 1]]),
)

# Per digit, lowest and highest: spread, then flexion at the three joints from base to tip.
ANGLE_LIMITS = np.radians(
    [
        [[-55, 40], [-50, 55], [-20, 75], [-40, 85]],
        [[-22, 35], [-30, 95], [-8, 112], [-10, 85]],
        [[-24, 22], [-30, 95], [-8, 112], [-10, 85]],
        [[-28, 15], [-30, 95], [-8, 112], [-10, 85]],
        [[-48, 18], [-35, 100], [-8, 108], [-10, 88]],
    ],
    dtype=np.float32,
).reshape(20, 2)

# Nodes: the 21 joints, the five fingertip spheres, the elbow, then the spheres fixed to the palm.
FIRST_PAD, ELBOW, FIRST_PALM = 21, 26, 27
_PALM = {  # x, y, z, radius [mm]
    "index_knuckle": (23, 88, 4, 12.5),
    "middle_knuckle": (1.5, 90, 2, 13),
    "ring_knuckle": (-17.5, 85, 4, 12),
    "little_knuckle": (-34, 76, 8, 11),
    "index_root": (13, 24, 1, 16.5),
    "middle_root": (1, 16, 0, 17),
    "ring_root": (-10, 18, 2, 17),
    "heel": (-21, 30, 8, 16.5),
    "thenar": (18, 29, 14, 18.5),
    "web": (23, 68, 4, 13),
    "web_root": (18, 44, 2, 16),
    "radius": (10.5, -4, 1, 19),
    "ulna": (-10.5, -4, 1, 19),
}
_NODE = {name: FIRST_PALM + index for index, name in enumerate(_PALM)}
PALM = np.array([sphere[:3] for sphere in _PALM.values()], np.float32)
NODES = FIRST_PALM + len(PALM)
RADII = np.array(
    [
        *(19, 17, 13, 10.8, 0),  # wrist and thumb
        *(12, 9.6, 8.2, 0, 12, 9.8, 8.4, 0, 11, 9.2, 7.9, 0, 10, 8.2, 7.2, 0),
        *(9.1, 7.2, 7.4, 7, 6.4),  # fingertips
        40,
        *(sphere[3] for sphere in _PALM.values()),
    ],
    np.float32,
)
_ROOTS = [_NODE[name] for name in ("thenar", *(f"{finger}_knuckle" for finger in DIGITS[1:]))]
CAPSULES = np.array(
    [
        *(
            pair
            for digit, root in enumerate(_ROOTS)
            for pair in ((root, 4 * digit + 2), (4 * digit + 2, 4 * digit + 3), (4 * digit + 3, FIRST_PAD + digit))
        ),
        *((_NODE[f"{finger}_root"], _NODE[f"{finger}_knuckle"]) for finger in DIGITS[1:4]),
        (_NODE["heel"], _NODE["little_knuckle"]),
        (_NODE["ulna"], _NODE["heel"]),
        (_NODE["radius"], _NODE["thenar"]),
        (_NODE["web"], 2),
        (_NODE["web_root"], 2),
        (_NODE["radius"], ELBOW),
        (_NODE["ulna"], ELBOW),
    ],
    np.int64,
)
HAND_CAPSULES = len(CAPSULES) - 2  # the last two are the forearm

# The chain whose angles move each node. Nodes that no angle moves are listed under the thumb.
NODE_CHAIN = np.array([0, *np.repeat(np.arange(5), 4), *range(6), *[0] * len(PALM)], np.int64)

CENTRE = np.array([0, 80, 15], np.float32)  # about the middle of a hand, open or closed [mm]

# Probes are spheres along the digits, five each from base to tip, and then a few in the palm and forearm.
# Each lies between two nodes. They stand in for the skin where whole capsules would cost too much.
PROBES = np.array(
    [
        *(
            pair
            for root, first, second, pad in np.c_[CAPSULES[:15:3], CAPSULES[2:15:3]]
            for pair in ((root, first), (first, first), (first, second), (second, second), (pad, pad))
        ),
        *((_NODE[name],) * 2 for name in _PALM if name.endswith("knuckle") or name == "heel"),
        (_NODE["heel"], _NODE["little_knuckle"]),
        (_NODE["index_root"], _NODE["index_knuckle"]),
        *((_NODE[name],) * 2 for name in ("radius", "ulna")),
        *CAPSULES[HAND_CAPSULES:],
    ],
    np.int64,
)
FIRST_ARM_PROBE = len(PROBES) - 4
PROBE_SHARES = np.where(PROBES[:, 1] == ELBOW, 0.13, 0.5).astype(np.float32)  # of the way from the first node
# The probes that can run into each other: the thumb's with any finger's, and those of neighbouring fingers.
CONTACTS = np.array(
    [
        *((thumb, other) for thumb in range(2, 5) for other in range(5, 25)),
        *((5 * f + a, 5 * f + 5 + b) for f in range(1, 4) for a in range(1, 5) for b in range(1, 5)),
    ],
    np.int64,
)
