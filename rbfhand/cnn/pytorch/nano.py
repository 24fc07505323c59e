"""The small networks in floating point."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rbfhand.cnn.nano.architectures import INPUT_STEP, Architecture, Geometry

_THRESHOLD = 0.8  # a layer's mean threshold [standard deviations]. The firmware skips zeros, which this makes common


class Stage(nn.Module):
    """A layer, with a batch normalisation that is folded into it afterwards."""

    def __init__(self, geometry: Geometry, last: bool) -> None:
        super().__init__()
        g = self.geometry = geometry
        self.weight = nn.Parameter(torch.empty(g.channels, g.depth, g.kernel_rows, g.kernel_columns))
        nn.init.normal_(self.weight, std=(0.2 if last else 1) / self.weight[0].numel() ** 0.5)
        self.bias = nn.Parameter(torch.zeros(g.channels))
        self.normal = None if last else nn.BatchNorm2d(g.channels, affine=False, momentum=0.03)
        self.sparse = g.out_rows > 1

    def shift(self) -> Tensor:
        return self.bias - self.bias.mean() - _THRESHOLD if self.sparse else self.bias

    def forward(self, maps: Tensor) -> Tensor:
        g = self.geometry
        if g.out_rows == 1:
            flat = functional.linear(maps.movedim(1, -1).flatten(1), self.weight.movedim(1, -1).flatten(1))
            maps = flat[..., None, None]
        else:
            extra = (g.out_rows - 1) * g.stride + g.kernel_rows - g.rows - 2 * g.top
            padded = functional.pad(maps, (0, extra, 0, extra)) if extra else maps
            maps = functional.conv2d(padded, self.weight, None, g.stride, (g.top, g.left))
        if (normal := self.normal) is None:
            return maps.float() + self.bias[:, None, None]
        statistics = normal.running_mean, normal.running_var
        maps = functional.batch_norm(maps, *statistics, torch.ones_like(self.bias), self.shift(), self.training, 0.03)
        return functional.max_pool2d(maps.relu(), 2) if g.pool else maps.relu()

    def folded(self) -> tuple[Tensor, Tensor]:
        """Weights (channels, rows, columns, depth) and biases of the same layer with no normalisation."""
        weight = self.weight.movedim(1, -1)
        if self.normal is None:
            return weight, self.bias
        assert self.normal.running_var is not None and self.normal.running_mean is not None
        gain = (self.normal.running_var + self.normal.eps).rsqrt()
        return weight * gain[:, None, None, None], self.shift() - self.normal.running_mean * gain


class SmallNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        geometries = architecture.geometries()
        self.stages = [Stage(g, g is geometries[-1]) for g in geometries]
        self.layers = nn.ModuleList(self.stages)

    def activations(self, inputs: Tensor) -> list[Tensor]:
        """Each layer's maps, for uint8 inputs (N, rows, columns, channels)."""
        maps = [inputs.movedim(-1, 1) * INPUT_STEP]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]

    def forward(self, inputs: Tensor) -> Tensor:
        """Outputs (N, cells, channels)."""
        return self.activations(inputs)[-1].movedim(1, -1).flatten(1, 2)
