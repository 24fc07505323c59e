"""The state vector: everything about one hand, in the form that kernels work on.

    POSITION  3  the wrist in the camera frame [mm]
    AXES      9  the matrix from the hand's frame to the camera's, by rows; a reflection for a left hand
    ANGLES   20  per digit: spread and three flexions [rad]
    FOREARM   3  deviation and flexion of the wrist [rad]; girth, 1 is typical and 0 is no forearm
    SHAPE     4  size [mm]; thickness, palm width and finger length, 1 is typical

A step changes a state. It holds a shift [mm at size 180] and a rotation vector, both in the hand's
frame, then what to add to each number from ANGLES on. Size alone changes by the exponential of its entry.

Functions that read states also take longer rows, such as hypotheses, that start with one.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.hand import anatomy
from rbfhand.hand.anatomy import CENTRE
from rbfhand.kernels.jit import HALF, ONE, ZERO, f32, helper, kernel

POSITION, AXES, ANGLES, FOREARM, GIRTH, SHAPE = 0, 3, 12, 32, 34, 35
SIZE, THICKNESS, WIDTH, FINGERS = range(SHAPE, SHAPE + 4)
STATE = 39
TO_STEP = 6  # from ANGLES on, entry i of a state is entry i - TO_STEP of a step
STEP = STATE - TO_STEP

SHAPE_NAMES = ("size", "thickness", "palm_width", "finger_length")
TYPICAL_SHAPE = np.array([anatomy.SIZE, 1, 1, 1], np.float32)
LIMITS = np.concatenate(
    [
        [[-np.inf, np.inf]] * ANGLES,
        anatomy.ANGLE_LIMITS,
        [[-0.8, 0.8], [-1.4, 1.4], [0.6, 1.8]],
        [[120, 260], [0.7, 1.5], [0.8, 1.2], [0.85, 1.15]],
    ]
).astype(np.float32)
MIRROR = np.array([-1, 1, 1], np.float32)


def neutral(count: int) -> Array:
    """States (count, STATE) of typical right hands at the origin, with all angles zero."""
    states = np.zeros((count, STATE), np.float32)
    states[:, AXES:ANGLES:4] = 1
    states[:, GIRTH] = 1
    states[:, SHAPE:] = TYPICAL_SHAPE
    return states


def axes_of(states: Array) -> Array:
    """A view (..., 3, 3) of the states' hand-to-camera matrices."""
    return states[..., AXES:ANGLES].reshape(*states.shape[:-1], 3, 3)


def centres_of(states: Array) -> Array:
    """The middle of each hand (..., 3) in the camera frame [mm]."""
    return _summaries(states)[..., :3]


def place(states: Array, axes: Array, centres: Array) -> None:
    """Turn hands to `axes` (N, 3, 3) and put their middles at `centres` (N, 3) [mm], in place."""
    states[:, AXES:ANGLES] = axes.reshape(-1, 9)
    states[:, :AXES] += centres - centres_of(states)


def reshaped(state: Array, shape: Array, centre: Array) -> Array:
    """A copy of one state with another shape (4,), and its middle at `centre` [mm]."""
    out = state.copy()
    out[SHAPE:] = shape
    out[:AXES] += centre - centres_of(out)
    return out


def resize(states: Array, size: float) -> None:
    """`rescale` contiguous states (..., STATE) in place."""
    _resize(states.reshape(-1, states.shape[-1]), float(size))


@kernel
def _resize(states: Array, size: float) -> None:
    for n in range(len(states)):
        rescale(states[n], size)


def turned(state: Array, rotation: Array) -> Array:
    """A copy of one state, turned about the camera by a matrix (3, 3)."""
    out = state.copy()
    _turn(state, np.ascontiguousarray(rotation, np.float32), out)
    return out


def is_left(states: Array) -> Array:
    """Whether each state (..., STATE) is a left hand."""
    return _summaries(states)[..., 3] < 0


def _summaries(states: Array) -> Array:
    out = np.empty((*states.shape[:-1], 4), np.float32)
    _summarise(np.ascontiguousarray(states, np.float32).reshape(-1, states.shape[-1]), out.reshape(-1, 4))
    return out


@kernel
def _summarise(states: Array, out: Array) -> None:
    for n in range(len(states)):
        (out[n, 0], out[n, 1], out[n, 2]), out[n, 3] = centre_of(states[n]), side_of(states[n])


@kernel
def _turn(state: Array, rotation: Array, out: Array) -> None:
    for row in range(3):
        x, y, z = rotation[row, 0], rotation[row, 1], rotation[row, 2]
        out[row] = x * state[0] + y * state[1] + z * state[2]
        out[AXES + 3 * row], out[AXES + 3 * row + 1], out[AXES + 3 * row + 2] = turn_to_hand(state, x, y, z)


@helper
def side_of(state: Array) -> float:
    """The determinant of the axes: 1 for a right hand and -1 for a left one."""
    a, b, c, d, e, f, g, h, i = state[AXES:ANGLES]
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)


@helper
def centre_of(state: Array) -> tuple[float, float, float]:
    """The hand's middle in the camera frame [mm]."""
    return to_camera(state, CENTRE[0], CENTRE[1], CENTRE[2])


@helper
def rescale(state: Array, size: float) -> None:
    """Give a hand another size [mm], and move it along its line of sight so that it looks the same."""
    for axis in range(3):
        state[axis] *= size / state[SIZE]
    state[SIZE] = size


@helper
def scale_of(state: Array) -> float:
    """The hand's size as a multiple of the size in the anatomical tables."""
    return state[SIZE] / f32(anatomy.SIZE)


@helper
def turn_to_camera(state: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    """A direction in the hand's frame, in the camera's."""
    return (
        state[AXES] * x + state[AXES + 1] * y + state[AXES + 2] * z,
        state[AXES + 3] * x + state[AXES + 4] * y + state[AXES + 5] * z,
        state[AXES + 6] * x + state[AXES + 7] * y + state[AXES + 8] * z,
    )


@helper
def turn_to_hand(state: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    """A direction in the camera's frame, in the hand's."""
    return (
        state[AXES] * x + state[AXES + 3] * y + state[AXES + 6] * z,
        state[AXES + 1] * x + state[AXES + 4] * y + state[AXES + 7] * z,
        state[AXES + 2] * x + state[AXES + 5] * y + state[AXES + 8] * z,
    )


@helper
def to_camera(state: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    """A point of the 180 mm hand, in the camera frame [mm]."""
    scale = scale_of(state)
    x, y, z = turn_to_camera(state, x * scale, y * scale, z * scale)
    return x + state[0], y + state[1], z + state[2]


@helper
def to_hand(state: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The inverse of `to_camera`."""
    shrink = ONE / scale_of(state)
    return turn_to_hand(state, (x - state[0]) * shrink, (y - state[1]) * shrink, (z - state[2]) * shrink)


@helper
def sight_of(state: Array) -> tuple[float, float, float]:
    """The direction from the camera to the hand's middle, in the hand's frame."""
    x, y, z = centre_of(state)
    inverse = ONE / np.sqrt(x * x + y * y + z * z)
    return turn_to_hand(state, x * inverse, y * inverse, z * inverse)


@helper
def take_step(state: Array, step: Array) -> None:
    """Apply a step (STEP,) in place, and keep the result within anatomical limits."""
    state[0], state[1], state[2] = to_camera(state, step[0], step[1], step[2])
    angle = np.sqrt(step[3] * step[3] + step[4] * step[4] + step[5] * step[5]) + f32(1e-12)
    kx, ky, kz = step[3] / angle, step[4] / angle, step[5] / angle
    cos, sin = np.cos(angle), np.sin(angle)
    for row in range(AXES, ANGLES, 3):  # Rodrigues' formula, multiplied from the right
        x, y, z = state[row], state[row + 1], state[row + 2]
        along = (x * kx + y * ky + z * kz) * (ONE - cos)
        state[row] = x * cos + (y * kz - z * ky) * sin + kx * along
        state[row + 1] = y * cos + (z * kx - x * kz) * sin + ky * along
        state[row + 2] = z * cos + (x * ky - y * kx) * sin + kz * along
    for i in range(ANGLES, STATE):
        value = state[i] * np.exp(step[i - TO_STEP]) if i == SIZE else state[i] + step[i - TO_STEP]
        state[i] = min(max(value, LIMITS[i, 0]), LIMITS[i, 1])


@helper
def step_middle(state: Array, step: Array) -> None:
    """Like `take_step`, but the shift is that of the hand's middle, about which it turns and grows."""
    x, y, z = to_camera(state, CENTRE[0] + step[0], CENTRE[1] + step[1], CENTRE[2] + step[2])
    take_step(state, step)
    dx, dy, dz = turn_to_camera(state, CENTRE[0], CENTRE[1], CENTRE[2])
    state[0], state[1], state[2] = x - dx * scale_of(state), y - dy * scale_of(state), z - dz * scale_of(state)


@helper
def straighten(state: Array) -> None:
    """Replace a blend of axes by the nearest rotation or reflection: average it with its inverse transpose."""
    for _ in range(12):
        a, b, c, d, e, f, g, h, i = state[AXES:ANGLES]
        minors = e * i - f * h, f * g - d * i, d * h - e * g, c * h - b * i, a * i - c * g, b * g - a * h
        cofactors = (*minors, b * f - c * e, c * d - a * f, a * e - b * d)
        determinant = side_of(state)
        inverse = ONE / (determinant + f32(1e-12))
        for k in range(9):
            state[AXES + k] = HALF * (state[AXES + k] + inverse * cofactors[k])
        if abs(abs(determinant) - ONE) < f32(1e-4):
            break


@helper
def blend(states: Array, weights: Array, out: Array) -> None:
    """The mean of states of one side, by weights that sum to 1."""
    x = y = z = ZERO
    out[:STATE] = ZERO
    for n in range(len(states)):
        weight = f32(weights[n])
        a, b, c = centre_of(states[n])
        x, y, z = x + weight * a, y + weight * b, z + weight * c
        for k in range(AXES, STATE):
            out[k] += weight * states[n, k]
    straighten(out)
    a, b, c = centre_of(out)
    out[0], out[1], out[2] = x - a, y - b, z - c
