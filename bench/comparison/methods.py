"""The methods that are compared. Each goes from a whole frame to joints, and none is told more than another."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rbfhand import sensors
from rbfhand.arrays import Array
from rbfhand.bench.baselines.nearest import Replaced, nearest
from rbfhand.bench.comparison.banks import Built
from rbfhand.cnn.method import HAND, Prediction, Predictor
from rbfhand.cnn.model_file import ModelFile, shipped
from rbfhand.cnn.nano.architectures import SHAPES
from rbfhand.cnn.nano.model import Nano, Weights
from rbfhand.depth import cloud
from rbfhand.depth.paper import PaperMethod
from rbfhand.depth.view import DepthView
from rbfhand.geometry.lens import Lens
from rbfhand.hand import anatomy, state
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.rbf.network import INITIALISER
from rbfhand.search import detection
from rbfhand.search.detection import Frame, Wanted
from rbfhand.search.driver import Search
from rbfhand.thermal.clean import clean

Banks = dict[str, Built]  # one sensor's, by method
Estimate = Callable[[Frame, Wanted], Array | None]
NAMES = {
    "thermal": (
        "rbfhand",
        "rbfhand, no fit",
        "nearest neighbour",
        "forest",
        "Tapor",
        "NanoTapor float",
        "NanoTapor int8",
    ),
    "depth": ("rbfhand", "rbfhand, no fit", "nearest neighbour", "forest", "2019 paper", "DeepPrior++-style CNN"),
}


class Cost(NamedTuple):
    size: float  # [bytes]
    samples: int
    seconds: float  # of the processor, to train it


class Method(NamedTuple):
    estimate: Estimate
    runtime: str
    cost: Callable[[], Cost]  # known once it has run


def method(name: str, sensor: str, banks: Banks) -> Method:
    if "Tapor" in name:
        return _tapor() if name == "Tapor" else _nano(name.endswith("int8"))
    bank, networks = banks["rbfn"], banks["rbfn"].networks()
    kind = sensors.named(sensor)
    if name.startswith("rbfhand"):
        return Method(located(Search(kind, networks, name == "rbfhand")), "numba", partial(_bank_cost, bank))
    if name == "2019 paper":
        paper = PaperMethod(kind, networks, banks["paper"].networks())
        return Method(located(paper), "numba, after our search", partial(_bank_cost, banks["paper"]))
    if name.startswith("DeepPrior"):
        return _deep_prior(Search(kind, networks))
    if name == "forest":
        from rbfhand.bench.baselines.forest import Forest

        rival = Replaced(networks, lambda _, descriptors, targets: Forest(descriptors, targets).compact())
    else:
        rival = nearest(networks)
    return Method(located(Search(kind, rival, False)), "numba", partial(_rival_cost, bank, rival))


def located(finder: detection.Method) -> Estimate:
    def estimate(frame: Frame, wanted: Wanted) -> Array | None:
        found = finder.detect(frame, wanted)
        return joints_of(found[0].state) if found else None

    return estimate


def _bank_cost(bank: Built) -> Cost:
    size = bank.networks().bank.manifest["network_bytes"]
    return Cost(size, bank.samples, bank.seconds + sum(bank.network_seconds.values()))


def _rival_cost(bank: Built, rival: Replaced) -> Cost:
    """As if all the specialists had been made."""
    share = max(len(rival.made), 1) / sum(key[0] != INITIALISER for key in bank.networks().bank.networks())
    seconds = bank.seconds + bank.network_seconds[INITIALISER] + rival.seconds / share
    return Cost(sum(made.nbytes for made in rival.made.values()) / share, bank.samples, seconds)


def _model_cost(kind: str, size: float) -> Cost:
    ends = [curve[-1] for curve in ModelFile(shipped(kind), kind).record["curves"].values()]
    return Cost(size, sum(end[0] for end in ends), sum(end[1] for end in ends))


def _fastest(runtimes: dict[str, Callable[..., Any]], *example: Any) -> tuple[str, Callable[..., Any]]:
    def seconds(name: str) -> float:
        started = time.perf_counter()
        runtimes[name](*example)
        return time.perf_counter() - started

    best = min(runtimes, key=lambda name: min(seconds(name) for _ in range(12)))
    return best, runtimes[best]


def _runtimes(model: Any, example: dict[str, Array]) -> tuple[str, Callable[..., list[Array]]]:
    """The faster of PyTorch and ONNX Runtime, on one thread."""
    import torch

    from rbfhand.cnn.export.onnx_graphs import session_of
    from rbfhand.cnn.pytorch.files import onnx_of

    torch.set_num_threads(1)
    session = session_of(onnx_of(model, {name: torch.from_numpy(array) for name, array in example.items()}))
    wanted = [output.name for output in session.get_outputs()[:2]]

    def eager(*arrays: Array) -> list[Array]:
        with torch.inference_mode():
            outputs = model(*map(torch.from_numpy, arrays))
        return [output.numpy() for output in (outputs[:2] if isinstance(outputs, tuple) else [outputs])]

    def compiled(*arrays: Array) -> Any:
        return session.run(wanted, dict(zip(example, arrays, strict=True)))

    return _fastest({"PyTorch": eager, "ONNX Runtime": compiled}, *example.values())


def _guessed(predictor: Predictor) -> Estimate:
    """A network's own joints, without the time that fitting our hand model to them would add."""

    def estimate(frame: Frame, wanted: Wanted) -> Array | None:
        assert isinstance(frame.camera, Lens)
        prediction = predictor(clean(frame.pixels[None]), frame.camera, wanted.sides)
        return prediction.joints[0] if prediction.presence[0] > HAND else None

    return estimate


def _tapor() -> Method:
    from rbfhand.cnn.pytorch.trained_tapor import TrainedTapor

    model = TrainedTapor().model
    runtime, run = _runtimes(model, {"images": np.zeros((1, 24, 32), np.float32), "wide": np.zeros(1, np.float32)})

    def predictor(images: Array, lens: Lens, _: slice) -> Prediction:
        return Prediction(*run(images, np.array([lens.lens == 110], np.float32)))

    return Method(_guessed(predictor), runtime, partial(_model_cost, "tapor", _float_bytes(model)))


def _float_bytes(model: Any) -> int:
    return 4 * sum(parameter.numel() for parameter in model.parameters())


def _nano(int8: bool) -> Method:
    weights = Weights.load()
    count = sum(layer.weights.size for layers in weights.networks.values() for layer in layers)
    if int8:
        return Method(_guessed(Nano(weights.int8())), "numba", partial(_model_cost, "nano", count))
    from rbfhand.cnn.export.onnx_graphs import onnx_file, onnx_runtime

    floats = {
        name: onnx_runtime(onnx_file(architecture, weights.networks[name]))
        for name, architecture in SHAPES[weights.shape].items()
    }
    return Method(_guessed(Nano(floats)), "ONNX Runtime", partial(_model_cost, "nano", 4 * count))


def _deep_prior(finder: Search) -> Method:
    from rbfhand.bench.baselines import deep_prior
    from rbfhand.cnn.pytorch.files import load_weights

    load_weights(model := deep_prior.DeepPrior(), deep_prior.KIND)
    runtime, run = _runtimes(model, {"crop": np.zeros((1, 1, cloud.PATCH, cloud.PATCH), np.float32)})

    def estimate(frame: Frame, wanted: Wanted) -> Array | None:
        if not (found := next(iter(finder.detect(frame, wanted)), None)):
            return None
        scale, left = found.state[state.SIZE] / anatomy.SIZE, is_left(found.state)
        view = DepthView(frame._replace(camera=found.camera), state.centres_of(found.state), scale)
        scale = view.distance / view.focal / cloud.PIXEL
        crop = deep_prior.normalised((view.kept[:, ::-1] if left else view.kept)[None], view.distance, scale)
        joints = run(crop)[0].reshape(21, 3) * deep_prior.UNIT * scale * (state.MIRROR if left else 1)
        return (joints + (0, 0, view.distance)) @ view.axes.T

    cost = partial(_model_cost, deep_prior.KIND, _float_bytes(model))
    return Method(estimate, f"{runtime}, after our search", cost)
