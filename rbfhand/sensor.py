"""What a sensor is asked, and what it answers. Everything above this line of the design is shared by all sensors."""

import math
from typing import Any, NamedTuple, Protocol

from rbfhand.arrays import Array
from rbfhand.camera import Camera

SIDES = {"auto": slice(0, 2), "right": slice(0, 1), "left": slice(1, 2)}


class Frame(NamedTuple):
    """One frame, checked and ready for the kernels."""

    pixels: Array  # (H, W), contiguous, uint16 or float32
    unit: float  # what a pixel value of 1 stands for [mm]; thermal pixels are always °C
    camera: Camera | None  # None if it has to be estimated


class Wanted(NamedTuple):
    """What is known about the hand in advance."""

    sides: slice = SIDES["auto"]
    shape: Array | None = None  # (4,), see hand.state
    certainty: float = 1.0  # how far the shape can be trusted: 1 for a calibration


class Finding(NamedTuple):
    """A hand in a frame."""

    state: Array  # (STATE,) in the camera frame
    confidence: float
    cost: float  # what is left between hand and frame, in the sensor's own measure
    hidden: Array  # (21,) bool
    camera: Camera
    memory: Any = None  # what the sensor wants back when it follows this hand
    fingertip: Array | None = (
        None  # (2, 3) from a tracker: how far it puts the index tip from the state's; its velocity
    )


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


class Sensor(Protocol):
    jitter: float  # how much its poses of a still hand vary, as a multiple of a depth camera's
    loyalty: float  # a full search replaces a followed hand only at this share of its cost, or less

    def locate(self, frame: Frame, wanted: Wanted) -> Finding | None:
        """Search a whole frame."""

    def follow(self, frame: Frame, wanted: Wanted, last: Finding) -> Finding | None:
        """Search only near a hand found a moment ago."""
