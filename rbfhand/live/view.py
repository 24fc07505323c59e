"""The live page: the frame, the hands in 3D, and the figures. Only this computer's own pages can reach it."""

import io
import re
import threading
import time
from collections import deque
from contextlib import redirect_stdout
from itertools import zip_longest
from typing import Any

import numpy as np
import viser
from matplotlib import colormaps
from PIL import Image, ImageColor, ImageDraw

from rbfhand import sensors
from rbfhand.arrays import Array
from rbfhand.evaluation.plots import COLOURS
from rbfhand.hand.anatomy import CHAINS
from rbfhand.kernels.origin_guard import admit_only
from rbfhand.live.session import Update
from rbfhand.results import Hand, Result
from rbfhand.search.detection import MOST_HANDS, Frame

_OWN_PAGES = re.compile(r"http://(127\.0\.0\.1|localhost):\d+")
_BONES = np.array([chain[k : k + 2] for chain in CHAINS for k in range(4)])
_TINTS = np.array([(200, 200, 200), *(ImageColor.getrgb(colour) for colour in COLOURS for _ in range(4))], np.uint8)
_PERIOD, _STALE = 1 / 30, 1.5  # between drawings; without a frame before the page says so [s]
_WIDTH = 384  # of the picture


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, *_: Any, **__: Any) -> None:
        """viser would open a tunnel to the internet for any page that asked."""


class View:
    """Draws on a thread of its own, and only the newest update, so that no pose waits for the page."""

    def __init__(self, port: int = 8080) -> None:
        with redirect_stdout(io.StringIO()):  # viser prints there
            self._server = server = _PrivateServer("127.0.0.1", port, "rbfhand", verbose=False)
        admit_only(_OWN_PAGES, server.get_event_loop())  # or any web site that the user has open could connect
        self.url = f"http://127.0.0.1:{server.get_port()}"
        server.gui.configure_theme(control_width="large", dark_mode=True, show_logo=False, show_share_button=False)
        server.scene.set_up_direction("-y")
        server.initial_camera.position, server.initial_camera.look_at = (0.17, -0.1, -0.05), (0.07, 0, 0.38)
        server.initial_camera.up, server.initial_camera.fov = (0, -1, 0), 0.95
        server.scene.add_grid(
            "/floor", width=1, height=1, plane="xz", cell_size=0.05, section_size=0.25, position=(0, 0.2, 0.4)
        )
        self._picture = server.gui.add_image(np.zeros((3, 4, 3), np.uint8))
        self._texts: dict[str, Any] = {
            name: server.gui.add_text(name, "", disabled=True) for name in ("Hand", "Confidence", "Gesture", "Rate")
        }
        self._skeletons = [_add_skeleton(server.scene, f"/hand{rank}") for rank in range(MOST_HANDS)]
        self._update: Update | None = None
        self._times, self._closed = deque[float](maxlen=16), threading.Event()
        self._thread = threading.Thread(target=self._keep_drawing, daemon=True)
        self._thread.start()

    def __call__(self, update: Update) -> None:
        self._times.append(time.monotonic())
        self._update = update

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        with redirect_stdout(io.StringIO()):
            self._server.stop()

    def _keep_drawing(self) -> None:
        drawn = None
        while not self._closed.wait(_PERIOD):
            update, times = self._update, self._times.copy()
            if not times or time.monotonic() - times[-1] > _STALE:
                self._show((), "none", "waiting for frames")
            elif update and update is not drawn and self._server.get_clients():
                rate = (len(times) - 1) / max(times[-1] - times[0], 1e-3)
                self._show(update.result.hands, update.gesture, f"{rate:.0f} frames a second")
                if update.frame:
                    self._picture.image = _picture(update.frame, update.result)
                drawn = update

    def _show(self, hands: tuple[Hand, ...], gesture: str, rate: str) -> None:
        sides = ", ".join(hand.handedness for hand in hands) or "no hand"
        values = sides, ", ".join(f"{hand.confidence:.0%}" for hand in hands) or "0%", gesture, rate
        with self._server.atomic():
            for text, value in zip(self._texts.values(), values, strict=True):
                text.value = value
            for (bones, joints), hand in zip_longest(self._skeletons, hands):
                bones.visible = joints.visible = hand is not None
                if hand:
                    metres: Array = hand.joints / np.float32(1000)
                    bones.points, joints.points = metres[_BONES], metres


def _add_skeleton(scene: viser.SceneApi, name: str) -> tuple[viser.LineSegmentsHandle, viser.PointCloudHandle]:
    colours = _TINTS[_BONES[:, [1, 1]]]
    dots: dict[str, Any] = {"point_size": 0.008, "point_shape": "circle", "precision": "float32"}
    bones = scene.add_line_segments(f"{name}/bones", np.zeros((20, 2, 3)), colours, thickness=0.008, visible=False)
    return bones, scene.add_point_cloud(f"{name}/joints", np.zeros((21, 3)), _TINTS, visible=False, **dots)


def _picture(frame: Frame, result: Result) -> Array:
    """The frame in colour, with the skeletons."""
    hand, width = result.hand, frame.pixels.shape[1]
    step = width // _WIDTH + 1
    coarse = frame._replace(pixels=frame.pixels[::step, ::step])
    shades = np.nan_to_num(sensors.named(result.origin.sensor).shades(coarse, hand.joints if hand else None))
    size = _WIDTH, round(_WIDTH * len(frame.pixels) / width)
    picture = Image.fromarray(colormaps["bone"](shades, bytes=True)[..., :3]).resize(size, Image.Resampling.NEAREST)
    for hand in result.hands:
        assert result.camera
        points, pen = (result.camera.project(hand.joints) + 0.5) * _WIDTH / width, ImageDraw.Draw(picture)
        for chain, colour in zip(CHAINS, COLOURS, strict=True):
            pen.line(points[list(chain)].clip(-9999, 9999).ravel().tolist(), colour, 3)
    return np.asarray(picture)
