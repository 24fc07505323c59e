"""The one exception that stands for a problem the user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class InputError(ValueError):
    """Bad input, a damaged bank or a missing extra. The message is one line that names the cause."""


def check_format(version: object, expected: int, thing: str) -> None:
    """Refuse a `thing`, such as "a model", that was stored in a format which this release does not know."""
    if version != expected:
        raise InputError(f"{thing} of format {version!r}; this rbfhand reads format {expected}")


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around an import of what an extra installs."""
    try:
        yield
    except ImportError as error:
        advice = f'in a clone of rbfhand, run pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs the package {error.name}; {advice}") from None


def check_extra(extra: str, purpose: str, *packages: str) -> None:
    """The same, for packages that are imported only later."""
    with needs_extra(extra, purpose):
        for name in packages:
            if not find_spec(name):
                raise ImportError(name=name)
