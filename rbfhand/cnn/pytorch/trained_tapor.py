"""A trained Tapor, as an estimator uses it."""

from pathlib import Path

import torch

from rbfhand.arrays import Array
from rbfhand.cnn.method import Prediction
from rbfhand.cnn.pytorch.files import load_weights, onnx_of
from rbfhand.cnn.pytorch.tapor import Output, Tapor
from rbfhand.geometry.lens import Lens
from rbfhand.thermal.mlx90640 import SHAPE


class TrainedTapor:
    """A `Predictor`."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.model = Tapor()
        load_weights(self.model, "tapor", path)

    def __call__(self, images: Array, lens: Lens, sides: slice = slice(0, 2)) -> Prediction:
        with torch.inference_mode():
            parts = torch.from_numpy(images).split(4)
            outputs: list[Output] = [
                self.model(part, torch.full((len(part),), float(lens.lens == 110))) for part in parts
            ]
        return Prediction(*(torch.cat([output[k] for output in outputs]).numpy() for k in (0, 1)))

    def onnx(self) -> bytes:
        """For one frame. The outputs are those of `Output`."""
        return onnx_of(self.model, {"images": torch.zeros(1, *SHAPE), "wide": torch.zeros(1)}, Output._fields)
