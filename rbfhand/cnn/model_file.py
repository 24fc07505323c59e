"""The file of a trained neural model: an .npz of plain arrays."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rbfhand.arrays import Array
from rbfhand.errors import InputError, check_format
from rbfhand.io.arrays import load_arrays
from rbfhand.io.files import naming, replacing

FORMAT = 1


def shipped(kind: str) -> Path:
    return Path(__file__).parents[1] / "trained" / f"{kind}.npz"


class ModelFile:
    def __init__(self, path: Path | str, kind: str | None = None) -> None:
        """Open a model, which has to be of a `kind`, "tapor" or "nano", if that is given."""
        self.path = Path(path)
        with naming(self.path):
            self._arrays = load_arrays(self.path)
            if not {"format", "kind", "record"} <= self._arrays.keys():
                raise InputError("not a model; make one with `rbfhand train`")
            check_format(self._arrays["format"].tolist(), FORMAT, "a model")
            self.kind = self.text("kind")
            if self.kind != kind if kind else self.kind not in ("tapor", "nano"):
                raise InputError(f"a model for the method {self.kind[:20]}, not {kind or 'tapor or nano'}")

    def text(self, name: str) -> str:
        return str(self._arrays.get(name, ""))

    @property
    def record(self) -> dict[str, Any]:
        """How it was trained."""
        return dict(json.loads(self.text("record")))

    def array(self, name: str, shape: tuple[int, ...]) -> Array:
        array = self._arrays.get(name, np.empty(0))
        if array.shape != shape or array.dtype.kind not in "fi" or not np.isfinite(array).all():
            raise self.damaged()
        return array.astype(np.float32)

    def damaged(self) -> InputError:
        return InputError(f"{self.path}: the model is damaged; make it again with `rbfhand train`")


def save_model(path: Path, kind: str, arrays: Mapping[str, Any], record: dict[str, Any]) -> None:
    """`record` says how it was trained."""
    with replacing(path) as file:
        np.savez_compressed(file, allow_pickle=False, format=FORMAT, kind=kind, record=json.dumps(record), **arrays)
