"""From a source's name to a stream of poses and gestures."""

import math
import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rbfhand.api import Estimator
from rbfhand.errors import InputError, needs_extra
from rbfhand.geometry.lens import Lens
from rbfhand.gestures.events import Debouncer
from rbfhand.io.clips import SUFFIXES, Given
from rbfhand.io.recordings import Recorder
from rbfhand.live.source import Shot, Shots
from rbfhand.results import Origin, Result
from rbfhand.search.detection import Frame

_GAP = 1.0  # without a frame, after which the hand is looked for afresh [s]


@dataclass(frozen=True, eq=False)
class Update:
    result: Result
    frame: Frame | None  # None if the device estimated the pose
    number: int  # of the frame, counted from 0; a gap is frames that were passed over
    time: float  # since the first frame [s]
    gesture: str  # the one that is being held
    event: str | None  # the same, if it has just changed
    damaged: int  # records skipped so far

    def to_json(self) -> dict[str, Any]:
        about = {"time": round(self.time, 4), "gesture": self.gesture, "event": self.event, "damaged": self.damaged}
        return {"frame": self.number, **about, **self.result.to_json()}


def watch(
    source: Path | str,
    intrinsics: Any = None,
    *,
    baud: int = 115200,
    record: Path | str | None = None,
    on_device: bool = False,
    seconds: float | None = None,
    **options: Any,
) -> Generator[Update]:
    """An update for the newest frame of a serial port, of "realsense", or of a file or folder replayed in time.

    A port or camera that fails is reported through the `rbfhand` logger, and opened again. It ends with the file, or
    `seconds` after it is ready. `on_device` takes our firmware's own poses. The other arguments are `Estimator`'s.
    """
    if on_device and record:
        raise InputError("poses from the device come with no frames to record")
    estimator = Estimator(intrinsics, **({"track": True} | options))
    given = Given(estimator.camera, *(getattr(estimator.options, name) for name in ("depth_unit", "lens", "sensor")))
    with ExitStack() as stack:
        recorder = stack.enter_context(closing(Recorder(Path(record)))) if record else None
        shots = stack.enter_context(closing(_open(str(source), baud, given, on_device, estimator)))
        debounce, number, damaged, first, last = Debouncer(), -1, 0, None, -math.inf
        end = time.monotonic() + (seconds or math.inf)
        for shot in shots:
            if time.monotonic() > end:
                return
            if shot is None:
                continue
            if first is None and not on_device:
                started = time.monotonic()
                estimator.preload(shot.clip.sensor.name)
                estimator.estimate_clip(shot.clip)  # which loads the compiled kernels
                shot = shot._replace(time=time.monotonic())
                end += shot.time - started
            first = shot.time if first is None else first
            if shot.time - last > _GAP:
                estimator.reset()
            result, frame = _estimate(estimator, shot, min(max(shot.time - last, 1e-3), _GAP))
            number, damaged, last = number + 1 + shot.dropped, damaged + shot.damaged, shot.time
            event = debounce(result.hand.gesture if result.hand else "none", shot.time)
            if recorder and frame:
                pixels = frame.pixels if frame.measured is None else frame.measured
                pixels = pixels if frame.unit == 1 else pixels * np.float32(frame.unit)
                recorder.add(shot.time - first, pixels, frame.camera)
            yield Update(result, frame, number, shot.time - first, debounce.held, event, damaged)


def _estimate(estimator: Estimator, shot: Shot, interval: float) -> tuple[Result, Frame | None]:
    if shot.pose is None:
        frame, mended = estimator.prepare(shot.clip, 0), estimator.mended(shot.clip)
        whole = frame if mended.frames is shot.clip.frames else estimator.prepare(mended, 0)
        return estimator.estimate_frame(shot.clip, whole, interval), frame
    from rbfhand.cnn.method import detection_of

    (_, _, joints, side, confidence), lens = shot.pose, shot.clip.camera
    assert isinstance(lens, Lens)
    found = [] if joints is None else [detection_of(joints, confidence, lens, estimator.wanted(side))]
    return estimator.result_of(found, lens, Origin(shot.clip.sensor.name, "nano")), None


def is_stored(source: str) -> bool:
    """Whether a source is a file or a folder, and not a device."""
    return (path := Path(source)).is_file() or path.is_dir() or path.suffix.lower() in SUFFIXES


def _open(source: str, baud: int, given: Given, on_device: bool, estimator: Estimator) -> Shots:
    name, _, serial_number = source.partition(":")
    stored = is_stored(source)
    if not stored and name != "realsense":
        from rbfhand.live.port import port_shots

        return port_shots(source, baud, given, on_device)
    if on_device:
        raise InputError("--on-device is for a serial port with rbfhand's firmware behind it")
    if stored:
        from rbfhand.live.replay import replay_shots

        return replay_shots(Path(source), given, estimator.options.fps)
    with needs_extra("realsense", "a RealSense camera"):
        from rbfhand.live.realsense import realsense_shots
    return realsense_shots(serial_number, given)
