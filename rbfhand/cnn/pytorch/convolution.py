"""The networks of `kernels.convolution`, in a form that can be trained."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from rbfhand.arrays import Array
from rbfhand.kernels.convolution import Architecture


class Trainable(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self._architecture, self.layers = architecture, nn.ModuleList()
        channels = [architecture.shape[2], *(layer.channels for layer in architecture.layers)]
        for layer, source in zip(architecture.layers, architecture.inputs(), strict=True):
            is_head = layer.source is not None
            linear = nn.Conv2d(
                channels[source], layer.channels, layer.window, layer.stride, layer.padding, bias=is_head
            )
            self.layers.append(linear if is_head else nn.Sequential(linear, nn.BatchNorm2d(layer.channels), nn.ReLU()))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """What the heads give for pictures (N, channels, rows, columns)."""
        maps = [pictures]
        with torch.autocast("cuda", torch.bfloat16, enabled=pictures.is_cuda):
            for layer, source in zip(self.layers, self._architecture.inputs(), strict=True):
                maps.append(layer(maps[source]))
        return [out.float() for out, layer in zip(maps[1:], self.layers, strict=True) if isinstance(layer, nn.Conv2d)]

    @torch.no_grad()
    def arrays(self) -> dict[str, Array]:
        """What `Network` loads."""
        arrays, training = dict[str, Array](), self.training
        for index, layer in enumerate(self.eval().layers):
            modules: list[Any] = list(layer.children())
            linear = fuse_conv_bn_eval(*modules[:2]) if modules else layer
            weights, biases = (linear.get_parameter(name).cpu().numpy() for name in ("weight", "bias"))
            scales = np.abs(weights).max((1, 2, 3)) / 127
            whole = np.rint(np.moveaxis(weights, 1, -1) / scales[:, None, None, None]).astype(np.int8)
            arrays |= dict(zip(self._architecture.names(index), (whole, scales, biases.copy()), strict=True))
        self.train(training)
        return arrays
