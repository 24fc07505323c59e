"""The methods that go from a thermal image straight to joints."""

import math
from collections.abc import Callable
from typing import NamedTuple

from rbfhand.arrays import Array
from rbfhand.geometry.lens import Lens
from rbfhand.hand import state
from rbfhand.hand.joint_fit import states_near
from rbfhand.search.detection import Detection, Frame, Wanted, confidence_of
from rbfhand.search.settings import TrackingSettings
from rbfhand.thermal.clean import clean
from rbfhand.thermal.visibility import hidden_by_itself

HAND = 2.0  # the log odds from which there is a hand; six training frames in seven have one
_CONTINUITY = 1.5  # what it adds to them that one was there a moment ago


class Prediction(NamedTuple):
    joints: Array  # (N, 21, 3) [mm]
    presence: Array  # (N,) the log odds of a hand
    is_left: Array | None = None  # None if only the joints tell
    sure: Array | None = None  # the log odds that a hand's joints are within 40 mm, if the model knows them


Predictor = Callable[[Array, Lens, slice], Prediction]  # of cleaned images, their lens, and the sides that may occur


def detection_of(joints: Array, confidence: float, lens: Lens, wanted: Wanted) -> Detection:
    """The hand model fitted to a network's joints (21, 3), so that the pose gives the result's joints back."""
    hands, misses = states_near(joints[None], wanted.sides)
    if wanted.shape is not None:
        state.resize(hands[0], wanted.shape[0])
    return Detection(hands[0], confidence, float(misses[0]), hidden_by_itself(hands[0], lens), lens)


class CnnMethod:
    """A `Method`."""

    most_hands = 1
    tracking = TrackingSettings(jitter=8.0, switch_ratio=0.0)  # following is the same as a full search

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def detect(self, frame: Frame, wanted: Wanted) -> list[Detection]:
        return [found] if (found := self._predicted(frame, wanted, 0)) else []

    def follow(self, frame: Frame, wanted: Wanted, last: Detection) -> Detection | None:
        return self._predicted(frame, wanted, _CONTINUITY)

    def _predicted(self, frame: Frame, wanted: Wanted, credit: float) -> Detection | None:
        assert isinstance(frame.camera, Lens)
        image = clean(frame.pixels[None])
        joints, presence, is_left, sure = self._predictor(image, frame.camera, wanted.sides)
        if not (image.any() and presence[0] + credit > HAND):
            return None
        if is_left is not None:
            wanted = wanted._replace(sides=slice(int(is_left[0]), int(is_left[0]) + 1))
        confidence = confidence_of(presence[0] + credit, math.inf if sure is None else sure[0])
        return detection_of(joints[0], confidence, frame.camera, wanted)
