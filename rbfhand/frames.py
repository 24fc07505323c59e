"""Checking the arrays that users give as frames."""

from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.errors import InputError
from rbfhand.sensor import Frame
from rbfhand.thermal import clean, lens

MOST_PIXELS = 2**25
SENSORS = ("depth", "thermal")
_FARTHEST_METRES = 30.0  # no depth camera reads as few millimetres, or as many metres
_SHORTEST_SIDE = 32  # of a depth frame
_KELVIN = 273.15


def sensor_of(stack: Array) -> str:
    """The sensor of what `as_stack` returned."""
    return "thermal" if stack.shape[1:] == lens.SHAPE else "depth"


def as_stack(frames: ArrayLike, sensor: str | None = None) -> tuple[Array, bool]:
    """A view (N, H, W) of one frame or a stack of them, and whether it was one frame. `sensor` None goes by shape."""
    if isinstance(frames, str | PathLike):
        raise InputError("frames are arrays, not file names; load the file first, with numpy.load for instance")
    try:
        array = np.asarray(frames)
    except ValueError:
        raise InputError("the frames of one stack have to be of one size") from None
    if array.dtype.kind not in "uif":
        raise InputError(f"a frame has to hold numbers, not {array.dtype.name}")
    if array.ndim > 2 and array.shape[-1] in (3, 4):
        raise InputError(f"an array of shape {array.shape} is a colour image or a point cloud, not a depth frame")
    if array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    if array.ndim == 4 and array.shape[1] == 1:
        array = array[:, 0]
    if array.dtype.itemsize == 1:
        raise InputError("this is an 8-bit image, which is a preview and has lost the readings; save the original")
    if sensor == "thermal" or (sensor is None and _looks_thermal(array)):
        return _thermal_stack(array)
    if array.ndim not in (2, 3):
        raise InputError(f"frames have shape (height, width) or (frames, height, width), not {array.shape}")
    height, width = array.shape[-2:]
    if min(height, width) < _SHORTEST_SIDE or height * width > MOST_PIXELS:
        raise InputError(
            f"a depth frame has 32 pixels a side or more and {MOST_PIXELS:,} at most, not {width}×{height}"
        )
    return (array[None], True) if array.ndim == 2 else (array, False)


def _looks_thermal(array: Array) -> bool:
    if array.shape[-2:] in (lens.SHAPE, lens.SHAPE[::-1], (12, 16)) or array.shape in ((lens.PIXELS,), (192,)):
        return True
    if array.ndim != 2 or array.shape[1] not in (lens.PIXELS, 192):
        return False
    if len(array) < _SHORTEST_SIDE:
        return True
    # Many flat frames, or one depth frame that happens to be as wide: a room's temperatures lie in a narrow band.
    values = array[:1024][np.isfinite(array[:1024]) & (array[:1024] != 0)]
    if not len(values) or array.shape[1] != lens.PIXELS:
        return False
    low, middle, high = np.percentile(values, (2, 50, 98))
    if (270 < low < high < 325) or (1000 < low < high < 4500):
        raise InputError(f"an array of shape {array.shape} may be thermal frames or one depth frame; give --sensor")
    return bool(10 < middle < 60)


def _thermal_stack(array: Array) -> tuple[Array, bool]:
    if array.shape[-2:] == (12, 16) or array.shape[-1:] == (192,):
        raise InputError("these frames have 192 pixels, as an MLX90641's do; rbfhand needs the MLX90640's 32×24")
    if array.shape[-1:] == (lens.PIXELS,):
        array = array.reshape(*array.shape[:-1], *lens.SHAPE)
    if array.shape[-2:] != lens.SHAPE or array.ndim > 3:
        raise InputError(f"thermal frames are 24 rows of 32 values, or 768 in a row, not of shape {array.shape}")
    stack = array.reshape(-1, *lens.SHAPE)
    if len(stack) and not any(np.isfinite(frame).sum() >= clean.FEWEST_READINGS for frame in stack):
        raise InputError("no thermal frame has enough readings: most values are NaN; check the sensor's wiring")
    return stack, array.ndim == 2


def _contiguous(pixels: Array, dtype: type) -> Array:
    if pixels.dtype == dtype:
        return np.ascontiguousarray(pixels)
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(pixels, dtype)


def thermal_frame(pixels: Array, optics: lens.Lens, mirror: bool = False) -> Frame:
    """One frame of a stack, in °C. It may be in kelvin, or in hundredths of either."""
    ready = _contiguous(pixels[:, ::-1] if mirror else pixels, np.float32)
    if np.count_nonzero(ready > 250) >= clean.FEWEST_READINGS:
        if np.count_nonzero(ready > 500) >= clean.FEWEST_READINGS:
            ready = ready / 100
        if np.count_nonzero(ready > 250) >= clean.FEWEST_READINGS:
            ready = ready - np.float32(_KELVIN)
    return Frame(ready, 1.0, optics)


def depth_frame(pixels: Array, camera: Camera | None, unit: float | None = None, mirror: bool = False) -> Frame:
    """One frame of a stack. With no `unit` [mm], integers are millimetres, and floats may also be metres."""
    if mirror:
        pixels = pixels[:, ::-1]
    ready = _contiguous(pixels, np.uint16 if pixels.dtype == np.uint16 else np.float32)
    if unit is None:
        unit = 1.0
        if pixels.dtype.kind == "f":
            sample = ready[:: len(ready) // 32, :: ready.shape[1] // 32]
            if ((sample > 0) & (sample < _FARTHEST_METRES)).sum() > ((sample > 66) & (sample < 16000)).sum():
                unit = 1000.0
    return Frame(ready, unit, camera)


def value_range(frame: Frame) -> tuple[float, float] | None:
    """The 1st and 99th percentile of a frame's positive values [mm or °C], if it has any."""
    values = frame.pixels[(frame.pixels > 0) & np.isfinite(frame.pixels)]
    return tuple(np.percentile(values, (1, 99)) * frame.unit) if len(values) else None
