import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from rbfhand.cnn.export.onnx_graphs import onnx_file, onnx_runtime
from rbfhand.cnn.nano.architectures import SHAPES
from rbfhand.cnn.nano.int8 import FloatLayer
from rbfhand.cnn.pytorch.losses import pose_loss
from rbfhand.cnn.pytorch.nano import SmallNetwork
from rbfhand.cnn.pytorch.tapor import Tapor


def test_tapor_has_the_papers_size_and_skeleton():
    model = Tapor()
    with FlopCounterMode(display=False) as counter:
        model(torch.rand(2, 24, 32), torch.zeros(2))
    assert sum(p.numel() for p in model.parameters()) == pytest.approx(0.691e6, rel=0.02)
    assert counter.get_total_flops() / 4 == pytest.approx(244e6, rel=0.04)
    mix = model.fusion.mix.weight[:, :, 0, 0]
    assert mix.sum() == 21 + 2 * 20 and mix[0].nonzero().ravel().tolist() == [0, 1, 5, 9, 13, 17]


def test_earlier_frames_are_optional_and_matter():
    torch.manual_seed(0)
    model, frames = Tapor(history=2), 20 + 10 * torch.rand(2, 5, 24, 32)
    none, first, second = (model(frames[:, 0], torch.zeros(2), e).joints for e in (None, frames[:, 1:3], frames[:, 3:]))
    assert not torch.equal(none, first) and not torch.equal(first, second)


def test_the_released_shape_has_the_released_size():
    sizes = [g.kernel_rows * g.kernel_columns * g.depth + 1 for g in SHAPES["released"]["whole"].geometries()]
    assert np.dot(sizes, [8, 16, 32, 336, 63]) == 156_479


def test_the_bone_loss_tells_a_shrunken_hand_from_a_shifted_one():
    hand = 40 * torch.randn(1, 21, 3, generator=torch.Generator().manual_seed(0))
    shrunken = hand.mean(1) + 0.8 * (hand - hand.mean(1))
    shifted = hand + torch.tensor([1, 0, 0]) * (shrunken - hand).norm(dim=-1).mean()
    assert pose_loss(hand, hand) < 0.01 and pose_loss(shrunken, hand) > 3 * pose_loss(shifted, hand)


@pytest.mark.parametrize("architecture", [architecture for shape in SHAPES.values() for architecture in shape.values()])
def test_folded_layers_compute_what_was_trained(architecture):
    torch.manual_seed(0)
    network, inputs = SmallNetwork(architecture), torch.randint(256, (16, *architecture.shape), dtype=torch.uint8)
    with torch.no_grad():
        for stage in network.stages:
            stage.bias.normal_(0, 0.3)
        for _ in range(60):
            network(inputs)
        layers = [FloatLayer(*(part.detach().numpy() for part in stage.folded()), 1) for stage in network.stages]
        expected = network.eval()(inputs)
    np.testing.assert_allclose(onnx_runtime(onnx_file(architecture, layers))(inputs.numpy()), expected, atol=1e-3)
