"""The sensors that rbfhand knows. Each is imported when it is first asked for, so that help is instant."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from rbfhand.errors import InputError

if TYPE_CHECKING:
    from rbfhand.search.sensor import Sensor

_known: dict[str, Sensor | str] = {"depth": "rbfhand.depth.sensor:DEPTH", "thermal": "rbfhand.thermal.sensor:THERMAL"}


def register(sensor: Sensor) -> None:
    """Add a sensor. It is asked before the earlier ones whether an array holds its frames."""
    _known[sensor.name] = sensor


def names() -> list[str]:
    return list(_known)


def named(name: str) -> Sensor:
    if name not in _known:
        raise InputError(f"sensor is one of {', '.join(_known)}, not {name!r}")
    if isinstance(sensor := _known[name], str):
        _known[name] = sensor = resolve_name(sensor)
    return sensor
