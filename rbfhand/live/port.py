"""A serial port as a source. It is opened again after any fault."""

import errno
import time

import numpy as np
import serial
from serial.tools.list_ports import comports

from rbfhand import sensors
from rbfhand.errors import InputError
from rbfhand.io.clips import Given
from rbfhand.io.frames import Stack
from rbfhand.io.streams.packets import GY_START, Record, send_frames
from rbfhand.io.streams.parser import STREAMED, Parser
from rbfhand.live.source import RETRY, Notice, Shot, Shots
from rbfhand.thermal.mlx90640 import LENSES, SHAPE

_SILENCE, _PROMPT = 3.0, 0.5  # without a byte before that is reported; between requests to the device [s]
_GIBBERISH = 10.0, 24_000  # without a frame before that is reported: the time [s], or the bytes


def port_shots(name: str, baud: int, given: Given, on_device: bool) -> Shots:
    notice, was_open = Notice(name), False
    while True:
        try:
            with serial.Serial(name, baud, timeout=RETRY, write_timeout=RETRY, exclusive=True) as port:
                was_open = True
                yield from _listen(port, notice, given, on_device)
        except OSError as error:  # pyserial's exceptions are among these
            notice.trouble(_advice(error, was_open))
        except (ValueError, OverflowError) as error:
            raise error if isinstance(error, InputError) else InputError(f"{name}: {error}") from None
        time.sleep(RETRY)
        yield None


def _advice(error: OSError, was_open: bool) -> str:
    if error.errno in (errno.EACCES, errno.EPERM):
        return "no permission; on Linux, run `sudo usermod -aG dialout $USER` and log in again"
    if error.errno in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):  # the last is Windows'
        return "another program has the port; close its serial monitor"
    if was_open:
        return "the connection was lost; plug the cable in again"
    if "configure" in str(error):
        return "this is not a serial port"
    there = ", ".join(sorted(port.device for port in comports())[:8]) or "none"
    return f"there is no such port; plug the device in, or name another (there are: {there})"


def _listen(port: serial.Serial, notice: Notice, given: Given, on_device: bool) -> Shots:
    parser, skipped, unread, understood = Parser(live=True), 0, 0, False
    heard = parsed = prompted = time.monotonic()
    while True:
        data = port.read(1)
        now = time.monotonic()
        while waiting := port.in_waiting * (len(data) < 2**20):
            data += port.read(waiting)
        records, unread, heard = parser.feed(data), unread + len(data), now if data else heard
        if records:
            parsed, unread, understood = now, 0, True
        if not data and unread == 0:
            parsed = now
        if records and records[-1].fault:
            notice.trouble(records[-1].fault)
        request = _request(records, on_device) or (GY_START if not understood and now - heard > _PROMPT else b"")
        if request and (now - prompted > _PROMPT or records):
            port.write(request)
            prompted = now
        if shots := [record for record in records if (record.pose if on_device else record.frame) is not None]:
            notice.working()
            frame, lens, pose, _ = shots[-1]
            frames = np.empty((0, *SHAPE), np.float32) if frame is None or on_device else frame[None]
            clip = given.clip(Stack(sensors.named(STREAMED), frames), lens=lens if lens in LENSES else None)
            yield Shot(clip, now, len(shots) - 1, parser.skipped - skipped, pose if on_device else None)
            skipped = parser.skipped
            continue
        if on_device and any(record.frame is not None for record in records):
            raise InputError("--on-device needs rbfhand's firmware, and this device sends only frames")
        if now - heard > _SILENCE:
            notice.trouble(
                "nothing is being sent; check that this is the sensor's port, and that its program is running"
            )
        elif now - parsed > _GIBBERISH[0] or unread > _GIBBERISH[1]:
            rates = (
                f"what arrives is no frame; set --baud, now {port.baudrate}, to the device's: often 115200 or 921600"
            )
            notice.trouble(parser.cause() or rates)
            parser, skipped, unread, parsed, understood = Parser(live=True), 0, 0, now, False
        yield None


def _request(records: list[Record], on_device: bool) -> bytes:
    """Our firmware adds raw frames on request, and forgets that when it restarts."""
    wrong = records and records[-1].pose and (records[-1].frame is None) != on_device
    return send_frames(not on_device) if wrong else b""
