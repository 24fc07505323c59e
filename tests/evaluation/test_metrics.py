import numpy as np
import pytest

from rbfhand.evaluation import metrics


def test_metrics_of_known_errors():
    truth = np.zeros((4, 21, 3))
    joints = truth.copy()
    joints[0] += (3, 4, 0)  # 5 mm everywhere, and none relative to the wrist
    joints[1, 20, 2] = 42  # one fingertip
    joints[2] = np.nan  # not found
    truth[3] = np.nan  # not labelled
    report = metrics.report(joints, truth)
    assert report["frames"] == 3 and report["found"] == pytest.approx(2 / 3) and report["lost"] == pytest.approx(1 / 3)
    assert report["mpjpe"] == pytest.approx((5 + 2 + 100) / 3) and report["median"] == 5
    assert report["wrist_relative"] == pytest.approx((0 + 2 + 100) / 3)
    assert report["pck40"] == pytest.approx(41 / 63) and report["per_joint"]["little_tip"] == pytest.approx(49)
    assert [report["curves"]["frame_worst"][t] * 3 for t in (4, 5, 41, 42)] == pytest.approx([0, 1, 1, 2])
    assert [report["curves"]["frame_mean"][t] * 3 for t in (1, 2, 5, 80)] == pytest.approx([0, 1, 2, 2])
