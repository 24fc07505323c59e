"""What any method is asked, and what it answers."""

import math
from typing import Any, NamedTuple, Protocol

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.search.settings import TrackingSettings

SIDES = {"auto": slice(0, 2), "right": slice(0, 1), "left": slice(1, 2)}
DEFAULT_HANDS, MOST_HANDS = 2, 4  # in a frame


class Frame(NamedTuple):
    """One frame, checked and ready for the kernels."""

    pixels: Array  # (H, W), contiguous, uint16 or float32
    unit: float  # what a pixel value of 1 stands for, in millimetres or in the sensor's own unit
    camera: Camera | None  # None if it has to be estimated
    measured: Array | None = None  # the pixels as they came, if readings have been filled in


class Wanted(NamedTuple):
    """What is known about the hands in advance."""

    sides: slice = SIDES["auto"]
    shape: Array | None = None  # (4,), see hand.state
    certainty: float = 1.0  # how far the shape can be trusted: 1 for a calibration
    most_hands: int = 1
    taken: tuple[Array, ...] = ()  # the states of hands that are already known, and not to be found again


class Detection(NamedTuple):
    """A hand in a frame."""

    state: Array  # (STATE,) in the camera frame
    confidence: float
    cost: float  # what is left between hand and frame, in the method's own measure
    hidden: Array  # (21,) bool
    camera: Camera
    memory: Any = None  # what the method wants back when it follows this hand
    fingertip: Array | None = None  # (2, 3) from a tracker: its index tip less the state's, and that tip's velocity
    id: int | None = None  # from a tracker


class Method(Protocol):
    """A way from frames to hands: the search, the 2019 paper's, or a CNN. One thread uses it at a time."""

    @property
    def tracking(self) -> TrackingSettings: ...

    @property
    def most_hands(self) -> int:
        """That it can find in one frame."""

    def detect(self, frame: Frame, wanted: Wanted) -> list[Detection]:
        """The hands in a whole frame, the most confident first."""

    def follow(self, frame: Frame, wanted: Wanted, last: Detection) -> Detection | None:
        """Look only near a hand that was found a moment ago."""


def confidence_of(hand: float, right: float) -> float:
    """The chance of a right pose, from the log odds that it is a hand and that such a hand's pose is right."""
    return (1 + math.tanh(hand / 2)) * (1 + math.tanh(right / 2)) / 4
