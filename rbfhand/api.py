"""The front door: ties banks, sensors and tracking together."""

import gc
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import groupby
from multiprocessing import parent_process
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from rbfhand.bank import home
from rbfhand.bank.cache import CacheStats, NetworkCache
from rbfhand.bank.default import open_bank
from rbfhand.bank.store import Bank
from rbfhand.batches import Batch, share_out
from rbfhand.calibration import Calibration
from rbfhand.camera import Camera
from rbfhand.correction import Correction
from rbfhand.errors import InputError, needs_extra
from rbfhand.frames import SENSORS, as_stack, depth_frame, sensor_of, thermal_frame
from rbfhand.gestures import taught
from rbfhand.io.cameras import parse_camera
from rbfhand.io.clips import Clip, Given
from rbfhand.results import Hand, Result, Results
from rbfhand.sensor import SIDES, Finding, Frame, Sensor, Wanted
from rbfhand.thermal.lens import FIELDS, Lens
from rbfhand.tracking import Tracker

if TYPE_CHECKING:
    from rbfhand.thermal.direct import Guesser

NEURAL = ("tapor", "nano")
METHODS = ("rbfn", "paper", *NEURAL)


@dataclass(frozen=True)
class Options:
    """How to estimate. These are also the keywords of `Estimator` and `estimate`."""

    bank: Path | str | None = None  # None is the largest kept bank, which is built if there is none
    sensor: str | None = None  # "depth" or "thermal"; None goes by the frames' shape
    lens: int | None = None  # of thermal frames, 55 or 110; None is what the file says, else 55
    method: str = "rbfn"
    model: Path | str | None = None  # for "tapor" and "nano", one from `rbfhand train`; None is the shipped one
    fit: bool = True  # polish the networks' result with the model fit
    hand: str | None = None  # "left", "right" or "auto"; None is what the file says, else "auto"
    calibration: Calibration | Path | str | None = None
    correction: Correction | Path | str | None = None
    track: bool = False  # frames follow each other
    fps: float = 30.0  # their rate, for the tracker's filter
    depth_unit: float | None = None  # of a pixel value [mm]; None tells millimetres from metres
    mirror: bool = False  # the frames have been flipped left to right
    memory_mb: float | None = None  # limits of the network cache's two tiers
    disk_mb: float | None = None

    def __post_init__(self) -> None:
        for name, choices in {"method": METHODS, "hand": SIDES, "sensor": SENSORS, "lens": FIELDS}.items():
            if (value := getattr(self, name)) not in list(choices) and (value is not None or name == "method"):
                raise InputError(f"{name} is one of {', '.join(map(str, choices))}, not {value!r}")
        if self.model and self.method not in NEURAL:
            raise InputError("a model is for the method tapor or nano; say which")
        if self.method in NEURAL and (self.bank or not self.fit):
            raise InputError(f"the method {self.method} has no bank and no fit to leave out")
        if not isinstance(self.correction, Correction | Path | str | None):
            raise InputError("correction is a Correction or the path of one")
        if not isinstance(self.calibration, Calibration | Path | str | None):
            raise InputError("calibration is a Calibration, such as Calibration(size=172), or the path of one")
        for name, number in (("fps", self.fps), ("depth_unit", 1 if self.depth_unit is None else self.depth_unit)):
            if not 0 < number < float("inf"):
                raise InputError(f"{name} has to be a positive number, not {number}")
        if any(limit is not None and not limit >= 0 for limit in (self.memory_mb, self.disk_mb)):
            raise InputError("a cache limit must be a number of megabytes, 0 or more")

    def loaded(self) -> "Options":
        """The same, with the calibration and the correction read from their files."""
        calibration, correction = self.calibration, self.correction
        return replace(
            self,
            calibration=Calibration.load(calibration) if isinstance(calibration, str | Path) else calibration,
            correction=Correction.load(correction) if isinstance(correction, str | Path) else correction,
        )


class Estimator:
    """Estimates hands in frames. Keywords are those of `Options`. Use one estimator for each thread.

    `intrinsics` is a `Camera`, (fx, fy, cx, cy), a 3×3 matrix or a camera file. Without it the focal
    length of a depth camera is estimated from the hand, and that of a thermal array follows from its lens.
    """

    def __init__(self, intrinsics: Any = None, **options: Any) -> None:
        self.camera = None if intrinsics is None else parse_camera(intrinsics)
        self.options = Options(**options).loaded()
        self._opened: dict[str, tuple[Sensor, NetworkCache | None]] = {}
        self._namer = taught.Namer()
        self._tracker: tuple[tuple[str, str], Tracker] | None = None
        bank = self.options.bank
        if known := self.options.sensor or (bank and Bank(Path(bank)).order["sensor"]):
            self.sensor(known)

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens its banks anew, and tracks no hand yet."""
        return vars(self) | {"_opened": {}, "_tracker": None}

    def sensor(self, kind: str) -> Sensor:
        """What finds hands in "depth" or "thermal" frames. Its bank is opened, or built, on first use."""
        if kind not in self._opened:
            if isinstance(correction := self.options.correction, Correction) and correction.sensor != kind:
                raise InputError(f"the correction is for {correction.sensor} frames, not {kind} frames")
            self._opened[kind] = _open_sensor(kind, self.options)
        return self._opened[kind][0]

    @property
    def cache_stats(self) -> CacheStats:
        """Those of the bank that was opened last."""
        caches = [cache for _, cache in self._opened.values() if cache]
        return caches[-1].stats if caches else CacheStats()

    def preload(self, kind: str) -> None:
        """Bring as many of a sensor's networks into memory as fit, so that no frame waits for the disk."""
        self.sensor(kind)
        if cache := self._opened[kind][1]:
            cache.preload()

    def reset(self) -> None:
        """Forget the hand that is being tracked."""
        self._tracker = None

    def estimate(self, frame: ArrayLike, interval: float | None = None) -> Result:
        """The hand in one frame (H, W). With `track`, it follows the frame before, by `interval` seconds if given."""
        clip = self._clip(frame)
        if len(clip.frames) != 1:
            raise InputError(f"estimate takes one frame, not {len(clip.frames)}; use estimate_batch")
        return self.estimate_clip(clip, interval)[0]

    def estimate_batch(self, frames: ArrayLike, jobs: int | None = None) -> Results:
        """The hands in a stack of frames (N, H, W). See `stream` for `jobs`."""
        return Results(self.stream([self._clip(frames)], jobs))

    def stream(self, clips: Iterable[Clip], jobs: int | None = None) -> Iterator[Result]:
        """A result for each frame, in order, from `jobs` processes (-1: one a core). The results do not depend on it.

        By default long inputs use every core. Tracking always uses one.
        """

        def task(batch: Batch) -> Callable[[], list[Result]]:
            return partial(_estimate_clips, [(self._pinned(clip), clip) for clip in batch])

        return share_out(clips, 1 if self.options.track else jobs, self.estimate_clip, task)

    def _pinned(self, clip: Clip) -> Options:
        """Options with which a worker opens the same bank for a clip."""
        kind = sensor_of(clip.frames)
        self.sensor(kind)
        cache = self._opened[kind][1]
        model = self.options.model and Path(self.options.model).resolve()
        return replace(self.options, bank=cache.bank.path.resolve() if cache else None, model=model)

    def prepare(self, clip: Clip, index: int) -> Frame:
        """One frame of a clip as the sensor gets it."""
        if isinstance(clip.camera, Lens):
            return thermal_frame(clip.frames[index], clip.camera, self.options.mirror)
        return depth_frame(clip.frames[index], clip.camera, self.options.depth_unit, self.options.mirror)

    def _clip(self, frames: ArrayLike) -> Clip:
        return Given(self.camera, lens=self.options.lens).clip(as_stack(frames, self.options.sensor)[0])

    def estimate_clip(self, clip: Clip, interval: float | None = None) -> list[Result]:
        """In this process. `interval` [s] replaces that of the option `fps`."""
        options, results = self.options, []
        kind, side = key = sensor_of(clip.frames), options.hand or clip.hand or "auto"
        sensor, wanted = self.sensor(kind), self.wanted(side)
        if options.track and (self._tracker is None or self._tracker[0] != key):
            self._tracker = key, Tracker(sensor, wanted)
        for index in range(len(clip.frames)):
            frame = self.prepare(clip, index)
            found = (
                self._tracker[1](frame, interval or 1 / options.fps) if self._tracker else sensor.locate(frame, wanted)
            )
            results.append(self.result_of(found, frame.camera))
        return results

    def wanted(self, side: str | None) -> Wanted:
        """What the options say of the hand, and else what the frames' source does."""
        shape = self.options.calibration.shape if isinstance(self.options.calibration, Calibration) else None
        return Wanted(SIDES[self.options.hand or side or "auto"], shape)

    def result_of(self, found: Finding | None, camera: Camera | None) -> Result:
        if found and isinstance(self.options.correction, Correction):
            found = found._replace(state=self.options.correction(found.state[None])[0])
        return Result((Hand.of(found, self._namer),), found.camera) if found else Result((), camera)


def _open_sensor(kind: str, options: Options) -> tuple[Sensor, NetworkCache | None]:
    """Each sensor's modules are imported only for its frames, which keeps a command's start short."""

    def networks(path: Path | str | None, method: str) -> NetworkCache:
        cache = NetworkCache(open_bank(path, kind, method), options.memory_mb, options.disk_mb)
        cache.fill()
        return cache

    if options.method in NEURAL:
        if kind != "thermal":
            raise InputError(f"the method {options.method} is for thermal frames, not depth frames")
        from rbfhand.thermal.direct import DirectSensor

        return DirectSensor(open_model(options.method, options.model)), None
    cache = networks(options.bank, options.method)
    if kind == "thermal":
        from rbfhand.thermal.sensor import ThermalSensor

        return ThermalSensor(cache.bank.tables, cache, options.fit), cache
    from rbfhand.depth.paper import PaperSensor
    from rbfhand.depth.sensor import DepthSensor

    if options.method == "paper":
        finder = networks(None, "rbfn")
        return PaperSensor(finder.bank.tables, finder, cache.bank.tables, cache), cache
    return DepthSensor(cache.bank.tables, cache, options.fit), cache


def open_model(method: str, path: Path | str | None = None) -> "Guesser":
    if method == "nano":
        from rbfhand.nano.model import Nano, Weights

        return Nano(Weights.load(path).int8())
    with needs_extra("torch", "Tapor"):
        from rbfhand.neural.trained_tapor import TrainedTapor
    return TrainedTapor(path)


class _Kept(threading.local):
    def __init__(self) -> None:
        self.estimator = lru_cache(2)(_new_estimator)


def _new_estimator(options: Options, _home: Path, _written: tuple[tuple[Path, int], ...]) -> Estimator:
    return Estimator(**vars(options))


_kept = _Kept()


def _estimator_for(options: Options) -> Estimator:
    """One that is kept for as long as the files that it has read stay the same."""
    files = [*taught.stored(), *([Path(options.model)] if options.model else [])]
    written = tuple((file, file.stat().st_mtime_ns) for file in files if file.exists())
    return _kept.estimator(options, home.root(), written)


def _estimate_clips(tasks: list[tuple[Options, Clip]]) -> list[Result]:
    """In a worker. It loads its networks at once: joblib takes a process that keeps growing for a leak, and ends it."""
    results = []
    for options, same in groupby(tasks, key=lambda task: task[0]):
        estimator = _estimator_for(options)
        for _, clip in same:
            estimator.preload(sensor_of(clip.frames))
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
    stack, single = as_stack(frames, estimator.options.sensor)
    return estimator.estimate(stack) if single else estimator.estimate_batch(stack, jobs)
