import pytest
import torch

from rbfhand.cnn.pytorch.optimiser import Muon


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_steps_as_pytorchs_does(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = start.clone(), start.clone()
    optimisers = Muon([ours], 0.01, 0.5), torch.optim.Muon([theirs], 0.01, 0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (ours - start).norm()
