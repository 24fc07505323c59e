"""A close look at one place in a depth frame."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth import cloud, segment, voxels
from rbfhand.depth.encoder import FINE
from rbfhand.depth.energy import Evidence
from rbfhand.depth.fovea import Aim
from rbfhand.depth.resample import resample
from rbfhand.depth.settings import ALL_POINTS
from rbfhand.geometry.rotations import axes_towards
from rbfhand.hand.kinematics import nodes_of
from rbfhand.hand.state import turned
from rbfhand.kernels.jit import f32, kernel
from rbfhand.search.detection import Frame

_FEWEST_POINTS = 30
# Fractions of which every prefix is spread evenly over [0, 1).
_SPREAD = np.arange(ALL_POINTS) * 0.6180339887 % 1


class Mask(NamedTuple):
    """The encoder's."""

    aim: Aim
    odds: Array
    margin: float  # log odds within this of 0 say nothing


class DepthView:
    """The object around `centre` [mm], seen by a camera turned to look straight at it.

    States and points are in that camera's frame, whose axes are the columns of `axes`. `scale` is
    the expected hand size as a multiple of 180 mm. `others` are the states of hands to leave out, in the camera frame.
    A `mask` overrules what is joined to the middle, and `overruled` is the share of that which it drops.
    """

    def __init__(
        self, frame: Frame, centre: Array, scale: float = 1.0, others: Sequence[Array] = (), mask: Mask | None = None
    ) -> None:
        assert frame.camera
        self.axes, distance = axes_towards(centre)
        self.frame, self.camera, self.distance = frame, frame.camera, f32(distance)
        self.focal = f32(distance / (cloud.PIXEL * max(scale, 0.95)))
        self.patch = resample(frame.pixels, frame.unit, frame.camera, self.axes, self.focal, (cloud.PATCH, cloud.PATCH))
        for other in others:
            segment.blank(self.patch, self.focal, nodes_of(turned(other, self.axes.T)))
        self.kept = np.empty_like(self.patch)
        self._points = np.empty((3, cloud.MOST_POINTS), np.float32)
        queue = np.empty(self.patch.size + 1, np.int32)
        segment.isolate(self.patch, self.focal, self.distance, self._points, queue, self.kept)
        self.overruled = 0.0
        if mask:
            seen = mask.aim.axes.T.dot(self.axes), f32(mask.aim.distance / mask.aim.scale), FINE.indices, mask.odds
            self.overruled = segment.overrule(self.patch, self.focal, self.distance, seen, f32(mask.margin), self.kept)
        self.count = cloud.gather(self.kept, self.focal, self._points)
        self.is_empty = self.count < _FEWEST_POINTS

    def close_features(self, states: Array) -> Array:
        return voxels.occupancy(self._points, self.count, self.focal, states)

    @cached_property
    def evidence(self) -> Evidence:
        """What the fit compares a hand with."""
        maps = np.empty((3, cloud.PATCH, cloud.PATCH), np.float32)
        segment.outline(self.patch, self.kept, self.distance, maps)
        return Evidence(self._points.take((_SPREAD * self.count).astype(np.intp), axis=1), maps, self.focal)

    def hidden_joints(self, hand: Array) -> Array:
        """(21,) bool: joints outside the frame, or farther behind the measured surface than their own flesh."""
        hidden = np.empty(21, np.bool_)
        _find_hidden(nodes_of(hand), self.patch, self.focal, hidden)
        return hidden


@kernel
def _find_hidden(nodes: Array, patch: Array, focal: float, hidden: Array) -> None:
    for joint in range(len(hidden)):
        x, y, z, radius = nodes[joint]
        u, v = x / z * focal + (cloud.MIDDLE + 0.5), y / z * focal + (cloud.MIDDLE + 0.5)
        surface = patch[int(min(v, cloud.PATCH - 1)) if v > 0 else 0, int(min(u, cloud.PATCH - 1)) if u > 0 else 0]
        hidden[joint] = surface < 0 or 0 < surface < z - 1.3 * max(radius, 6) - 10
