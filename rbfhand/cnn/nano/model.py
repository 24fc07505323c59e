"""NanoTapor: its weights, and the way from an image to joints."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.cnn.method import Prediction
from rbfhand.cnn.model_file import ModelFile, save_model, shipped
from rbfhand.cnn.nano import crops, inputs
from rbfhand.cnn.nano.architectures import SHAPES
from rbfhand.cnn.nano.int8 import FloatLayer, Int8Network
from rbfhand.geometry.lens import Lens

Runtime = Callable[[Array], Array]  # a network: outputs (N, cells, channels) for bytes (N, rows, columns, depth)


class Weights(NamedTuple):
    shape: str
    networks: dict[str, list[FloatLayer]]

    def save(self, path: Path, record: dict[str, Any]) -> None:
        arrays: dict[str, Any] = {"shape": self.shape}
        for name, layers in self.networks.items():
            arrays[f"{name}_steps"] = np.array([layer.step for layer in layers], np.float32)
            for i, layer in enumerate(layers):
                arrays[f"{name}_{i}_weights"], arrays[f"{name}_{i}_biases"] = layer.weights.astype("f2"), layer.biases
        save_model(path, "nano", arrays, record)

    @classmethod
    def load(cls, path: Path | str | None = None) -> Weights:
        file, networks = ModelFile(path or shipped("nano"), "nano"), {}
        if (shape := file.text("shape")) not in SHAPES:
            raise file.damaged()
        for name, architecture in SHAPES[shape].items():
            if not ((steps := file.array(f"{name}_steps", (len(architecture.layers),))) > 1e-9).all():
                raise file.damaged()
            networks[name] = [
                FloatLayer(
                    file.array(f"{name}_{i}_weights", (g.channels, g.kernel_rows, g.kernel_columns, g.depth)),
                    file.array(f"{name}_{i}_biases", (g.channels,)),
                    float(steps[i]),
                )
                for i, g in enumerate(architecture.geometries())
            ]
        return cls(shape, networks)

    def int8(self) -> dict[str, Int8Network]:
        return {name: Int8Network(SHAPES[self.shape][name], layers) for name, layers in self.networks.items()}


class Nano:
    """A `Predictor`, from the networks of either shape in any runtime."""

    def __init__(self, networks: Mapping[str, Runtime]) -> None:
        self._networks = networks

    def __call__(self, images: Array, lens: Lens, sides: slice = slice(0, 2)) -> Prediction:
        count = len(images)
        if "whole" in self._networks:
            outputs = self._networks["whole"](inputs.whole(images, lens.lens))[:, 0]
            joints = crops.WHOLE_JOINT * outputs[:, :63].reshape(-1, 21, 3) + (0, 0, crops.WHOLE_RANGE[lens.lens])
            return Prediction(joints, crops.LOG_ODDS * outputs[:, 63])
        votes = self._networks["finder"](inputs.whole(images))
        found = crops.crops_at(crops.sighted(votes, crops.STORED_SCORE), lens)
        views = np.concatenate([found, crops.mirrored(found)])
        outputs = self._networks["poser"](inputs.patches(images, np.arange(2 * count) % count, lens, views))[:, 0]
        odds = crops.LOG_ODDS * outputs.reshape(2, count, -1)
        left = sides.start + odds[sides, :, crops.RIGHT].argmax(0)
        chosen = np.arange(count) + count * left
        joints, sure = crops.posed(outputs[chosen], views[chosen]), crops.LOG_ODDS * outputs[chosen, crops.SURE]
        return Prediction(joints, odds[..., crops.PRESENT].mean(0), left == 1, sure)
