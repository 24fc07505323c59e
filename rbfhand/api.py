"""The front door: ties sensors, methods and tracking together."""

import gc
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import groupby
from multiprocessing import parent_process
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from rbfhand import sensors
from rbfhand.adaptation.calibration import Calibration
from rbfhand.adaptation.correction import Correction
from rbfhand.arrays import Array
from rbfhand.bank import kept
from rbfhand.bank.cache import CacheStats, NetworkCache
from rbfhand.bank.store import MANIFEST, Bank
from rbfhand.errors import InputError
from rbfhand.geometry.camera import Camera
from rbfhand.gestures import taught
from rbfhand.hand.kinematics import joints_of
from rbfhand.io.cameras import parse_camera
from rbfhand.io.clips import Clip, Given
from rbfhand.io.frames import Stack, as_stack
from rbfhand.methods import open_method
from rbfhand.options import Options
from rbfhand.parallel.batches import Batch, share_out
from rbfhand.results import Hand, Origin, Result, Results
from rbfhand.search.detection import SIDES, Detection, Frame, Method, Wanted
from rbfhand.search.sensor import Sensor
from rbfhand.tracking.tracker import Tracker


class Estimator:
    """Estimates hands in frames. Keywords are those of `Options`. Threads that share one take turns.

    `intrinsics` is a `Camera`, (fx, fy, cx, cy), a 3×3 matrix or a camera file. Without it the focal
    length of a depth camera is estimated from the hand, and that of a thermal array follows from its lens.
    """

    def __init__(self, intrinsics: Any = None, **options: Any) -> None:
        self.camera = None if intrinsics is None else parse_camera(intrinsics)
        self.options = Options(**options).loaded()
        self._recogniser = taught.GestureRecogniser(taught.stored() if self.options.taught else [])
        self._opened: dict[str, tuple[Method, NetworkCache | None]] = {}
        self._tracker: tuple[tuple[str, str], Tracker] | None = None
        self._menders: dict[str, Callable[[Array], Array]] = {}
        self._turn = threading.RLock()  # the kernels' scratch memory, the networks' cache and the track are shared
        bank = self.options.bank
        if known := self.options.sensor or (bank and Bank(Path(bank)).order["sensor"]):
            self._open(sensors.named(known))

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens its banks anew, and tracks no hand yet."""
        return vars(self) | {"_opened": {}, "_tracker": None, "_menders": {}, "_turn": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _turn=threading.RLock())

    @property
    def cache_stats(self) -> CacheStats:
        """Those of the bank that was opened last."""
        caches = [cache for _, cache in list(self._opened.values()) if cache]
        return caches[-1].stats if caches else CacheStats()

    def preload(self, sensor: str) -> None:
        """Bring as many of a sensor's networks into memory as fit, so that no frame waits for the disk."""
        with self._turn:
            if cache := self._open(sensors.named(sensor))[1]:
                cache.preload()

    def reset(self) -> None:
        """Forget the hands that are being tracked."""
        with self._turn:
            self._tracker, self._menders = None, {}

    def estimate(self, frame: ArrayLike, interval: float | None = None) -> Result:
        """The hands in one frame (H, W). With `track`, it follows the frame before, by `interval` seconds if given."""
        clip = self._clip(as_stack(frame, self.options.sensor))
        if len(clip.frames) != 1:
            raise InputError(f"estimate takes one frame, not {len(clip.frames)}; use estimate_batch")
        return self.estimate_frame(clip, self.prepare(self.mended(clip), 0), interval)

    def estimate_batch(self, frames: ArrayLike, jobs: int | None = None) -> Results:
        """The hands in a stack of frames (N, H, W). See `stream` for `jobs`."""
        with self._turn:  # another thread's frames would break into a track
            return Results(self.stream([self._clip(as_stack(frames, self.options.sensor))], jobs))

    def stream(self, clips: Iterable[Clip], jobs: int | None = None) -> Iterator[Result]:
        """A result for each frame, in order, from `jobs` processes (-1: one a core). The results do not depend on it.

        By default long inputs use every core. Tracking always uses one.
        """

        def task(batch: Batch) -> Callable[[], list[Result]]:
            return partial(_estimate_clips, [(self._pinned(clip), clip) for clip in batch])

        return share_out(clips, self.mended, 1 if self.options.track else jobs, self.estimate_clip, task)

    def estimate_clip(self, clip: Clip) -> list[Result]:
        """In this process."""
        return [self.estimate_frame(clip, self.prepare(clip, index)) for index in range(len(clip.frames))]

    def mended(self, clip: Clip) -> Clip:
        """The next frames, less the faults that only consecutive ones show."""
        with self._turn:
            if clip.sensor.name not in self._menders:
                self._menders[clip.sensor.name] = clip.sensor.mender()
            return clip._replace(frames=self._menders[clip.sensor.name](clip.frames))

    def prepare(self, clip: Clip, index: int) -> Frame:
        """One frame of a clip as a method gets it."""
        pixels = clip.frames[index]
        return clip.sensor.frame(
            pixels[:, ::-1] if self.options.mirror else pixels, clip.camera, self.options.depth_unit
        )

    def estimate_frame(self, clip: Clip, frame: Frame, interval: float | None = None) -> Result:
        """A prepared frame of a clip. `interval` [s] replaces that of the option `fps`."""
        options, key = self.options, (clip.sensor.name, self.options.hand or clip.hand or "auto")
        with self._turn:
            method = self._open(clip.sensor)[0]
            if options.track and (self._tracker is None or self._tracker[0] != key):
                self._tracker = key, Tracker(method, self.wanted(clip.hand))
            if self._tracker:
                found = self._tracker[1](frame, interval or 1 / options.fps)
            else:
                found = method.detect(frame, self.wanted(clip.hand))
            result = self.result_of(found, frame.camera, self._origin(clip.sensor))
            if self._tracker:
                for hand in result.hands:
                    self._tracker[1].keep_sign(hand.id, hand.pose[3:7])
        return result

    def wanted(self, side: str | None) -> Wanted:
        """What the options say of the hand, and else what the frames' source does."""
        shape = self.options.calibration.shape if isinstance(self.options.calibration, Calibration) else None
        side = self.options.hand or side or "auto"
        return Wanted(SIDES[side], shape, most_hands=self.options.max_hands if side == "auto" else 1)

    def result_of(self, found: list[Detection], camera: Camera | None, origin: Origin) -> Result:
        """Detections, corrected and with their gestures."""
        if isinstance(correction := self.options.correction, Correction):
            correction.check(origin, camera)
            found = [each._replace(state=correction(each.state[None])[0]) for each in found]
        hands, sensor = [], sensors.named(origin.sensor)
        for rank, each in enumerate(found):
            joints, doubtful = joints_of(each.state), each.confidence <= sensor.settings.gestures.least_confidence
            gesture = "none" if doubtful else self._recogniser(each.state, joints, sensor)
            hands.append(Hand.of(each, joints, gesture, rank))
        return Result(tuple(hands), found[0].camera if found else camera, origin)

    def _origin(self, sensor: Sensor) -> Origin:
        return Origin(sensor.name, self.options.method, self.options.fit)

    def _open(self, sensor: Sensor) -> tuple[Method, NetworkCache | None]:
        """A sensor's bank is opened, or built, on first use."""
        with self._turn:
            if sensor.name not in self._opened:
                if isinstance(self.options.correction, Correction):
                    self.options.correction.check(self._origin(sensor))
                self._opened[sensor.name] = open_method(sensor, self.options)
            return self._opened[sensor.name]

    def _pinned(self, clip: Clip) -> Options:
        """Options with which a worker opens the same bank for a clip."""
        cache, model = self._open(clip.sensor)[1], self.options.model and Path(self.options.model).resolve()
        return replace(self.options, bank=cache.bank.path.resolve() if cache else None, model=model)

    def _clip(self, stack: Stack) -> Clip:
        return Given(self.camera, lens=self.options.lens).clip(stack)


class _Kept(threading.local):
    def __init__(self) -> None:
        self.estimator = lru_cache(2)(_new_estimator)


def _new_estimator(options: Options, _versions: tuple[tuple[Path, tuple[int, ...]], ...]) -> Estimator:
    return Estimator(**vars(options))


_kept = _Kept()


def _estimator_for(options: Options) -> Estimator:
    """One that is kept for as long as the files that it has read, and the choice of banks, stay the same."""
    banks = Path(options.bank, MANIFEST) if options.bank else kept.folder()
    files = [banks, *taught.stored(), *([Path(options.model)] if options.model else [])]
    return _kept.estimator(options, tuple((file, _version(file)) for file in files))


def _version(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        about = os.stat(path)
        return about.st_mtime_ns, about.st_ino, about.st_nlink
    return ()


def _estimate_clips(tasks: list[tuple[Options, Clip]]) -> list[Result]:
    """In a worker. It loads its networks at once: joblib takes a process that keeps growing for a leak, and ends it."""
    results = []
    for _, clip in tasks:
        if clip.sensor.name not in sensors.names():
            sensors.register(clip.sensor)
    for options, same in groupby(tasks, key=lambda task: task[0]):
        estimator = _estimator_for(options)
        for _, clip in same:
            estimator.preload(clip.sensor.name)
            results += estimator.estimate_clip(clip)
    _spare_from_collection()
    return results


@cache
def _spare_from_collection() -> None:
    """Once, for all that a worker has loaded: joblib may collect its garbage every second."""
    if parent_process():
        gc.freeze()


def estimate(frames: ArrayLike, intrinsics: Any = None, jobs: int | None = None, **options: Any) -> Result | Results:
    """A `Result` for one frame (H, W), or `Results` for a stack (N, H, W). The arguments are `Estimator`'s.

    Calls are independent of each other; to track from call to call, keep an `Estimator`.
    """
    estimator = _estimator_for(Options(**options).loaded())  # their files may have changed
    estimator.camera = None if intrinsics is None else parse_camera(intrinsics)
    estimator.reset()
    _, stack, single = as_stack(frames, estimator.options.sensor)
    return estimator.estimate(stack) if single else estimator.estimate_batch(stack, jobs)
