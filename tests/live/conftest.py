import os
import tty

import pytest


class Cable:
    """A pseudo-terminal behind a name that stays the same when it is plugged in again."""

    def __init__(self, path):
        self.path, self._ends = path, ()

    def plug(self):
        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        self.path.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self):
        self.path.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def send(self, data):
        """As much as fits."""
        try:
            return os.write(self._ends[0], data)
        except BlockingIOError:
            return 0

    def received(self):
        try:
            return os.read(self._ends[0], 4096)
        except BlockingIOError:
            return b""


@pytest.fixture
def cable(tmp_path):
    made = Cable(tmp_path / "ttyTest")
    yield made
    made.unplug()
