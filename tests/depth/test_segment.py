import numpy as np
import pytest

from rbfhand.depth.view import DepthView
from rbfhand.geometry.camera import Camera
from rbfhand.search.detection import Frame


@pytest.mark.parametrize(
    ("top", "bottom", "kept"),
    [(85, 100, True), (0, 100, False), (75, 90, False)],
    ids=["a fingertip", "a rod that goes on", "a thing apart"],
)
def test_of_what_lies_behind_a_hand_only_a_fingertip_that_peeps_out_is_kept(top, bottom, kept):
    frame = np.zeros((240, 320), np.float32)
    frame[top:bottom, 155:165], frame[100:140, 140:180] = 575, 500
    view = DepthView(Frame(frame, 1.0, Camera.centred(frame.shape, 250)), np.array([0, 0, 500], np.float32))
    assert (view.kept > 550).any() == kept and (np.abs(view.kept) > 550).sum() > 20
