"""Updates as Open Sound Control messages over UDP."""

from contextlib import suppress
from typing import Any

from pythonosc.udp_client import SimpleUDPClient

from rbfhand.errors import InputError
from rbfhand.live.session import Update


class OscSender:
    def __init__(self, address: str) -> None:
        """`address` is a port on this computer, or HOST:PORT."""
        host, _, port = address.rpartition(":")
        if not (port.isdecimal() and 0 < int(port) < 2**16):
            raise InputError(f"an OSC address is a port or HOST:PORT, such as 9000, not {address!r}")
        try:
            self._client = SimpleUDPClient(host.strip("[]") or "127.0.0.1", int(port))
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot send OSC to {address}: {error}") from None

    def __call__(self, update: Update) -> None:
        hand = update.result.hand
        messages: dict[str, Any] = {"present": [int(hand is not None)]}
        if hand:
            messages |= {"joints": hand.joints.ravel().tolist(), "fingertip": hand.fingertip.tolist()}
            messages |= {"pinch": [hand.pinch], "raised": hand.raised.astype(int).tolist()}
            messages |= {"confidence": [float(hand.confidence)], "handedness": [hand.handedness]}
        if update.event:
            messages["gesture"] = [update.event]
        with suppress(OSError):  # like any datagram, these may be lost
            for name, values in messages.items():
                self._client.send_message(f"/rbfhand/{name}", values)
