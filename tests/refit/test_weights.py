import pytest

from rbfhand import sensors
from rbfhand.depth.sensor import DEPTH
from rbfhand.refit import digest
from rbfhand.refit.weights import is_stale


@pytest.mark.parametrize("name", sensors.names())
def test_the_shipped_weights_are_those_of_this_code(name):
    assert not is_stale(sensors.named(name)), f"run `python -m rbfhand.refit {name}`"


def test_an_edit_makes_them_stale_unless_it_is_to_comments_or_types(monkeypatch, tmp_path):
    def digest_with(source):
        (tmp_path / "energy.py").write_text(source)
        return digest.digest_of(DEPTH)

    monkeypatch.setattr(digest, "_files", lambda package: [tmp_path / "energy.py"])
    plain = digest_with("def cost(x): return 2 * x")
    assert digest_with('import math\ndef cost(x: float) -> float:\n "Twice."\n return 2 * x  # [mm]') == plain
    assert digest_with("def cost(x): return 3 * x") != plain
