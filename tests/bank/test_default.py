"""Which bank estimation uses."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import rbfhand
from rbfhand.bank import kept, store
from rbfhand.bank.build import build
from rbfhand.bank.default import open_networks
from rbfhand.bank.store import Bank
from rbfhand.depth.sensor import DEPTH
from rbfhand.synth.simulator import simulator_of

TINY = Path(__file__).parents[1] / "stored" / "8a7f551" / "bank"


pytestmark = pytest.mark.usefixtures("bank", "quick_banks")


@pytest.fixture(scope="module")
def small_bank(tmp_path_factory):
    return lambda: build(simulator_of(DEPTH).recipe(), 8, 8, tmp_path_factory.getbasetemp() / "small").path


def keep(path, name):
    return shutil.copytree(path, kept.folder() / f"depth-rbfn-{name}")


@pytest.mark.parametrize("name", ["bank.json", "close_offset.npy", "descriptors.npy"])
def test_a_damaged_kept_bank_is_passed_over_and_left_alone(name, bank, small_bank, caplog):
    small, large = keep(small_bank(), "small"), keep(bank, "large")
    (large / name).write_bytes(damaged := (large / name).read_bytes()[:-9] + bytes(9))
    assert open_networks(DEPTH).bank.path == small
    assert f"{large} is damaged" in caplog.text and (large / name).read_bytes() == damaged
    with pytest.raises(rbfhand.InputError, match="damaged"):
        open_networks(DEPTH, path=large)


def test_estimate_notices_a_larger_bank(film, small_bank, monkeypatch):
    opened = []
    monkeypatch.setattr(Bank, "networks", lambda bank, real=Bank.networks: opened.append(bank.path) or real(bank))
    small = keep(small_bank(), "small")
    for _ in range(2):
        rbfhand.estimate(film.frames[0], film.camera)
    large = build(simulator_of(DEPTH).recipe(), 16, 16).path
    rbfhand.estimate(film.frames[0], film.camera)
    assert opened == [small, large]


def test_a_bank_of_an_earlier_format_is_built_again_once_and_only_read(caplog, tmp_path):
    def content():
        return {
            file: (file.read_bytes(), file.stat().st_mtime_ns) for file in tmp_path.glob("old/**/*") if file.is_file()
        }

    old = Bank(shutil.copytree(TINY, tmp_path / "old" / "bank"))
    before = content()
    new, again = (open_networks(DEPTH, path=old.path).bank for _ in range(2))
    assert new.manifest["format"] == store.FORMAT and new.path == again.path and content() == before
    assert caplog.text.count("earlier format") == 1
    assert new.order | {"pool": None} == old.order | {"pool": None}
    for name in ("articulations", "rotations"):
        np.testing.assert_array_equal(new.table(name), old.table(name))
