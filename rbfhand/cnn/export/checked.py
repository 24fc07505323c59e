"""Each form of a model, as files by name, with what running them showed. `images` (N, 24, 32) are cleaned."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.cnn.export import c_source
from rbfhand.cnn.nano.architectures import SHAPES
from rbfhand.cnn.nano.model import Nano, Runtime, Weights
from rbfhand.errors import InputError, needs_extra
from rbfhand.geometry.lens import Lens
from rbfhand.thermal.mlx90640 import LENSES

_MOST_APART = 15.0  # the median distance between a float model's joints and its int8 form's [mm]


class Exported(NamedTuple):
    files: dict[str, bytes]
    check: str


def traffic(weights: Weights, images: Array, lens: Lens) -> dict[str, tuple[Array, Array]]:
    """Each int8 network's input bytes and output bytes (N, size), while it estimates the hands."""
    networks, inputs = weights.int8(), dict[str, Array]()

    def watched(name: str) -> Runtime:
        return lambda shown: networks[name](inputs.setdefault(name, shown))

    Nano({name: watched(name) for name in networks})(images, lens)
    return {name: (shown, networks[name].run(shown).reshape(len(shown), -1)) for name, shown in inputs.items()}


def _require(agreed: bool, runtime: str) -> None:
    if not agreed:
        raise InputError(f"the exported model gives other answers in {runtime}, so nothing was written")


def as_c(weights: Weights, images: Array) -> Exported:
    files = c_source.c_files(weights.int8())
    if not c_source.compiler():
        return Exported(files, "not run, since there is no C compiler here")
    for name, (inputs, outputs) in traffic(weights, images, LENSES[55]).items():
        _require(np.array_equal(c_source.run_c(files, name, inputs, outputs.shape[1]), outputs), "C")
    return Exported(files, f"compiled, and bit-exact on {len(images)} frames")


def as_tflite(weights: Weights, images: Array) -> Exported:
    with needs_extra("export", "TFLite"):
        from rbfhand.cnn.export.tflite import run_tflite, tflite_file
    files = {f"{name}.tflite": tflite_file(network) for name, network in weights.int8().items()}
    for name, (inputs, outputs) in traffic(weights, images, LENSES[55]).items():
        _require(np.array_equal(run_tflite(files[f"{name}.tflite"], inputs), outputs), "TFLite Micro")
    return Exported(files, f"bit-exact in TFLite Micro on {len(images)} frames")


def as_onnx(weights: Weights, images: Array) -> Exported:
    with needs_extra("export", "ONNX"):
        from rbfhand.cnn.export.onnx_graphs import onnx_file, onnx_runtime
    files = {
        name: onnx_file(architecture, weights.networks[name]) for name, architecture in SHAPES[weights.shape].items()
    }
    floating = Nano({name: onnx_runtime(file) for name, file in files.items()})
    first, second = (model(images, LENSES[55]).joints for model in (floating, Nano(weights.int8())))
    apart = np.median(np.linalg.norm(first - second, axis=-1))
    _require(apart < _MOST_APART, "ONNX Runtime")
    named = {f"{name}.onnx": file for name, file in files.items()}
    return Exported(named, f"a median of {apart:.1f} mm from int8 in ONNX Runtime on {len(images)} frames")


def tapor_as_onnx(path: Path, images: Array) -> Exported:
    with needs_extra("export", "ONNX"):
        from rbfhand.cnn.export.onnx_graphs import session_of
    with needs_extra("torch", "Tapor"):
        from rbfhand.cnn.pytorch.trained_tapor import TrainedTapor
    model, wide = TrainedTapor(path), np.zeros(1, np.float32)
    session = session_of(file := model.onnx())
    joints = [session.run(None, {"images": image[None], "wide": wide})[0][0] for image in images]
    apart = np.abs(joints - model(images, LENSES[55]).joints).max()
    _require(apart < 0.5, "ONNX Runtime")
    return Exported({"tapor.onnx": file}, f"within {apart:.3f} mm of PyTorch in ONNX Runtime on {len(images)} frames")
