"""Updates as Open Sound Control messages over UDP."""

from contextlib import suppress
from typing import Any

from pythonosc.udp_client import SimpleUDPClient

from rbfhand.errors import InputError
from rbfhand.live.session import Update
from rbfhand.results import Hand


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
        hands = update.result.hands
        messages: dict[str, Any] = {"present": [int(bool(hands))]} | (_about(hands[0]) if hands else {})
        if update.event:
            messages["gesture"] = [update.event]
        messages["hands"] = [len(hands)]
        for rank, hand in enumerate(hands):
            about = {"id": [hand.id], **_about(hand), "gesture": [hand.gesture]}
            messages |= {f"hands/{rank}/{name}": values for name, values in about.items()}
        with suppress(OSError):  # like any datagram, these may be lost
            for name, values in messages.items():
                self._client.send_message(f"/rbfhand/{name}", values)


def _about(hand: Hand) -> dict[str, Any]:
    return {
        "joints": hand.joints.ravel().tolist(),
        "fingertip": hand.fingertip.tolist(),
        "pinch": [hand.pinch],
        "raised": hand.raised.astype(int).tolist(),
        "confidence": [float(hand.confidence)],
        "handedness": [hand.handedness],
    }
