"""The one exception that stands for a problem the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input, a damaged bank or a missing extra. The message is one line that names the cause."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around an import of what an extra installs."""
    try:
        yield
    except ImportError as error:
        advice = f'in a clone of rbfhand, run pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs the package {error.name}; {advice}") from None
