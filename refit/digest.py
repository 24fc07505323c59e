"""A digest of all that a sensor's weights follow from. They are stored with it, and are stale once it differs."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from rbfhand.cnn.model_file import shipped
from rbfhand.options import CNNS
from rbfhand.search.sensor import Sensor

# Beside a sensor's own folders: the code that makes banks, searches with them, and fits the weights.
_SHARED = (
    *("hand", "rbf", "search", "gestures.classifier", "synth.recipe", "synth.metric", "synth.poses", "synth.render"),
    *("bank.build", "bank.clusters", "bank.training", "refit"),
)
_UNRELATED = (
    *("__init__", "__main__", "digest", "sensor", "settings", "focal"),
    *("train_encoder", "paper", "paper_recipe", "training_sets", "tracked", "inverse"),
)


def digest_of(sensor: Sensor) -> str:
    """Of its settings, its other networks, and that code without its comments, docstrings, annotations and imports."""
    own = (name.partition(":")[0] for name in (type(sensor).__module__, sensor.simulator))
    packages = [*(name.rpartition(".")[0] or name for name in own), *(f"rbfhand.{name}" for name in _SHARED)]
    digest = hashlib.sha256(repr(replace(sensor.settings, tracking=None, focal=None)).encode())  # type: ignore[arg-type]
    for file in (file for package in packages for file in _files(package) if file.stem not in _UNRELATED):
        digest.update(repr(list(_meaning(ast.parse(file.read_bytes())))).encode())
    for file in (*map(shipped, sorted(set(sensor.settings.gestures.methods) & set(CNNS))), *sensor.feature_weights):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _files(module: str) -> list[Path]:
    spec = find_spec(module)
    assert spec and spec.origin
    return sorted(Path(spec.origin).parent.glob("*.py")) if spec.submodule_search_locations else [Path(spec.origin)]


def _meaning(node: object) -> Iterator[object]:
    """A syntax tree, flat, in a form that is the same in every version of Python."""
    if isinstance(node, list):
        for item in node:
            yield from _meaning(item)
    elif isinstance(node, ast.JoinedStr):
        yield ast.JoinedStr.__name__
    elif isinstance(node, ast.AST):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not (is_docstring or isinstance(node, ast.Import | ast.ImportFrom)):
            yield type(node).__name__
            yield from _meaning(
                [value for name, value in ast.iter_fields(node) if name not in ("annotation", "returns")]
            )
            yield ")"
    elif node is not None:
        yield node
