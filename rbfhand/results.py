"""What estimation returns."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, overload

import numpy as np

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.gestures import gesture_of
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.pose import is_left, poses_of
from rbfhand.sensor import Finding

FORMAT = 1  # of the .npz file of results


@dataclass(frozen=True, eq=False)
class Hand:
    """One hand, in the camera frame. `forward_kinematics(pose, is_left, shape)` gives back `joints`."""

    joints: Array  # (21, 3) in MediaPipe's order [mm]
    pose: Array  # (27,) wrist position [mm], quaternion (x, y, z, w), 20 joint angles [rad]
    shape: Array  # (4,) size [mm]; thickness, palm width and finger length, 1 is typical
    is_left: bool
    confidence: float  # the chance that the joints are within 40 mm on average
    hidden: Array  # (21,) bool: joints that the camera cannot see, whose positions are inferred
    gesture: str

    @classmethod
    def of(cls, finding: Finding) -> "Hand":
        hand, joints = finding.state, joints_of(finding.state)
        pose, left = poses_of(hand), bool(is_left(hand))
        return cls(joints, pose, hand[state.SHAPE :], left, finding.confidence, finding.hidden, gesture_of(joints))

    @property
    def handedness(self) -> Literal["left", "right"]:
        return "left" if self.is_left else "right"


@dataclass(frozen=True, eq=False)
class Result:
    """One frame's hands: none or one. `camera` is None if it was neither given nor estimated from a hand."""

    hands: tuple[Hand, ...]
    camera: Camera | None

    @property
    def hand(self) -> Hand | None:
        return self.hands[0] if self.hands else None

    def to_json(self) -> dict[str, Any]:
        """The same as plain lists and numbers."""

        def rounded(array: Array, digits: int) -> list[Any]:
            return array.astype(float).round(digits).tolist()

        hands = [
            {
                "joints": rounded(hand.joints, 2),
                "pose": rounded(hand.pose, 5),
                "shape": rounded(hand.shape, 4),
                "confidence": round(hand.confidence, 4),
                "handedness": hand.handedness,
                "gesture": hand.gesture,
                "hidden": hand.hidden.tolist(),
            }
            for hand in self.hands
        ]
        return {"hands": hands, "camera": self.camera and asdict(self.camera)}


class Results(Sequence[Result]):
    """A sequence of `Result`, and arrays with a row for each frame, NaN where there is no hand."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._results = list(results)

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> "Results": ...
    def __getitem__(self, index: int | slice) -> "Result | Results":
        return Results(self._results[index]) if isinstance(index, slice) else self._results[index]

    def _column(self, name: str, missing: Array) -> Array:
        rows = [getattr(result.hand, name) if result.hand else missing for result in self._results]
        return np.array(rows, missing.dtype.type).reshape(len(rows), *missing.shape)

    @property
    def found(self) -> Array:
        return np.array([bool(result.hands) for result in self._results], bool)

    @property
    def joints(self) -> Array:
        return self._column("joints", np.full((21, 3), np.nan, np.float32))

    @property
    def pose(self) -> Array:
        return self._column("pose", np.full(27, np.nan, np.float32))

    @property
    def shape(self) -> Array:
        return self._column("shape", np.full(4, np.nan, np.float32))

    @property
    def confidence(self) -> Array:
        """0 where there is no hand."""
        return self._column("confidence", np.zeros((), np.float32))

    @property
    def is_left(self) -> Array:
        return self._column("is_left", np.zeros((), bool))

    @property
    def hidden(self) -> Array:
        return self._column("hidden", np.ones(21, bool))

    @property
    def gesture(self) -> Array:
        return self._column("gesture", np.array("none"))

    def to_arrays(self) -> dict[str, Array]:
        """Everything, as it is saved in an .npz file."""
        cameras = [result.camera for result in self._results]
        names = "joints", "pose", "shape", "confidence", "is_left", "hidden", "gesture"
        return {name: getattr(self, name) for name in names} | {
            "camera": np.array([c.intrinsics if c else np.full(4, np.nan) for c in cameras], np.float32).reshape(-1, 4),
            "camera_estimated": np.array([c is None or c.estimated for c in cameras], bool),
            "lens": np.array([getattr(c, "lens", 0) for c in cameras], np.int16),
            "format": np.array(FORMAT),
        }
