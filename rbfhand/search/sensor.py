"""A sensor: all that the rest of rbfhand may ask about one kind of frame. Nothing else asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.pursuit import Attempt, Observation
from rbfhand.search.settings import Settings
from rbfhand.search.specialists import Networks
from rbfhand.search.verdict import Verdict

MOST_PIXELS = 2**25  # of a frame


class Place(NamedTuple):
    """Where a hand may be."""

    centre: Array  # (3,) [mm]
    odds: float = 0.0  # the log odds that it is one, before any search
    detail: Any = None  # what else the detector has learned there


class Detector(Protocol):
    """A sensor's part in the search, with one bank. The frames that it gets have a camera."""

    def places(self, frame: Frame, taken: Sequence[Array]) -> Iterator[Place]:
        """Likely ones first, found as they are asked for. It may pass over the states in `taken`, which grows."""

    def observe(self, frame: Frame, place: Place, wanted: Wanted) -> Observation | None:
        """None if there is nothing."""

    def observe_again(self, frame: Frame, last: Attempt, wanted: Wanted) -> Observation | None:
        """Where a hand was a moment ago."""


class Sensor(ABC):
    name: str  # in options, files and banks
    settings: Settings
    simulator: str  # "module:class" of its `synth.simulator.Simulator`, which is imported only when it is needed
    methods: tuple[str, ...] = ("rbfn",)
    lenses: tuple[int, ...] = ()  # that it is sold with
    oldest_bank = 1  # the first format whose default method's banks suit its weights; earlier ones are built again
    feature_weights: tuple[Path, ...] = ()  # the files of any networks that make its features
    measures_size = True  # whether a frame can tell a large hand from a near one
    # What users are told: if results have an estimated camera; if a file's values are normalised; and if no frame has
    # a hand, about the range of the first one's values and what to check.
    assumed_camera = "No camera was given, so the focal length is estimated from the hand."
    normalised_advice = "save the readings"
    readings = "values of {:.4g} to {:.4g}"
    absence_advice = "the camera"

    @property
    def weights(self) -> Path:
        """Its verdicts and its gestures."""
        return Path(__file__).parents[1] / "trained" / f"{self.name}.npz"

    @abstractmethod
    def claims(self, array: Array) -> bool:
        """Whether an array of numbers is taken for its frames, if nobody says whose they are."""

    @abstractmethod
    def stack(self, array: Array) -> tuple[Array, bool]:
        """A checked view (N, H, W) of one frame or of many, and whether it was one."""

    def camera(self, known: Camera | None, stated_lens: int | None, given_lens: int | None) -> Camera | None:
        """The frames' camera: from what is `known` of it, the lens that their source states, and the user's."""
        return known

    def frame(self, pixels: Array, camera: Camera | None, unit: float | None = None) -> Frame:
        """One frame of a stack, as the kernels take it. `unit` is the user's word for a pixel value of 1."""
        if pixels.dtype != np.float32:
            with np.errstate(over="ignore"):
                pixels = pixels.astype(np.float32, order="C")
        return Frame(np.ascontiguousarray(pixels), unit or 1.0, camera)

    def mender(self) -> Callable[[Array], Array]:
        """For one source: it takes stack after stack, and mends the faults that only consecutive frames show."""
        return lambda frames: frames

    @abstractmethod
    def shades(self, frame: Frame, joints: Array | None) -> Array:
        """A picture (H, W) of the scene from 0 (dark) to 1, with NaN for no reading, that suits these joints."""

    @abstractmethod
    def detector(self, networks: Networks, verdict: Verdict) -> Detector: ...

    def explain_absence(self, frame: Frame) -> str:
        """A wrong unit or camera looks just like an empty scene."""
        values = frame.pixels[(frame.pixels > 0) & np.isfinite(frame.pixels)]
        read = self.readings.format(*np.percentile(values, (1, 99)) * frame.unit) if len(values) else "no readings"
        return f"No hand was found. The first frame has {read}; if in doubt, check {self.absence_advice}."
