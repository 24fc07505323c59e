import os
import pickle

import numpy as np
import pytest

from rbfhand.errors import InputError
from rbfhand.io.datasets.labelled import read_labelled
from rbfhand.io.datasets.pickles import load_pickle, to_array

RNG = np.random.default_rng(0)
FRAMES, JOINTS = RNG.uniform(20, 33, (25, 24, 32)), RNG.uniform(0.1, 0.4, (25, 21, 3))


@pytest.mark.parametrize("protocol", range(2, 6))
@pytest.mark.parametrize(
    "value",
    [FRAMES[0], FRAMES[0].T, FRAMES[0].astype(">f4"), np.arange(6, dtype="u2"), np.empty(0), np.float32(2), [[1, 2.5]]],
)
def test_arrays_come_back_as_pickled(value, protocol, tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(value, protocol))
    np.testing.assert_array_equal(to_array(load_pickle(tmp_path / "a.pkl")), np.asarray(value, np.float32), strict=True)


def test_arrays_of_numpy_1_are_read(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(FRAMES[0], 3).replace(b"numpy._core", b"numpy.core"))
    np.testing.assert_allclose(to_array(load_pickle(tmp_path / "a.pkl")), FRAMES[0], rtol=1e-6)


def test_a_recording_is_read_in_millimetres_without_its_first_frames(write_recording, tmp_path):
    joints = JOINTS.copy()
    joints[22] = np.nan
    write_recording(tmp_path / "set" / "test" / "P1_U1_L_LightCond0_X_0.pkl", FRAMES, joints * 1000)
    ((clip, labels),) = read_labelled(tmp_path / "set")
    np.testing.assert_allclose(clip.frames, FRAMES[20:], rtol=1e-6)
    np.testing.assert_allclose(labels, joints[20:] * 1000, rtol=1e-5)
    assert (clip.hand, clip.camera.lens, clip.camera.estimated) == ("left", 55, False)


def test_nothing_that_a_pickle_names_is_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"unused": Maker()}))
    with pytest.raises(InputError, match=r"asks to run .*mkdir"):
        list(read_labelled(tmp_path / "a.pkl"))
    assert not (tmp_path / "made").exists()


def recording(maps, labels):
    return pickle.dumps({"thermal_array_temperature_maps": [maps] * 21, "label_3d_joints": [labels] * 21})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "truncated"),
        (recording(FRAMES[0], [])[:500], "truncated"),
        (pickle.dumps([1]), "has the lists"),
        (recording(FRAMES[0, :5], []), "24×32"),
        (recording(FRAMES[0], JOINTS[0, :5]), "21×3"),
        (recording(np.array([None, "x"]), []), "other than numbers"),
    ],
    ids=range(6),
)
def test_damaged_recordings_name_their_cause(content, cause, tmp_path):
    (tmp_path / "a.pkl").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        list(read_labelled(tmp_path / "a.pkl"))
