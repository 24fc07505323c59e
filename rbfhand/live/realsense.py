"""A RealSense depth camera as a source. It is opened again after any fault."""

import time

import numpy as np
import pyrealsense2 as rs

from rbfhand.geometry.camera import Camera
from rbfhand.io.clips import Given
from rbfhand.io.frames import as_stack
from rbfhand.live.source import RETRY, Notice, Shot, Shots

_PATIENCE = 20  # waits without a frame


def realsense_shots(serial_number: str, given: Given) -> Shots:
    """From the camera with this serial number, or any if it is empty."""
    notice = Notice("realsense")
    while True:
        try:
            if len(rs.context().query_devices()):
                yield from _watch(serial_number, given, notice)
                notice.trouble("the camera sends no frames; plug it in again, into a USB 3 port")
            else:
                notice.trouble("no camera was found; plug it in, and on Linux install librealsense's udev rules")
        except RuntimeError as error:
            notice.trouble(
                f"{' '.join(str(error).split())}; close other programs that use the camera, or plug it in again"
            )
        time.sleep(RETRY)
        yield None


def _watch(serial_number: str, given: Given, notice: Notice) -> Shots:
    pipeline, config = rs.pipeline(), rs.config()
    if serial_number:
        config.enable_device(serial_number)
    config.enable_stream(rs.stream.depth, rs.format.z16)
    profile = pipeline.start(config)
    try:
        unit = 1000 * profile.get_device().first_depth_sensor().get_depth_scale()
        known = profile.get_stream(rs.stream.depth).as_video_stream_profile().get_intrinsics()
        camera, waits = Camera(known.fx, known.fy, known.ppx, known.ppy), 0
        while waits < _PATIENCE:
            arrived, frames = pipeline.try_wait_for_frames(round(1000 * RETRY))
            waits, dropped = 0 if arrived else waits + 1, 0
            while arrived and (newer := pipeline.poll_for_frames()):
                frames, dropped = newer, dropped + 1
            if not arrived:
                yield None
                continue
            notice.working()
            depth = np.array(frames.get_depth_frame().get_data())
            depth = (
                depth if abs(unit - 1) < 1e-4 else np.rint(depth * np.float32(unit)).clip(0, 65535).astype(np.uint16)
            )
            yield Shot(given.clip(as_stack(depth, "depth"), camera), time.monotonic(), dropped)
    finally:
        pipeline.stop()
