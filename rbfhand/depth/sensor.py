"""Depth cameras."""

import numpy as np

from rbfhand.arrays import Array
from rbfhand.depth.encoder import WEIGHTS
from rbfhand.depth.holes import mended
from rbfhand.depth.resample import FARTHEST
from rbfhand.depth.settings import SETTINGS, DepthSettings
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.search.detection import Frame
from rbfhand.search.sensor import MOST_PIXELS, Detector, Sensor
from rbfhand.search.specialists import Networks
from rbfhand.search.verdict import Verdict

_FARTHEST_METRES = 30.0  # no depth camera reads as few millimetres, or as many metres
_SHORTEST_SIDE = 32


class DepthSensor(Sensor):
    name, methods = "depth", ("rbfn", "paper")
    oldest_bank, feature_weights = 3, (WEIGHTS,)
    simulator = "rbfhand.synth.depth.simulator:DepthSimulator"
    normalised_advice = "for metres, give --depth-unit 1000"
    readings, absence_advice = "depths of {:.4g} to {:.0f} mm", "--depth-unit and the camera"

    def __init__(self, settings: DepthSettings = SETTINGS) -> None:
        self.settings: DepthSettings = settings

    def claims(self, array: Array) -> bool:
        """Whatever no other sensor does."""
        return True

    def stack(self, array: Array) -> tuple[Array, bool]:
        if array.ndim not in (2, 3):
            raise InputError(f"frames have shape (height, width) or (frames, height, width), not {array.shape}")
        height, width = array.shape[-2:]
        if min(height, width) < _SHORTEST_SIDE or height * width > MOST_PIXELS:
            raise InputError(
                f"a depth frame has 32 pixels a side or more and {MOST_PIXELS:,} at most, not {width}×{height}"
            )
        return (array[None], True) if array.ndim == 2 else (array, False)

    def frame(self, pixels: Array, camera: Camera | None, unit: float | None = None) -> Frame:
        """With no `unit` [mm], integers are millimetres, and floats may also be metres."""
        if pixels.dtype == np.uint16:
            frame = Frame(np.ascontiguousarray(pixels), unit or 1.0, camera)
        else:
            frame = super().frame(pixels, camera, unit)
        if unit is None and pixels.dtype.kind == "f":
            sample = frame.pixels[:: len(pixels) // 32, :: pixels.shape[1] // 32]
            if ((sample > 0) & (sample < _FARTHEST_METRES)).sum() > ((sample > 66) & (sample < FARTHEST)).sum():
                frame = frame._replace(unit=1000.0)
        whole = mended(frame.pixels, frame.unit)
        return frame if whole is frame.pixels else frame._replace(pixels=whole, measured=frame.pixels)

    def shades(self, frame: Frame, joints: Array | None) -> Array:
        """Near is bright."""
        depth = frame.pixels * np.float32(frame.unit)
        depth = np.where((depth > 0) & (depth < FARTHEST), depth, np.nan)
        if joints is not None:
            return 2 / 3 - (depth - joints[:, 2].mean()) / 750
        near, far = np.fmin.reduce(depth, None), np.fmax.reduce(depth, None)
        return (far - depth) / max(far - near, 1)

    def detector(self, networks: Networks, verdict: Verdict) -> Detector:
        from rbfhand.depth.detector import DepthDetector

        return DepthDetector(networks, verdict, self.settings)


DEPTH = DepthSensor()
