"""The method of Nicodemou, Oikonomidis and Argyros (2019) as published: depth pixels in, one start, six epochs.

The paper assumes that the hand's box is given. Here it comes from our own search, which also cuts off the forearm.
"""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth import cloud
from rbfhand.depth.observation import DepthObservation
from rbfhand.geometry.rotations import quaternion_distance, to_matrices, to_quaternions
from rbfhand.hand import state
from rbfhand.hand.distance import landmarks_of, nearest_articulations
from rbfhand.hand.state import is_left
from rbfhand.rbf.network import ARTICULATION, INITIALISER, ROTATION
from rbfhand.search.detection import Detection, Frame, Wanted
from rbfhand.search.driver import Search
from rbfhand.search.hypotheses import hypotheses_of
from rbfhand.search.pursuit import Attempt
from rbfhand.search.sensor import Sensor
from rbfhand.search.specialists import Networks

SIDE, EPOCHS = 28, 6  # pixels along each side of the input, each two of a patch's
# The networks give the wrist's offset from the box's centre, the rotation as a matrix (which, unlike
# a quaternion, has one sign), and the angles.
OFFSET, MATRIX, ANGLES, OUTPUTS = slice(0, 3), slice(3, 12), slice(12, 32), 32
_FIXED_DEPTH, _DEPTH_STEP = 56, 2.0  # what the median depth becomes, and the millimetres in one unit
_WRIST = -20.0  # where the forearm is cut off, along the hand [mm]


def without_forearm(patch: Array, focal: float, hand: Array) -> Array:
    """A copy of a patch (PATCH, PATCH) that is 0 behind the wrist of a state in the patch's frame."""
    rays = (np.arange(cloud.PATCH, dtype=np.float32) - cloud.MIDDLE) / focal
    x, y, z = along = state.axes_of(hand)[:, 1]
    return np.where((patch > 0) & (patch * (x * rays + y * rays[:, None] + z) - along @ hand[:3] > _WRIST), patch, 0)


def normalised(patch: Array, focal: float) -> tuple[Array, Array]:
    """The networks' input (SIDE²,) for a patch that shows only a hand, and the centre of its box (3,) [mm]."""
    rows, columns = np.nonzero(patch)
    if not len(rows):
        return np.zeros(SIDE * SIDE, np.float32), np.array([0, 0, focal * cloud.PIXEL])
    depths = patch[rows, columns]
    median = np.partition(depths, len(depths) // 2)[len(depths) // 2]
    v, u = (rows[0] + rows[-1]) // 2, (columns.min() + columns.max()) // 2
    rows, columns = (rows - v + SIDE) // 2, (columns - u + SIDE) // 2
    inside = (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) < SIDE)
    values = np.clip(_FIXED_DEPTH + (depths - median) / _DEPTH_STEP, 1, 127)
    image = np.bincount((rows * SIDE + columns)[inside], values[inside], SIDE * SIDE) / 4
    return image.astype(np.float32), np.array([u - cloud.MIDDLE, v - cloud.MIDDLE, focal]) * median / focal


class PaperMethod:
    """A `Method` that finds the box with our search, and the pose in it with the paper's bank. It follows no hand."""

    epochs = EPOCHS

    def __init__(self, sensor: Sensor, ours: Networks, papers: Networks) -> None:
        self._search, self._unfitted = Search(sensor, ours), Search(sensor, ours, fit=False)
        self._networks, self._rotations, self.tracking = papers, papers.tables["rotations"], self._search.tracking
        self._landmarks, self.most_hands = landmarks_of(papers.tables["articulations"]), self._search.most_hands

    def detect(self, frame: Frame, wanted: Wanted) -> list[Detection]:
        return [
            self._unfitted.detection(self._posed(found.memory), wanted) for found in self._search.detect(frame, wanted)
        ]

    def follow(self, frame: Frame, wanted: Wanted, last: Detection) -> None:
        return None

    def iterate(self, image: Array) -> Array:
        """Algorithm 1, up to its last line: the outputs (OUTPUTS,) of the last rotation specialist."""
        pose = self._networks.get(INITIALISER).predict(image[None])[0]
        for _ in range(self.epochs):
            nearest = nearest_articulations(self._landmarks, pose[None, ANGLES]).item()
            pose = self._networks.get(ARTICULATION, nearest).predict(image[None])[0]
            distances = quaternion_distance(self._rotations, to_quaternions(pose[MATRIX].reshape(3, 3)))
            pose = self._networks.get(ROTATION, int(distances.argmin())).predict(image[None])[0]
        return pose

    def _posed(self, attempt: Attempt) -> Attempt:
        """The paper's pose in the box of ours, judged as one that has not been fitted."""
        observation = attempt.observation
        assert isinstance(observation, DepthObservation)
        view, left = observation.view, is_left(attempt.state)
        patch = without_forearm(view.kept, view.focal, state.turned(attempt.state, view.axes.T))
        image, centre = normalised(patch[:, ::-1] if left else patch, view.focal)
        pose, hand = self.iterate(image), state.neutral(1)[0]
        scale = view.distance / view.focal / cloud.PIXEL  # the patch is scaled to the hand
        hand[: state.AXES], hand[state.SIZE] = centre + pose[OFFSET] * scale, hand[state.SIZE] * scale
        state.axes_of(hand)[:] = to_matrices(to_quaternions(pose[MATRIX].reshape(3, 3)))
        hand[state.ANGLES : state.FOREARM] = pose[ANGLES]
        hand = np.clip(hand, *state.LIMITS.T)
        hand = state.turned(hand, np.diag(state.MIRROR)) if left else hand
        pursuit = self._unfitted.pursuit(observation, hypotheses_of(hand[None]))
        pursuit.lead = 0.0
        return self._unfitted.judged(observation.assess(pursuit), observation)
