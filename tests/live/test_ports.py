import errno
import logging
import time

import numpy as np
import pytest
import serial

from rbfhand.bench.live import gy_packet
from rbfhand.io.clips import Given
from rbfhand.io.streams.packets import GY_START
from rbfhand.live import port

FRAMES = 20 + np.arange(8)[:, None, None] + np.zeros((24, 32))


@pytest.fixture
def listen(cable, caplog, monkeypatch):
    """Step the port until there is a shot, or until it says something."""
    monkeypatch.setattr(port, "_SILENCE", 0.6)
    shots = port.port_shots(str(cable.path), 115200, Given(), False)

    def listen(said=None, sending=b""):
        deadline = time.monotonic() + 15
        with caplog.at_level(logging.WARNING, "rbfhand"):
            for shot in shots:
                if said in caplog.text if said else shot:
                    return shot
                assert time.monotonic() < deadline, caplog.text
                if sending:
                    cable.send(sending)

    yield listen
    shots.close()


def test_each_fault_gets_its_advice_and_the_port_comes_back(cable, listen, caplog):
    listen("no such port")
    cable.plug()
    listen("nothing is being sent")
    assert cable.received().startswith(GY_START)
    listen("--baud", sending=np.random.default_rng(0).bytes(3000))
    assert listen(sending=gy_packet(FRAMES[1])).clip.frames[0, 0, 0] == 21
    cable.unplug()
    listen("plug the cable in again")
    cable.plug()
    assert listen(sending=gy_packet(FRAMES[2])).clip.frames.max() == 22
    assert caplog.text.count("receiving frames") == 2 and caplog.text.count("no such port") == 1


def test_only_the_newest_frame_is_taken(cable, listen):
    cable.plug()
    listen("nothing is being sent")
    cable.send(gy_packet(FRAMES[0])[900:] + gy_packet(FRAMES[1]) + gy_packet(FRAMES[2]))
    time.sleep(0.1)
    shot = listen()
    assert (shot.clip.frames.max(), shot.dropped, shot.damaged) == (22, 1, 1)


def test_rows_of_text_are_a_frame_as_soon_as_they_have_come(cable, listen):
    cable.plug()
    listen("nothing is being sent")
    cable.send(b"\r\n" + (b"25.5, " * 32 + b"\r\n") * 20)
    time.sleep(0.1)
    assert listen("nothing is being sent") is None
    cable.send((b"25.5, " * 32 + b"\r\n") * 4)
    assert (listen().clip.frames == 25.5).all()


def test_a_port_in_use(cable, listen):
    cable.plug()
    with serial.Serial(str(cable.path), exclusive=True):
        listen("another program has the port")


def test_no_permission(listen, monkeypatch):
    def refuse(*_, **__):  # the tests may run as root, whom no file refuses
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial, "Serial", refuse)
    listen("dialout")
