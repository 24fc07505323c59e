"""Opening a method for a sensor. Each is imported only when it is used, which keeps a command's start short."""

from pathlib import Path
from typing import TYPE_CHECKING

from rbfhand import sensors
from rbfhand.bank.cache import NetworkCache
from rbfhand.bank.default import open_networks
from rbfhand.errors import InputError, needs_extra
from rbfhand.options import CNNS, Options
from rbfhand.search.detection import Method
from rbfhand.search.driver import Search
from rbfhand.search.sensor import Sensor

if TYPE_CHECKING:
    from rbfhand.cnn.method import Predictor


def open_method(sensor: Sensor, options: Options) -> tuple[Method, NetworkCache | None]:
    """The method, and the networks of its bank, if it has one."""
    if options.method not in sensor.methods:
        others = " or ".join(name for name in sensors.names() if options.method in sensors.named(name).methods)
        raise InputError(f"the method {options.method} is for {others} frames, not {sensor.name} frames")
    if options.method in CNNS:
        from rbfhand.cnn.method import CnnMethod

        return CnnMethod(open_model(options.method, options.model)), None
    limits = options.memory_mb, options.disk_mb
    networks = open_networks(sensor, options.method, options.bank, *limits)
    if options.method == "paper":
        from rbfhand.depth.paper import PaperMethod

        return PaperMethod(sensor, open_networks(sensor, "rbfn", None, *limits), networks), networks
    return Search(sensor, networks, options.fit), networks


def open_model(method: str, path: Path | str | None = None) -> Predictor:
    if method == "nano":
        from rbfhand.cnn.nano.model import Nano, Weights

        return Nano(Weights.load(path).int8())
    with needs_extra("torch", "Tapor"):
        from rbfhand.cnn.pytorch.trained_tapor import TrainedTapor
    return TrainedTapor(path)
