"""PyTorch models to and from files."""

import io
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rbfhand.cnn.model_file import ModelFile, save_model, shipped


def save_weights(model: nn.Module, kind: str, path: Path, record: dict[str, Any]) -> None:
    """Matrices are kept in half precision."""
    tensors = {name: value.half() if value.ndim > 1 else value for name, value in model.state_dict().items()}
    save_model(path, kind, {name: value.cpu().numpy() for name, value in tensors.items()}, record)


def load_weights(model: nn.Module, kind: str, path: Path | str | None = None) -> None:
    file = ModelFile(path or shipped(kind), kind)
    for name, value in model.state_dict().items():
        value.copy_(torch.from_numpy(file.array(name, tuple(value.shape))))
    model.eval().to(memory_format=torch.channels_last)


def onnx_of(model: nn.Module, example: dict[str, Tensor], outputs: tuple[str, ...] = ()) -> bytes:
    file: Any = io.BytesIO()
    inputs = tuple(example.values())
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, inputs, file, input_names=list(example), output_names=outputs, dynamo=False)
    return bytes(file.getvalue())
