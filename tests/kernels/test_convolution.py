import numpy as np
import torch

from rbfhand.cnn.pytorch.convolution import Trainable
from rbfhand.kernels.convolution import Architecture, Layer, Network

# Odd and unequal sides, every window and stride, and heads at three depths.
LAYERS = Layer(16, 4, 2), Layer(32, 3), Layer(16, 3, 2), Layer(16, 3, 2), Layer(48, 2)
ARCHITECTURE = Architecture("test", (10, 18, 3), (*LAYERS, *(Layer(16, source=source) for source in (4, 1, 2))))


def test_a_saved_network_gives_what_pytorch_does():
    torch.manual_seed(0)
    model, pictures = Trainable(ARCHITECTURE), torch.randn(8, 3, 10, 18)
    for _ in range(30):
        model(pictures)  # so that its normalisation is not the identity
    network = Network(ARCHITECTURE, model.eval().arrays())
    for picture in pictures:
        for ours, theirs in zip(network(picture.movedim(0, -1).numpy()), model(picture[None]), strict=True):
            theirs = theirs[0].detach().movedim(0, -1).numpy()
            np.testing.assert_allclose(ours, theirs, atol=0.05 * np.abs(theirs).max())
