"""Checking the arrays that users give as frames."""

from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from rbfhand.arrays import Array
from rbfhand.camera import Camera
from rbfhand.errors import InputError
from rbfhand.sensor import Frame

MOST_PIXELS = 2**25
_THERMAL = (24, 32)
_FARTHEST_METRES = 30.0  # no depth camera reads as few millimetres, or as many metres


def as_stack(frames: ArrayLike) -> tuple[Array, bool]:
    """A view (N, H, W) of one frame or a stack of them, and whether it was one frame."""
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
    if array.shape[-2:] == _THERMAL or (array.shape[-1:] == (768,) and array.size < 32 * 768):
        raise InputError("this is a thermal frame; only depth frames are supported")
    if array.ndim not in (2, 3):
        raise InputError(f"frames have shape (height, width) or (frames, height, width), not {array.shape}")
    if array.dtype.itemsize == 1:
        raise InputError("this is an 8-bit image, which is a preview and has lost the depths; save the 16-bit original")
    height, width = array.shape[-2:]
    if min(height, width) < 32 or height * width > MOST_PIXELS:
        raise InputError(
            f"a depth frame has 32 pixels a side or more and {MOST_PIXELS:,} at most, not {width}×{height}"
        )
    return (array[None], True) if array.ndim == 2 else (array, False)


def depth_frame(pixels: Array, camera: Camera | None, unit: float | None = None, mirror: bool = False) -> Frame:
    """One frame of a stack. With no `unit` [mm], integers are millimetres, and floats may also be metres."""
    if mirror:
        pixels = pixels[:, ::-1]
    with np.errstate(over="ignore"):
        ready: Array = np.ascontiguousarray(pixels, np.uint16 if pixels.dtype == np.uint16 else np.float32)
    if unit is None:
        unit = 1.0
        if pixels.dtype.kind == "f":
            sample = ready[:: len(ready) // 32, :: ready.shape[1] // 32]
            if ((sample > 0) & (sample < _FARTHEST_METRES)).sum() > ((sample > 66) & (sample < 16000)).sum():
                unit = 1000.0
    return Frame(ready, unit, camera)


def depth_range(frame: Frame) -> tuple[float, float] | None:
    """The 1st and 99th percentile of a frame's positive values [mm], if it has any."""
    values = frame.pixels[(frame.pixels > 0) & np.isfinite(frame.pixels)]
    return tuple(np.percentile(values, (1, 99)) * frame.unit) if len(values) else None
