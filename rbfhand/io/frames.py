"""Checking the arrays that users give as frames, and telling whose they are."""

from os import PathLike
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbfhand import sensors
from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.search.sensor import Sensor


class Stack(NamedTuple):
    sensor: Sensor
    frames: Array  # (N, H, W)
    single: bool = False  # whether it was given as one frame


def as_stack(frames: ArrayLike, sensor: str | None = None) -> Stack:
    """A view of one frame or of many. With no `sensor`, it goes by their shape."""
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
    claimants = (each for each in map(sensors.named, reversed(sensors.names())) if each.claims(array))
    chosen = sensors.named(sensor) if sensor else next(claimants)
    return Stack(chosen, *chosen.stack(array))
