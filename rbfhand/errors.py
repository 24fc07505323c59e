"""What users are told: the one exception that stands for a problem they can fix, and progress."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class InputError(ValueError):
    """Bad input, a damaged bank or a missing extra. The message is one line that names the cause."""


def log_progress() -> None:
    """Have the `rbfhand` logger write to standard error."""
    log = logging.getLogger("rbfhand")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)


def check_format(version: object, newest: int, thing: str) -> None:
    """Refuse a `thing`, such as "a model", that was stored in a format which this release does not know."""
    if version not in range(1, newest + 1):
        raise InputError(f"{thing} of format {version!r}; this rbfhand reads up to format {newest}")


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around an import of what an extra installs."""
    try:
        yield
    except ImportError as error:
        if error.path:  # it is installed, but a system library may not be
            raise InputError(f"{purpose} cannot load {error.name}: {error}") from None
        advice = f'in a clone of rbfhand, run pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs the package {error.name}; {advice}") from None


def check_extra(extra: str, purpose: str, *packages: str) -> None:
    """The same, for packages that are imported only later."""
    with needs_extra(extra, purpose):
        for name in packages:
            if not find_spec(name):
                raise ImportError(name=name)
