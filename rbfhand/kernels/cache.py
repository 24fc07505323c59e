"""Compiled kernels on disk, in the user's cache folder.

numba's own cache writes beside the sources, where pip leaves it behind. It misses edits to the helpers and tables that
a kernel uses, and it imports the whole compiler before it loads anything, which is a third of a short command.
"""

import hashlib
import inspect
import os
import pickle
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from rbfhand import folders

_MOST_KEPT = 6  # folders, one for each version and processor; the oldest go
_CHECKSUM = hashlib.sha256().digest_size


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _source_digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


def _sources() -> list[str]:
    """In an editable install, the simulator's folder lies beside the library's."""
    specs = filter(None, map(find_spec, ("rbfhand", "rbfhand.synth")))
    roots = {Path(spec.origin or "").parent for spec in specs}
    return sorted({str(file) for root in roots for file in root.rglob("*.py")})


@cache
def _folder(processor: tuple[str, ...]) -> Path | None:
    """That of these sources, tools and processor. None if it cannot be made, or if someone else could write to it."""
    user = getattr(os, "getuid", int)()
    tools = sys.version, numba.__version__, llvmlite.__version__, np.__version__, os.environ.get("NUMBA_BOUNDSCHECK")
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or folders.cache()) / "kernels"
    try:
        folder = root / _digest(user, tools, processor, *map(_source_digest, _sources()))
        if not folder.exists():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            for old in sorted(root.glob("[0-9a-f]" * len(folder.name)), key=os.path.getmtime)[:-_MOST_KEPT]:
                shutil.rmtree(old, ignore_errors=True)
        return folder if folder.stat().st_uid == user else None
    except OSError:
        return None


class KernelCache(NullCache):
    """One file for each signature of a function. Whatever is missing, damaged or unwritable only costs time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name, self._source = f"{function.__module__}.{function.__name__}", inspect.getfile(function)

    def _file(self, signature: Any, context: Any) -> Path:
        if (folder := _folder(context.codegen().magic_tuple())) is None:
            raise PermissionError
        return folder / f"{self._name}-{_digest(_source_digest(self._source), str(signature))}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            content = self._file(sig, target_context).read_bytes()
        except OSError:
            return None
        if hashlib.sha256(content[_CHECKSUM:]).digest() != content[:_CHECKSUM]:
            return None
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *pickle.loads(content[_CHECKSUM:]))

    def save_overload(self, sig: Any, cres: Any) -> None:
        assert not cres.library.has_dynamic_globals, f"{self._name} holds addresses of this process"
        content = dumps(cres._reduce())
        with suppress(OSError):
            file = self._file(sig, cres.target_context)
            with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
                Path(scratch, "kernel").write_bytes(hashlib.sha256(content).digest() + content)
                Path(scratch, "kernel").replace(file)
