"""A bank of an earlier format is built again from its own articulations, rotations and order. It is only read."""

import logging
from contextlib import suppress

from rbfhand import folders
from rbfhand.bank import store
from rbfhand.bank.build import build
from rbfhand.bank.store import Bank
from rbfhand.errors import InputError
from rbfhand.search.sensor import Sensor
from rbfhand.synth.mesh.renderer import MeshRenderer
from rbfhand.synth.render.capsules import CapsuleRenderer
from rbfhand.synth.simulator import simulator_of

log = logging.getLogger("rbfhand")


def migrated(old: Bank, sensor: Sensor) -> Bank:
    """Its successor in the cache folder, which is built on first use."""
    path, order = folders.cache() / "migrated" / f"{old.id}-{store.FORMAT}", old.order
    with suppress(InputError):
        return Bank(path)
    grid = {name: old.table(name) for name in ("articulations", "rotations")}
    rigged = order["renderer"] not in (CapsuleRenderer.identity, "mesh")
    lost = " It is drawn with our hand, since a bank does not hold its mesh." if rigged else ""
    message = "The bank in %s is of an earlier format, so it is built again in %s. This happens once.%s"
    log.warning(message, old.path, path, lost)
    recipe = simulator_of(sensor).recipe(order["method"], MeshRenderer if order["renderer"] == "mesh" else None)
    pool = None if order["pool"] is None else grid["articulations"]
    return build(recipe, order["articulations"], order["rotations"], path, order["seed"], pool, grid=grid)
