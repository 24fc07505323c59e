"""Binary streams with checksums: our firmware's, and the GY-MCU90640 module's."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from rbfhand.arrays import Array
from rbfhand.thermal.mlx90640 import PIXELS, SHAPE

GY_START = bytes.fromhex("A5 35 02 DC")
_SYNC, _VERSION = b"\xa7\x68", 1
_POSE, _STATUS, _SEND_FRAMES = 1, 2, 3
_HEADER, _ABOUT = struct.Struct("<2sBBH"), struct.Struct("<IIBBBB")
_POSE_SIZE, _NO_VALUE = _ABOUT.size + 2 * 63, -32768
_FAULTS = {
    1: "the board finds no sensor; check its wiring, and the pins that the firmware was built for",
    2: "the board lost the sensor; check its wiring, keep the wires short, and lower the I2C clock",
    3: "the sensor's calibration cannot be read; check that it is an MLX90640, and its wiring",
    4: "the sensor stopped or restarted; check its supply",
}


class DevicePose(NamedTuple):
    """What our firmware estimated."""

    number: int
    milliseconds: int
    joints: Array | None  # (21, 3) [mm]; None if there is no hand
    side: str  # "right", "left" or "auto"
    confidence: float


class Record(NamedTuple):
    frame: Array | None = None  # (24, 32), in the driver's order
    lens: int | None = None
    pose: DevicePose | None = None
    fault: str | None = None


class _Packets:
    """Finds packets anywhere in a stream. After a bad one it looks again from its second byte, so it loses no other."""

    sync: bytes

    def __init__(self) -> None:
        self.skipped = 0
        self._bytes, self._astray = b"", False

    def size(self, start: bytes) -> int:
        """That of the packet with these first six bytes, or 0 if there is no such packet."""
        raise NotImplementedError

    def decode(self, packet: bytes) -> Record | None:
        raise NotImplementedError

    def feed(self, data: bytes, last: bool = False) -> list[Record]:
        """The records that these bytes complete. A bad packet, or a stretch of other bytes, counts as skipped."""
        data, at, records = self._bytes + data, 0, []
        while len(data) - at >= _HEADER.size:
            size = self.size(data[at : at + _HEADER.size]) if data.startswith(self.sync, at) else 0
            if at + size > len(data) and not last:
                break
            if size and at + size <= len(data) and (record := self.decode(data[at : at + size])):
                records.append(record)
                at, self._astray = at + size, False
                continue
            self.skipped += not self._astray or size > 0
            found, self._astray = data.find(self.sync, at + 1), True
            at = found if found >= 0 else max(at + 1, len(data) - len(self.sync) + 1)
        self._bytes = data[at:]
        self.skipped += bool(last and self._bytes and not self._astray)
        return records


class GyPackets(_Packets):
    sync = bytes.fromhex("5A 5A 02 06")

    def size(self, start: bytes) -> int:
        return 2 * (PIXELS + 4)

    def decode(self, packet: bytes) -> Record | None:
        """A sum of 16 bits lets one damaged packet in 65,536 through. Lost bytes show in other ways too: they draw the
        next packet's start into this one, and swap the bytes of the values after them."""
        words = np.frombuffer(packet, "<i2")
        if (int(words[:-1].sum()) - int(words[-1])) % 2**16 or self.sync in packet[1:]:
            return None
        wild = np.count_nonzero((words[2:-1] < -4000) | (words[2:-1] > 30000))
        return Record((words[2:-2] / np.float32(100)).reshape(SHAPE)) if wild <= 8 else None


class FirmwarePackets(_Packets):
    sync = _SYNC

    def size(self, start: bytes) -> int:
        length = _HEADER.unpack(start)[3]
        return _HEADER.size + length + 4 if length <= 4096 and start[2] < 16 and start[3] < 16 else 0

    def decode(self, packet: bytes) -> Record | None:
        if zlib.crc32(packet[:-4]) != int.from_bytes(packet[-4:], "little"):
            return None
        (_, version, kind, length), payload = _HEADER.unpack_from(packet), packet[_HEADER.size : -4]
        if version != _VERSION:
            return Record(
                fault=f"the board speaks version {version} of the protocol, and this rbfhand {_VERSION}; update"
            )
        if kind == _STATUS and length == 1:
            return Record(fault=_FAULTS.get(payload[0], f"the board reports fault {payload[0]}"))
        if kind != _POSE or length not in (_POSE_SIZE, _POSE_SIZE + 2 * PIXELS):
            return Record()
        number, milliseconds, lens, present, side, confidence = _ABOUT.unpack_from(payload)
        words = np.frombuffer(payload, "<i2", offset=_ABOUT.size)
        values = np.where(words == _NO_VALUE, np.float32(np.nan), words)
        joints = (values[:63] / 10).reshape(21, 3) if present and _NO_VALUE not in words[:63] else None
        pose = DevicePose(number, milliseconds, joints, {1: "right", 2: "left"}.get(side, "auto"), confidence / 255)
        return Record((values[63:] / 100).reshape(SHAPE) if length > _POSE_SIZE else None, lens, pose)


def send_frames(wanted: bool) -> bytes:
    """The command that makes our firmware add the raw frame to each pose, or stop."""
    packet = _HEADER.pack(_SYNC, _VERSION, _SEND_FRAMES, 1) + bytes([wanted])
    return packet + zlib.crc32(packet).to_bytes(4, "little")
