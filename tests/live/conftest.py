import pytest

from rbfhand.bench.live import Cable


@pytest.fixture
def cable(tmp_path):
    made = Cable(tmp_path / "ttyTest")
    yield made
    made.unplug()
