"""The frames that the methods are compared on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.frames import depth_frame, sensor_of, thermal_frame
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.io.clips import Given
from rbfhand.io.labelled import open_labelled
from rbfhand.io.subsets import OURS, Subset
from rbfhand.sensor import SIDES, Frame, Wanted
from rbfhand.synth import scenes, thermal_scenes
from rbfhand.thermal.lens import Lens

_SEED = 77  # nothing was trained or tuned on it


class Frames(NamedTuple):
    name: str
    sensor: str
    frames: list[Frame]
    wanted: list[Wanted]
    truth: Array  # (N, joints, 3) [mm]
    subset: Subset = OURS


def generated(name: str, made: scenes.Scenes | thermal_scenes.Scenes, chosen: Array | slice = slice(None)) -> Frames:
    """The side is not given."""
    pixels, states, camera = made
    frames, sensor = [Frame(frame, 1.0, camera) for frame in pixels[chosen]], sensor_of(pixels)
    return Frames(name, sensor, frames, [Wanted()] * len(frames), joints_of(states[chosen]))


def facing(states: Array) -> Array:
    """Which hands show their palm to within 40°."""
    centres = state.centres_of(states)
    return -(state.axes_of(states)[:, :, 2] * centres).sum(1) > np.cos(np.radians(40)) * np.linalg.norm(centres, axis=1)


def usual(states: Array) -> Array:
    """Which do so at 25–50 cm, as in TAPOR's recordings."""
    return facing(states) & (np.abs(np.linalg.norm(state.centres_of(states), axis=1) - 375) < 125)


def simulated(sensor: str, count: int) -> list[Frames]:
    if sensor == "depth":
        return [generated("Simulated depth: any rotation, among clutter", scenes.stills(count, _SEED))]
    made = thermal_scenes.stills(4 * count, _SEED)
    palms = generated("Simulated thermal: palm at 25–50 cm", made, np.flatnonzero(usual(made.states))[:count])
    return [palms, generated("Simulated thermal: any side, 8–60 cm", made, slice(-count, None))]


def read(path: Path, given: Given, count: int) -> Frames:
    """Between half of `count` and `count` of a set's labelled frames, evenly spaced, or all if it has fewer."""
    (subset, clips), kept, seen, stride = open_labelled(path, given), [], 0, 1
    for clip, joints in clips:
        for index in np.flatnonzero(np.isfinite(joints).all((1, 2))):
            if seen % stride == 0:
                pixels, camera = np.array(clip.frames[index]), clip.camera
                is_thermal = isinstance(camera, Lens)
                frame = (
                    thermal_frame(pixels, camera)
                    if isinstance(camera, Lens)
                    else depth_frame(pixels, camera, given.depth_unit)
                )
                kept.append((frame, Wanted(SIDES[clip.hand or "auto"]), joints[index], is_thermal))
                if len(kept) > count:
                    kept, stride = kept[::2], 2 * stride
            seen += 1
    if len(sensors := {"thermal" if row[3] else "depth" for row in kept}) != 1:
        raise InputError(f"{path} has to hold labelled frames of one sensor")
    frames, wanted, truth, _ = zip(*kept, strict=True)
    return Frames(path.name, sensors.pop(), list(frames), list(wanted), np.array(truth), subset)
