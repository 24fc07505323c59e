"""What estimation returns."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, overload

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.hand import state
from rbfhand.hand.digits import raised_digits
from rbfhand.hand.pose import poses_of
from rbfhand.hand.state import is_left
from rbfhand.io import writers
from rbfhand.io.files import replacing
from rbfhand.search.detection import DEFAULT_HANDS, Detection

FORMAT = 1  # of the .npz file of results
SUFFIXES = (".npz", ".jsonl", ".csv", ".bvh")
_CHUNK = 1024  # frames that are saved at once
_UNTRACKED = np.array([[0] * 3, [np.nan] * 3], np.float32)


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
    fingertip: Array  # (3,) the index finger's, through a Kalman filter while tracking [mm]
    fingertip_velocity: Array  # (3,) [mm/s]; NaN unless tracking
    id: int = 0  # stays with a tracked hand; else its place among the frame's hands

    @classmethod
    def of(cls, found: Detection, joints: Array, gesture: str, rank: int = 0) -> Hand:
        hand, (shift, velocity) = found.state, _UNTRACKED if found.fingertip is None else found.fingertip
        about = bool(is_left(hand)), found.confidence, found.hidden, gesture
        tip, number = (joints[8] + shift, velocity.copy()), rank if found.id is None else found.id
        return cls(joints, poses_of(hand), hand[state.SHAPE :], *about, *tip, number)

    @property
    def pinch(self) -> float:
        """The distance between the tip joints of thumb and index finger [mm]."""
        return math.dist(self.joints[4].tolist(), self.joints[8].tolist())

    @property
    def raised(self) -> Array:
        """(5,) bool, thumb first."""
        return raised_digits(self.joints)

    @property
    def handedness(self) -> Literal["left", "right"]:
        return "left" if self.is_left else "right"


class Origin(NamedTuple):
    """What made a result."""

    sensor: str
    method: str = "rbfn"
    fit: bool = True


@dataclass(frozen=True, eq=False)
class Result:
    """One frame's hands: first the most confident or, while tracking, the one followed longest.

    `camera` is None if it was neither given nor estimated from a hand.
    """

    hands: tuple[Hand, ...]
    camera: Camera | None
    origin: Origin

    @property
    def hand(self) -> Hand | None:
        return self.hands[0] if self.hands else None

    def to_json(self) -> dict[str, Any]:
        """The same as plain lists and numbers."""

        def rounded(array: Array, digits: int) -> list[Any]:
            return array.astype(float).round(digits).tolist()

        hands = [
            {
                "id": hand.id,
                "joints": rounded(hand.joints, 2),
                "pose": rounded(hand.pose, 5),
                "shape": rounded(hand.shape, 4),
                "confidence": round(hand.confidence, 4),
                "handedness": hand.handedness,
                "gesture": hand.gesture,
                "hidden": hand.hidden.tolist(),
                "pinch": round(hand.pinch, 2),
                "raised": hand.raised.tolist(),
                "fingertip": rounded(hand.fingertip, 2),
                "fingertip_velocity": None
                if np.isnan(hand.fingertip_velocity[0])
                else rounded(hand.fingertip_velocity, 1),
            }
            for hand in self.hands
        ]
        return {"hands": hands, "camera": self.camera and self.camera.to_json()}


class Results(Sequence[Result]):
    """A sequence of `Result`, and arrays with a row for each frame's first hand, NaN where there is no hand."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._results = list(results)

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Results: ...
    def __getitem__(self, index: int | slice) -> Result | Results:
        return Results(self._results[index]) if isinstance(index, slice) else self._results[index]

    def of_hand(self, which: int | str) -> Results:
        """The same frames, with only the hand of this `id`, or only the first "left" or "right" one."""
        if which not in ("left", "right") and not isinstance(which, Integral):
            raise InputError(f'a hand is chosen by its id, or as "left" or "right", not as {which!r}')
        return self._only(lambda hands: [hand for hand in hands if which in (hand.id, hand.handedness)][:1])

    def _only(self, chosen: Callable[[tuple[Hand, ...]], Sequence[Hand]]) -> Results:
        return Results(Result(tuple(chosen(result.hands)), result.camera, result.origin) for result in self._results)

    def _column(self, name: str, missing: Array) -> Array:
        rows = [getattr(result.hand, name) if result.hand else missing for result in self._results]
        return np.array(rows, missing.dtype.type).reshape(len(rows), *missing.shape)

    @property
    def found(self) -> Array:
        return np.array([bool(result.hands) for result in self._results], bool)

    @property
    def id(self) -> Array:
        """-1 where there is no hand."""
        return self._column("id", np.array(-1, np.int32))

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

    @property
    def pinch(self) -> Array:
        return np.linalg.norm(np.diff(self.joints[:, [4, 8]], axis=1)[:, 0], axis=1)

    @property
    def raised(self) -> Array:
        return raised_digits(self.joints)

    @property
    def fingertip(self) -> Array:
        return self._column("fingertip", _UNTRACKED[1])

    @property
    def fingertip_velocity(self) -> Array:
        return self._column("fingertip_velocity", _UNTRACKED[1])

    def save(self, path: Path | str, fps: float = 30.0) -> None:
        """As .npz, .jsonl, .csv or .bvh, which needs the frame rate."""
        if Path(path).suffix.lower() not in SUFFIXES:
            raise InputError(f"results are saved as {', '.join(SUFFIXES)}, not as {path}")
        save_rows((("", result) for result in self._results), Path(path), fps, self._most_hands())

    def _most_hands(self) -> int:
        return max([DEFAULT_HANDS, *(len(result.hands) for result in self._results)])

    def to_arrays(self, hands: int | None = None) -> dict[str, Array]:
        """Everything, as it is saved in an .npz file with room for so many hands in a frame."""
        cameras = [result.camera for result in self._results]
        names: tuple[str, ...] = "joints", "pose", "shape", "confidence", "is_left", "hidden", "gesture"
        names += "pinch", "raised", "fingertip", "fingertip_velocity", "id"
        ranks = [self._only(itemgetter(slice(rank, rank + 1))) for rank in range(hands or self._most_hands())]
        every = {name: np.stack([getattr(rank, name) for rank in ranks], axis=1) for name in names}
        return {name: array[:, 0] for name, array in every.items()} | {
            **{f"all_{name}": array for name, array in every.items()},
            "camera": np.array([c.intrinsics if c else np.full(4, np.nan) for c in cameras], np.float32).reshape(-1, 4),
            "camera_estimated": np.array([c is None or c.estimated for c in cameras], bool),
            "lens": np.array([c.lens if c else 0 for c in cameras], np.int16),
            "format": np.array(FORMAT),
        }


Row = tuple[str, Result]  # a frame's source and its result


def save_rows(rows: Iterable[Row], path: Path, fps: float, hands: int = DEFAULT_HANDS) -> None:
    """In the format that the path's ending names, and in constant memory. The file appears only once it is whole."""
    with replacing(path) as file:
        if (suffix := path.suffix.lower()) == ".jsonl":
            write_lines(rows, file)
        elif suffix == ".bvh":
            from rbfhand.io.bvh import write_bvh  # SciPy takes long to import

            write_bvh(_chunks(iter(rows), hands), file, fps)
        else:
            {".npz": writers.write_npz, ".csv": writers.write_csv}[suffix](_chunks(iter(rows), hands), file)


def write_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    for index, (source, result) in enumerate(rows):
        file.write(json.dumps({"frame": index, "source": source, **result.to_json()}).encode() + b"\n")
        file.flush()


def _chunks(rows: Iterator[Row], hands: int) -> Iterator[dict[str, Array]]:
    """The last is short, and may be empty."""
    while True:
        chunk = list(islice(rows, _CHUNK))
        sources = np.array([source for source, _ in chunk], str)
        yield Results(result for _, result in chunk).to_arrays(hands) | {"source": sources}
        if len(chunk) < _CHUNK:
            return
