"""What the thermal localiser and encoder are trained for."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from rbfhand.cnn.pytorch.convolution import Trainable
from rbfhand.hand.state import SIZE, STEP, TO_STEP
from rbfhand.refit.encoders.training import Budget, Model
from rbfhand.synth.thermal.encoder_samples import UNIT, encoder_samples
from rbfhand.thermal import encoder, localiser
from rbfhand.thermal.orientations import ORIENTATIONS

_MILLIMETRES = 50.0  # the readers' unit of shifts and joints
_DISTANCE = 350.0  # [mm] of a usual hand
# What an error in each number of a step costs: about how far it moves the skin.
_IMPORTANCE = 2, 2, 0.5, 3, 3, 3, *[1, 1, 0.7, 0.3] * 5, 0.4, 0.4, 0.2, 40, 1, 1, 2


class ThermalModel(Model):
    budget, simulate = Budget(1540, 12, (96, 256), 3e-3, 400), staticmethod(encoder_samples)
    importance: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.localiser, self.encoder = Trainable(localiser.LOCALISER), Trainable(encoder.ENCODER)
        self.start_reader = nn.Linear(encoder.START_FEATURES, 2 * ORIENTATIONS)
        self._parts = STEP, 63, 5
        self.reader = nn.Linear(encoder.FEATURES, sum(self._parts))
        self.register_buffer("importance", torch.tensor(_IMPORTANCE))

    def losses(self, localiser_samples: Sequence[Tensor], encoder_samples: Sequence[Tensor]) -> dict[str, Tensor]:
        return self._frame_losses(*localiser_samples) | self._patch_losses(*encoder_samples)

    def _frame_losses(self, channels: Tensor, truth: Tensor) -> dict[str, Tensor]:
        said = self.localiser(_pictures(channels))[0].flatten(2).swapaxes(1, 2)[..., : localiser.ANSWERS]
        truth, weights = truth[..., :-1].float(), truth[..., -1].float()
        _, offset, up, pixel = (said - truth).split_with_sizes((1, 2, 2, 1), -1)
        errors = {"offset": 2 * offset * truth[..., localiser.LOG_PIXEL :].exp(), "up": up, "pixel": 4 * pixel}
        found = functional.binary_cross_entropy_with_logits(said[..., localiser.ODDS], truth[..., localiser.ODDS])
        return {name: (error.norm(dim=-1) * weights).sum() / weights.sum() for name, error in errors.items()} | {
            "found": 20 * found
        }

    def _patch_losses(
        self, patches: Tensor, is_hand: Tensor, orientations: Tensor, steps: Tensor, joints: Tensor, raised: Tensor
    ) -> dict[str, Tensor]:
        first, features = (head.flatten(1) for head in self.encoder(_pictures(patches)))
        features = features.unflatten(1, (-1, encoder.FEATURES)).take_along_dim(orientations[:, None, None], 1)[:, 0]
        step, points, digits = self.reader(_spread(features)).split(self._parts, 1)
        errors = step - torch.cat([steps[:, :3] / _MILLIMETRES, steps[:, 3:]], 1)
        errors[:, SIZE - TO_STEP] -= 0.75 * step[:, SIZE - TO_STEP]  # it is small, and has to be exact
        joint_error = (points.unflatten(1, (21, 3)) - joints / _MILLIMETRES).norm(dim=2).mean(1)
        whole_error = torch.hypot(joint_error * _MILLIMETRES, errors[:, SIZE - TO_STEP] * _DISTANCE).detach()
        chances = self.start_reader(_spread(first[:, encoder.START :]))
        of_hands = {
            "step": 0.25 * (errors.abs() * self.importance).sum(1),
            "joints": 5 * joint_error,
            "digits": functional.binary_cross_entropy_with_logits(digits, raised.float(), reduction="none").mean(1),
            "orientation": functional.cross_entropy(chances, orientations, reduction="none"),
            "error": 0.5 * (first[:, encoder.LOG_ERROR] - (whole_error / 20).log()).abs(),
        }
        present = functional.binary_cross_entropy_with_logits(first[:, encoder.ODDS], is_hand.float())
        # A hand that hardly shows has large errors, from which little can be learned.
        weights = is_hand * (-first[:, encoder.LOG_ERROR].detach().clamp(-0.4, 1.2)).exp()
        return {name: (loss * weights).sum() / weights.sum() for name, loss in of_hands.items()} | {
            "present": 8 * present
        }


def _pictures(coded: Tensor) -> Tensor:
    return coded.contiguous(memory_format=torch.channels_last) / UNIT


def _spread(features: Tensor) -> Tensor:
    """Noise spreads what matters over all features, so that their distances mean something."""
    return functional.batch_norm(features, None, None, training=True) + 0.05 * torch.randn_like(features)
