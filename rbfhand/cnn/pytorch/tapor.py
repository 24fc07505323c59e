"""Tapor (Zhang, Li and Wu, 2025, section 3.2). The paper gives the parts and the totals; the widths are ours."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

JOINTS, FEATURES = 21, 48
PARENTS = [0 if joint % 4 == 1 else joint - 1 for joint in range(1, JOINTS)]  # of each joint but the wrist
GRID, CHANNELS = (15, 20), 128  # of the thermo-space
UPSAMPLING = 10


def normalised(images: Tensor, wide: Tensor) -> tuple[Tensor, Tensor]:
    """Images (N, 1, 24, 32) that run from the room at 0 to skin at 1, and those levels and the lens (N, 3)."""
    ordered = images.flatten(1).sort(1).values
    room, skin = ordered[:, 76], ordered[:, -8].clamp(max=38)
    scaled = (images - room[:, None, None]) / (skin - room).clamp(min=2)[:, None, None]
    return scaled.clamp(-1, 2)[:, None], torch.stack([(room - 23) / 5, (skin - 32) / 5, 2 * wide - 1], 1).clamp(-4, 4)


def positions(outputs: Tensor, wide: Tensor) -> Tensor:
    """Joints (N, 21, 3) [mm] from two direction sines and a log range, each in units that suit the lens."""
    wide = wide[:, None, None]
    sines = outputs[..., :2] * (0.23 + 0.18 * wide)
    forward = (1 - sines.square().sum(-1, keepdim=True)).clamp(min=0.02).sqrt()
    return torch.cat([sines, forward], -1) * (0.3 * outputs[..., 2:]).clamp(-3, 3).exp() * (350 - 180 * wide)


def _unit(before: int, after: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Sequential:
    """It strides by pooling: PyTorch trains strided depthwise convolutions several times slower."""
    convolution = nn.Conv2d(before, after, size, padding=(size - 1) // 2, groups=groups, bias=False)
    pooling = [nn.AvgPool2d(stride, ceil_mode=True)] if stride > 1 else []
    return nn.Sequential(convolution, *pooling, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class InvertedResidual(nn.Module):
    """MobileNetV2's block. One that keeps its shape starts as the identity, so training may leave it out at first."""

    def __init__(self, before: int, after: int, expansion: int, stride: int = 1) -> None:
        super().__init__()
        inner, last = before * expansion, nn.BatchNorm2d(after)
        expand = [_unit(before, inner)] if expansion > 1 else []
        project = nn.Conv2d(inner, after, 1, bias=False)
        self.body = nn.Sequential(*expand, _unit(inner, inner, 3, stride, inner), project, last)
        self.residual = before == after and stride == 1
        nn.init.constant_(last.weight, float(not self.residual))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.body(maps) if self.residual else self.body(maps)


def _blocks(count: int, width: int, expansion: int) -> nn.Sequential:
    return nn.Sequential(*(InvertedResidual(width, width, expansion) for _ in range(count)))


class ThermoSpaceEncoder(nn.Module):
    embedding: Tensor
    rows: Tensor
    columns: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.levels = _unit(64, 64, 2), nn.Linear(3, 64)  # 16×16 with a stride of 8, on 8×8 tiles
        self.fine = _blocks(5, 64, 3)  # 30×40
        self.middle = nn.Sequential(InvertedResidual(64, 64, 1, 2), _blocks(1, 64, 3))  # 15×20
        self.coarse = nn.Sequential(InvertedResidual(64, 96, 2, 2), _blocks(5, 96, 3))  # 8×10
        self.back, self.merged = nn.Conv2d(96, 64, 1), _blocks(1, 64, 3)
        self.last = nn.Conv2d(64, CHANNELS, 1)
        for name, size in (("rows", 24), ("columns", 32)):  # bilinear upsampling and the stem's padding, as matrices
            spread = functional.interpolate(torch.eye(size)[None], scale_factor=UPSAMPLING, mode="linear")[0]
            self.register_buffer(name, functional.pad(spread, (4, 4)).T.contiguous(), persistent=False)
        rates = torch.logspace(-1.2, 0.1, CHANNELS // 4)
        phases = torch.cartesian_prod(*(torch.arange(size) - (size - 1) / 2 for size in GRID))[..., None] * rates
        self.register_buffer("embedding", torch.cat([phases.sin(), phases.cos()], -1).flatten(1), persistent=False)

    def forward(self, scaled: Tensor, levels: Tensor, fine: bool) -> Tensor:
        """(N, 300, CHANNELS)"""
        upsampled = self.rows @ scaled[:, 0] @ self.columns.T
        maps = self.stem(upsampled.view(-1, 31, 8, 41, 8).transpose(2, 3).flatten(3).permute(0, 3, 1, 2))
        maps = self.middle(self.fine(maps) if fine else maps) + self.levels(levels)[..., None, None]
        maps = self.merged(maps + functional.interpolate(self.back(self.coarse(maps)), GRID))
        return self.last(maps).flatten(2).transpose(1, 2) + self.embedding.to(maps.dtype)


class KeyPointFusion(nn.Module):
    """Mixes the joints' features along the skeleton and, if `history` is above 0, with so many earlier frames'."""

    def __init__(self, history: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(JOINTS, JOINTS, 1)
        bones = torch.zeros(JOINTS, JOINTS)
        bones[range(1, JOINTS), PARENTS] = 1
        self.mix.weight.data[:, :, 0, 0] = torch.eye(JOINTS) + bones + bones.T
        widths = [JOINTS * (history + 1), *[JOINTS] * 3] if history else []
        self.temporal = nn.Sequential(*(_unit(width, JOINTS, 3) for width in widths))

    def forward(self, features: Tensor, earlier: Tensor | None = None) -> Tensor:
        """Features (N, 21, 6, 8), and those of earlier frames (N, history, 21, 6, 8)."""
        mixed = self.mix(features)
        return mixed if earlier is None else mixed + self.temporal(torch.cat([mixed, earlier.flatten(1, 2)], 1))


class Output(NamedTuple):
    joints: Tensor  # (N, 21, 3) [mm]
    presence: Tensor  # (N,) the log odds of a hand
    pose: Tensor  # (N, 21, FEATURES), which a student learns from
    space: Tensor  # (N, 300, CHANNELS)
    attention: Tensor  # (N, 21, 300)


class Tapor(nn.Module):
    def __init__(self, history: int = 0) -> None:
        super().__init__()
        self.space = ThermoSpaceEncoder()
        halvings = InvertedResidual(16, 24, 1, 2), InvertedResidual(24, 32, 2, 2)
        self.key_points = nn.Sequential(_unit(1, 16, 3), *halvings, _blocks(2, 32, 4), nn.Conv2d(32, JOINTS, 1))
        self.fusion = KeyPointFusion(history)
        self.identity = nn.Parameter(torch.randn(JOINTS, FEATURES))
        self.query = nn.LayerNorm(FEATURES)
        self.cross = nn.MultiheadAttention(FEATURES, 2, kdim=CHANNELS, vdim=CHANNELS, batch_first=True)
        layers = [nn.TransformerEncoderLayer(FEATURES, 4, 192, 0, batch_first=True, norm_first=True) for _ in range(3)]
        self.fuse = nn.Sequential(*layers)
        self.head = nn.Sequential(
            nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 4)
        )

    def forward(self, images: Tensor, wide: Tensor, earlier: Tensor | None = None, fine: bool = True) -> Output:
        """Cleaned images (N, 24, 32) [°C]; `wide` (N,) is 1 for the 110° lens and 0 for the 55° one.

        `earlier` holds the images before these (N, history, 24, 32). `fine` false leaves out the costliest blocks.
        """
        scaled, levels = normalised(images, wide)
        space = self.space(scaled, levels, fine)
        if earlier is not None:
            before = normalised(earlier.flatten(0, 1), wide.repeat_interleave(earlier.shape[1]))[0]
            earlier = self.fusion(self.key_points(before)).unflatten(0, earlier.shape[:2])
        queries = self.query(0.1 * self.fusion(self.key_points(scaled), earlier).flatten(2) + self.identity)
        located, attention = self.cross(queries, space, space)
        with torch.autocast(images.device.type, enabled=False):
            pose = self.fuse(located.float() + 0.3 * queries)
            outputs = self.head(pose)
            return Output(positions(outputs[..., :3], wide), outputs[..., 3].mean(1), pose, space, attention)
