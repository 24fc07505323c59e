"""Thermal arrays."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.lens import Lens
from rbfhand.search.detection import Frame
from rbfhand.search.sensor import Detector, Sensor
from rbfhand.search.specialists import Networks
from rbfhand.search.verdict import Verdict
from rbfhand.thermal.clean import READ_SHARE, clean
from rbfhand.thermal.encoder import WEIGHTS
from rbfhand.thermal.mlx90640 import LENSES
from rbfhand.thermal.settings import SETTINGS, ThermalSettings
from rbfhand.thermal.subpages import FrozenSubpages

_KELVIN = 273.15
_MLX90641 = 12, 16
_FEW_ROWS = 32  # an image has more


class ThermalSensor(Sensor):
    """An array with a multiple of 16 columns. Its shape is that of its lenses, of which the first is assumed."""

    name, methods, measures_size = "thermal", ("rbfn", "tapor", "nano"), False
    oldest_bank, feature_weights = 4, (WEIGHTS,)
    simulator = "rbfhand.synth.thermal.simulator:ThermalSimulator"
    assumed_camera = "No lens was given, so it is taken to be the 55° one; for the wide one, add --lens 110."
    normalised_advice = "save the temperatures"
    readings = "temperatures of {:.1f} to {:.1f} °C"
    absence_advice = "--lens, and that the hand is warmer than the room"

    def __init__(self, optics: Mapping[int, Lens] = LENSES, settings: ThermalSettings = SETTINGS) -> None:
        self.settings: ThermalSettings = settings
        self.optics, self.lenses = optics, tuple(optics)
        self._assumed = replace(optics[self.lenses[0]], estimated=True)
        self.shape = self._assumed.shape
        self._pixels = self.shape[0] * self.shape[1]
        self._fewest = int(READ_SHARE * self._pixels)
        if self.shape[1] % 16:
            raise ValueError(f"the kernels take 16 columns at once, which {self.shape[1]} is no multiple of")

    def claims(self, array: Array) -> bool:
        """Also what is nearly its frames, to say what is wrong with them."""
        if array.shape[-2:] in (self.shape, self.shape[::-1], _MLX90641) or array.shape in ((self._pixels,), (192,)):
            return True
        if array.ndim != 2 or array.shape[1] not in (self._pixels, 192):
            return False
        if len(array) < _FEW_ROWS:
            return True
        # Many flat frames, or one depth frame that happens to be as wide: a room's temperatures lie in a narrow band.
        values = array[:1024][np.isfinite(array[:1024]) & (array[:1024] != 0)]
        if not len(values) or array.shape[1] != self._pixels:
            return False
        low, middle, high = np.percentile(values, (2, 50, 98))
        if (270 < low < high < 325) or (1000 < low < high < 4500):
            raise InputError(f"an array of shape {array.shape} may be thermal frames or one depth frame; give --sensor")
        return bool(10 < middle < 60)

    def stack(self, array: Array) -> tuple[Array, bool]:
        rows, columns = self.shape
        if array.shape[-1:] == (self._pixels,):
            array = array.reshape(*array.shape[:-1], rows, columns)
        if array.shape[-2:] != self.shape or array.ndim > 3:
            if array.shape[-2:] == _MLX90641 or array.shape[-1:] == (192,):
                raise InputError(
                    "these frames have 192 pixels, as an MLX90641's do; rbfhand needs the MLX90640's 32×24"
                )
            expected = f"{rows} rows of {columns} values, or {self._pixels} in a row"
            raise InputError(f"thermal frames are {expected}, not of shape {array.shape}")
        stack = array.reshape(-1, rows, columns)
        if len(stack) and not any(np.isfinite(frame).sum() >= self._fewest for frame in stack):
            raise InputError("no thermal frame has enough readings: most values are NaN; check the sensor's wiring")
        return stack, array.ndim == 2

    def camera(self, known: Camera | None, stated_lens: int | None, given_lens: int | None) -> Lens:
        """Known intrinsics refine the lens, unless they are said to be another lens's."""
        stated = (known and known.lens) or stated_lens
        if (number := given_lens or stated) and number not in self.optics:
            raise InputError(f"the lens is {' or '.join(map(str, self.lenses))}, not {number!r}")
        lens = self.optics[number] if number else self._assumed
        if known is None or stated not in (None, lens.lens):
            return lens
        if not (0 < known.cx < self.shape[1] - 1 and 0 < known.cy < self.shape[0] - 1):
            size = f"{self.shape[1]}×{self.shape[0]}"
            raise InputError(f"these intrinsics are not a {size} frame's; for thermal frames, give the lens instead")
        assumed = known.estimated and not given_lens
        return replace(lens, fx=known.fx, fy=known.fy, cx=known.cx, cy=known.cy, estimated=assumed)

    def frame(self, pixels: Array, camera: Camera | None, unit: float | None = None) -> Frame:
        """In °C. It may be in kelvin, or in hundredths of either."""
        frame = super().frame(pixels, camera)
        if np.count_nonzero((values := frame.pixels) > 250) < self._fewest:
            return frame
        if np.count_nonzero(values > 500) >= self._fewest:
            values = values / 100
        if np.count_nonzero(values > 250) >= self._fewest:
            values = values - np.float32(_KELVIN)
        return frame._replace(pixels=values)

    def mender(self) -> FrozenSubpages:
        return FrozenSubpages(self.shape)

    def shades(self, frame: Frame, joints: Array | None) -> Array:
        """Warm is bright."""
        image = clean(frame.pixels[None])[0]
        return (image - image.min()) / max(np.ptp(image), 4)

    def detector(self, networks: Networks, verdict: Verdict) -> Detector:
        from rbfhand.thermal.detector import ThermalDetector

        return ThermalDetector(networks, self.settings, self.shape)


THERMAL = ThermalSensor()
