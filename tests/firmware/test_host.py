"""The firmware's main loop, between a simulated sensor and pyserial."""

import signal
import time

import numpy as np
import pytest
import serial

import rbfhand
from rbfhand.io.streams.packets import FirmwarePackets, send_frames


@pytest.fixture
def until():
    parser = FirmwarePackets()

    def until(port, wanted):
        """The first record from now on that is wanted."""
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:
            for record in parser.feed(port.read(max(port.in_waiting, 1))):
                if wanted(record):
                    return record
        pytest.fail("no such record came")

    return until


@pytest.mark.parametrize("lens", [55, 110])
def test_poses_come_and_on_request_frames(board, until, open_hand, lens):
    scene = open_hand(lens)[0]
    scene[0, 3, 4] = np.nan
    with serial.Serial(board(scene, lens=lens)[1], timeout=0.1) as port:
        record = until(port, lambda record: record.pose)
        assert record.frame is None and record.lens == lens
        port.write(b"noise" + send_frames(True)[:-1] + send_frames(True))
        record = until(port, lambda record: record.frame is not None)
        np.testing.assert_allclose(record.frame, scene[0], atol=0.03)
        hand = rbfhand.estimate(record.frame, lens=lens, method="nano").hand
        assert np.linalg.norm(record.pose.joints - hand.joints, axis=1).mean() < 8
        assert record.pose.side == hand.handedness and record.pose.confidence == pytest.approx(hand.confidence, abs=0.1)
        port.write(send_frames(False))
        assert until(port, lambda record: record.pose and record.frame is None).pose.number > record.pose.number


def test_it_reports_faults_and_recovers_and_an_empty_room_has_no_pose(board, until):
    process, name = board(np.full((1, 24, 32), 22))
    with serial.Serial(name, timeout=0.1) as port:
        first = until(port, lambda record: record.pose).pose
        assert first.joints is None and first.confidence == 0
        process.send_signal(signal.SIGUSR2)
        assert "lost the sensor" in until(port, lambda record: record.fault).fault
        until(port, lambda record: record.pose)
        process.send_signal(signal.SIGUSR1)
        until(port, lambda record: "finds no sensor" in (record.fault or ""))
        process.send_signal(signal.SIGUSR1)
        assert until(port, lambda record: record.pose).pose.milliseconds > first.milliseconds + 400
