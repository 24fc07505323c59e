"""The frames that the methods are compared on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.io.clips import Given
from rbfhand.io.datasets.labelled import open_labelled
from rbfhand.io.datasets.subsets import OURS, Subset
from rbfhand.io.frames import as_stack
from rbfhand.search.detection import SIDES, Frame, Wanted
from rbfhand.synth.depth import scenes
from rbfhand.synth.scenes import Scenes
from rbfhand.synth.thermal import scenes as thermal_scenes

_SEED = 77  # nothing was trained or tuned on it
PALMS = "Simulated thermal: palm at 25–50 cm"


class Frames(NamedTuple):
    name: str
    sensor: str
    frames: list[Frame]
    wanted: list[Wanted]
    truth: Array  # (N, joints, 3) [mm]
    subset: Subset = OURS

    def sideless(self) -> Frames:
        """The same, whatever its files say of the side."""
        return self._replace(wanted=[Wanted()] * len(self.frames))


def generated(name: str, made: Scenes, chosen: Array | slice = slice(None)) -> Frames:
    """The side is not given."""
    sensor = as_stack(made.frames).sensor
    frames = [sensor.frame(pixels, made.camera) for pixels in made.frames[chosen]]
    return Frames(name, sensor.name, frames, [Wanted()] * len(frames), joints_of(made.states[chosen]))


def facing(states: Array) -> Array:
    """Which hands show their palm to within 40°."""
    centres = state.centres_of(states)
    return -(state.axes_of(states)[:, :, 2] * centres).sum(1) > np.cos(np.radians(40)) * np.linalg.norm(centres, axis=1)


def usual(states: Array) -> Array:
    """Which do so at 25–50 cm, as in TAPOR's recordings."""
    return facing(states) & (np.abs(np.linalg.norm(state.centres_of(states), axis=1) - 375) < 125)


def _depth(count: int) -> list[Frames]:
    return [generated("Simulated depth: any rotation, among clutter", scenes.stills(count, _SEED))]


def _thermal(count: int) -> list[Frames]:
    made = thermal_scenes.stills(4 * count, _SEED)
    palms = generated(PALMS, made, np.flatnonzero(usual(made.states))[:count])
    return [palms, generated("Simulated thermal: any side, 8–60 cm", made, slice(-count, None))]


def simulated(sensor: str, count: int) -> list[Frames]:
    return {"depth": _depth, "thermal": _thermal}[sensor](count)


def read(path: Path, given: Given, count: float = np.inf) -> Frames:
    """Between half of `count` and `count` of a set's labelled frames, evenly spaced, or all if it has fewer."""
    (subset, clips), kept, seen, stride = open_labelled(path, given), [], 0, 1
    for clip, joints in clips:
        for index in np.flatnonzero(np.isfinite(joints).all((1, 2))):
            if seen % stride == 0:
                frame = clip.sensor.frame(np.array(clip.frames[index]), clip.camera, given.depth_unit)
                kept.append((frame, Wanted(SIDES[clip.hand or "auto"]), joints[index], clip.sensor.name))
                if len(kept) > count:
                    kept, stride = kept[::2], 2 * stride
            seen += 1
    if len({row[3] for row in kept}) != 1:
        raise InputError(f"{path} has to hold labelled frames of one sensor")
    frames, wanted, truth, sensors = zip(*kept, strict=True)
    return Frames(path.name, sensors[0], list(frames), list(wanted), np.array(truth), subset)
