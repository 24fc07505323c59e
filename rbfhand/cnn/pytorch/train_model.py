"""From an order for a model to its file."""

import hashlib
from pathlib import Path
from typing import Any

from rbfhand.cnn.model_file import shipped
from rbfhand.cnn.pytorch.files import save_weights
from rbfhand.cnn.pytorch.train_nano import cropping_weights, released_weights
from rbfhand.cnn.pytorch.train_tapor import train_tapor
from rbfhand.cnn.pytorch.trained_tapor import TrainedTapor
from rbfhand.cnn.pytorch.training import Run
from rbfhand.cnn.training_set import Sampler, TrainingSet
from rbfhand.io.files import check_writable


def train(
    order: dict[str, Any],
    sources: tuple[Sampler, Sampler | None],
    test: TrainingSet,
    output: Path,
    distil: str,
    teacher: Path | None,
) -> None:
    """`order` has the model ("tapor" or a shape of NanoTapor), the seed, the samples, and a name for the data.

    The second of the `sources` is for the cropping shape's finish.
    """
    source, finishing = sources
    checkpoint, tapor = output.with_name(f"{output.name}.checkpoint"), None
    check_writable(output)
    if order["model"] == "released":
        order = order | {"distil": distil}
        if distil != "none":
            tapor = TrainedTapor(teacher).model
            order["teacher"] = hashlib.sha256((teacher or shipped("tapor")).read_bytes()).hexdigest()[:12]
    run = Run(order, checkpoint, progress=True)
    if order["model"] == "tapor":
        save_weights(train_tapor(source, test, order["samples"], run), "tapor", output, run.record)
    elif order["model"] == "cropping":
        cropping_weights(source, test, order["samples"], run, finishing).save(output, run.record)
    else:
        released_weights(source, test, order["samples"], run, tapor, distil).save(output, run.record)
    checkpoint.unlink()
