"""What users can say about how to estimate."""

from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

from rbfhand import sensors
from rbfhand.adaptation.calibration import Calibration
from rbfhand.adaptation.correction import Correction
from rbfhand.errors import InputError
from rbfhand.search.detection import DEFAULT_HANDS, MOST_HANDS, SIDES

CNNS = "tapor", "nano"
METHODS = "rbfn", "paper", *CNNS


@dataclass(frozen=True)
class Options:
    """How to estimate. These are also the keywords of `Estimator` and `estimate`."""

    bank: Path | str | None = None  # None is the largest kept bank, which is built if there is none
    sensor: str | None = None  # "depth" or "thermal"; None goes by the frames' shape
    lens: int | None = None  # of thermal frames, 55 or 110; None is what the file says, else 55
    method: str = "rbfn"
    model: Path | str | None = None  # for "tapor" and "nano", one from `rbfhand train`; None is the shipped one
    fit: bool = True  # polish the networks' result with the model fit
    hand: str | None = None  # "left", "right" or "auto"; None is what the file says, else "auto"
    calibration: Calibration | Path | str | None = None
    correction: Correction | Path | str | None = None
    track: bool = False  # frames follow each other
    fps: float = 30.0  # their rate, for the tracker's filter
    depth_unit: float | None = None  # of a pixel value [mm]; None tells millimetres from metres
    mirror: bool = False  # the frames have been flipped left to right
    memory_mb: float | None = None  # limits of the network cache's two tiers
    disk_mb: float | None = None
    max_hands: int = DEFAULT_HANDS  # reported in a frame
    taught: bool = True  # name the gestures that were taught, and not only the built-in ones

    def __post_init__(self) -> None:
        lenses = dict.fromkeys(lens for name in sensors.names() for lens in sensors.named(name).lenses)
        for name, choices in {"method": METHODS, "hand": SIDES, "sensor": sensors.names(), "lens": lenses}.items():
            if (value := getattr(self, name)) not in list(choices) and (value is not None or name == "method"):
                raise InputError(f"{name} is one of {', '.join(map(str, choices))}, not {value!r}")
        if (
            isinstance(self.max_hands, bool)
            or not isinstance(self.max_hands, Integral)
            or not 1 <= self.max_hands <= MOST_HANDS
        ):
            raise InputError(f"max_hands is a whole number from 1 to {MOST_HANDS}, not {self.max_hands!r}")
        if self.model and self.method not in CNNS:
            raise InputError("a model is for the method tapor or nano; say which")
        if self.method in CNNS and (self.bank or not self.fit):
            raise InputError(f"the method {self.method} has no bank and no fit to leave out")
        if not isinstance(self.correction, Correction | Path | str | None):
            raise InputError("correction is a Correction or the path of one")
        if not isinstance(self.calibration, Calibration | Path | str | None):
            raise InputError("calibration is a Calibration, such as Calibration(size=172), or the path of one")
        for name, number in (("fps", self.fps), ("depth_unit", 1 if self.depth_unit is None else self.depth_unit)):
            if not 0 < number < float("inf"):
                raise InputError(f"{name} has to be a positive number, not {number}")
        if any(limit is not None and not limit >= 0 for limit in (self.memory_mb, self.disk_mb)):
            raise InputError("a cache limit must be a number of megabytes, 0 or more")

    def loaded(self) -> Options:
        """The same, with the calibration and the correction read from their files."""
        calibration, correction = self.calibration, self.correction
        return replace(
            self,
            calibration=Calibration.load(calibration) if isinstance(calibration, str | Path) else calibration,
            correction=Correction.load(correction) if isinstance(correction, str | Path) else correction,
        )
