"""Reading small files and writing any file, with errors that name the file."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from rbfhand.errors import InputError

MOST_JSON_BYTES = 2**20


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Let errors say which file they are about."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except InputError as error:
        raise error if str(error).startswith(str(path)) else InputError(f"{path}: {error}") from None


def read_json(path: Path) -> Any:
    with naming(path):
        if path.stat().st_size > MOST_JSON_BYTES:
            raise InputError("a camera or calibration file is at most 1 MB")
        try:
            return json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON ({error})") from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if it is written to the end."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def check_writable(path: Path) -> None:
    """Fail now, and not after long work."""
    with replacing(probe := path.with_name(f".{path.name}.probe")):
        pass
    probe.unlink()
