"""What the depth localiser and encoder are trained for."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from rbfhand.cnn.pytorch.convolution import Trainable
from rbfhand.depth import answers, encoder
from rbfhand.depth.fovea import LEVELS
from rbfhand.refit.encoders.training import Budget, Model
from rbfhand.synth.depth.encoder_samples import encoder_samples

# What an error in each of the numbers from `answers.OFFSET` on costs: about how far it moves the skin.
_IMPORTANCE = 4, 4, 4, *[1.2, 1.2, 0.8, 0.3] * 5, 0.4, 0.4, 0.2, 5, 1, 1, 2


class DepthModel(Model):
    budget, simulate = Budget(650, 14, (160, 160), 3e-3, 2500), staticmethod(encoder_samples)
    levels: Tensor
    importance: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.localiser, self.encoder = Trainable(encoder.LOCALISER), Trainable(encoder.ENCODER)
        self._parts = answers.OUTPUTS, answers.OFFSET // answers.CLASS, 2 * 9, 63
        self.readers = nn.Linear(encoder.FEATURES, sum(self._parts))
        self.register_buffer("levels", torch.from_numpy(LEVELS))
        self.register_buffer("importance", torch.tensor(_IMPORTANCE))

    def losses(self, localiser_samples: Sequence[Tensor], encoder_samples: Sequence[Tensor]) -> dict[str, Tensor]:
        return self._coarse_losses(*localiser_samples) | self._fine_losses(*encoder_samples)

    def _seen(self, network: Trainable, codes: Tensor) -> list[Tensor]:
        return list(network(self.levels[codes.int()].movedim(-1, 1)))

    def _coarse_losses(self, codes: Tensor, truth: Tensor, weights: Tensor) -> dict[str, Tensor]:
        answer = self._seen(self.localiser, codes)[0].flatten(1)
        errors = (answer[:, : truth.shape[1]] - truth).split_with_sizes((1, 3, 2, 1), 1)
        offset, up, scale = ((error.norm(dim=1) * weights).sum() / weights.sum() for error in errors[1:])
        found = functional.binary_cross_entropy_with_logits(answer[:, encoder.ODDS], truth[:, encoder.ODDS])
        return {"found": 3 * found, "offset": 3 * offset, "up": up, "scale": 3 * scale}

    def _fine_losses(
        self, codes: Tensor, is_hand: Tensor, truth: Tensor, joints: Tensor, bits: Tensor
    ) -> dict[str, Tensor]:
        answer, features, *parts = self._seen(self.encoder, codes)
        answer, features, truth = answer.flatten(1), features.flatten(1), truth.float()
        features = functional.batch_norm(features, None, None, training=True)
        # Noise spreads what matters over all features, so that their distances mean something.
        said, chances, axes, points = self.readers(features + 0.1 * torch.randn_like(features)).split(self._parts, 1)
        classes = truth[:, : answers.OFFSET].unflatten(1, (2, -1, answers.CLASS))
        sides, errors = classes.sum(2), said - truth
        joint_error = (points - joints).unflatten(1, (21, 3)).norm(dim=2).mean(1)
        of_hands = {
            "classes": 0.25 * errors[:, : answers.OFFSET].square().sum(1),
            "rest": 0.25 * (errors[:, answers.OFFSET :].abs() * self.importance).sum(1),
            "chances": 0.5 * functional.cross_entropy(chances, classes[..., 0].flatten(1), reduction="none"),
            "axes": ((axes.unflatten(1, (2, 9)) - sides[..., 1:]).norm(dim=2) * sides[..., 0]).sum(1),
            "joints": 6 * joint_error,
            "error": 0.3
            * (answer[:, encoder.LOG_ERROR] - (joint_error.detach() * encoder.OFFSET_UNIT / 20).log()).abs(),
        }
        mask = torch.stack([functional.pixel_shuffle(part, encoder.FINE.side // part.shape[-1]) for part in parts]).sum(
            0
        )
        shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=bits.device)
        own, within = (bits[..., None] >> shifts & 1).view(len(bits), 2, -1).float().unbind(1)
        masked = functional.binary_cross_entropy_with_logits(mask.flatten(1), own, within, reduction="sum")
        return {name: (loss * is_hand).sum() / is_hand.sum() for name, loss in of_hands.items()} | {
            "present": 4 * functional.binary_cross_entropy_with_logits(answer[:, encoder.ODDS], is_hand.float()),
            "mask": 5 * masked / within.sum(),
        }
