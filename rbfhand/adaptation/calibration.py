"""One person's hand shape, measured once and reused."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rbfhand import sensors
from rbfhand.arrays import Array
from rbfhand.errors import InputError, check_format
from rbfhand.hand import state
from rbfhand.io.files import read_json, replacing
from rbfhand.results import Result

FORMAT = 1
_FEWEST = 3
_PALM, _FLESH = [0, 5, 17], 12.0  # joints around the palm's middle, and how far under the skin they lie [mm]


@dataclass(frozen=True)
class Calibration:
    """`size` runs from the wrist to the middle fingertip joint [mm]; for the other three, 1 is typical."""

    size: float
    thickness: float = 1.0
    palm_width: float = 1.0
    finger_length: float = 1.0

    def __post_init__(self) -> None:
        for name, (low, high) in zip(state.SHAPE_NAMES, state.LIMITS[state.SHAPE :].round(3), strict=True):
            value = getattr(self, name)
            if not isinstance(value, int | float | np.floating) or not low <= value <= high:
                raise InputError(f"a hand's {name} is between {low:g} and {high:g}, not {value!r}")

    @property
    def shape(self) -> Array:
        return np.array([getattr(self, name) for name in state.SHAPE_NAMES], np.float32)

    @classmethod
    def of(cls, results: Iterable[Result], distance: float | None = None) -> Calibration:
        """The median shape of the hands that were found with confidence.

        Thermal frames give only a size, and need the `distance` [mm] from the sensor to the middle of the palm.
        """
        shapes: list[Any] = []
        for result in results:
            sensor, hand = sensors.named(result.origin.sensor), result.hand
            if distance is None and not sensor.measures_size:
                raise InputError(
                    f"a {sensor.name} frame cannot tell a hand's size without its distance; give --distance"
                )
            if distance is not None and sensor.measures_size:
                raise InputError(f"--distance is not for {sensor.name} frames, which measure it")
            if not hand or hand.confidence <= sensor.settings.calibration_confidence:
                continue
            if distance is not None:
                shapes.append(
                    [hand.shape[0] * distance / (np.linalg.norm(hand.joints[_PALM].mean(0)) - _FLESH), 1, 1, 1]
                )
            elif result.camera and result.camera.estimated:
                raise InputError("calibrating needs the camera's intrinsics: without them, hand size cannot be told")
            else:
                shapes.append(hand.shape)
        if len(shapes) < _FEWEST:
            raise InputError(f"calibrating needs {_FEWEST} frames that show the hand clearly, and found {len(shapes)}")
        return cls(*np.median(np.array(shapes, float), axis=0).round(3).tolist())

    @classmethod
    def load(cls, path: Path | str) -> Calibration:
        content = read_json(Path(path))
        if not isinstance(content, dict) or not {"format", *state.SHAPE_NAMES} <= content.keys():
            raise InputError(f"{path} is not a hand calibration; make one with `rbfhand calibrate`")
        check_format(content["format"], FORMAT, f"{path} is a calibration")
        return cls(*(content[name] for name in state.SHAPE_NAMES))

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT} | {name: float(getattr(self, name)) for name in state.SHAPE_NAMES})

    def save(self, path: Path | str) -> None:
        with replacing(Path(path)) as file:
            file.write(self.to_json().encode() + b"\n")
