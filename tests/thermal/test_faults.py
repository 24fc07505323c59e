import numpy as np
import pytest

import rbfhand
from rbfhand.evaluation import metrics
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.thermal import scenes
from rbfhand.thermal.clean import clean
from rbfhand.thermal.stripes import destriped
from rbfhand.thermal.subpages import FrozenSubpages

ROWS, COLUMNS = np.indices((24, 32))
CHESS = (ROWS + COLUMNS) % 2 == 1
PATTERNS = {
    "alternate rows": 3 * (ROWS % 2),
    "columns": np.random.default_rng(0).uniform(0, 3, 32)[COLUMNS],
    "bands": 6 * (ROWS // 4 % 2),
    "both": 3 * (ROWS % 3 == 0) + 3 * (COLUMNS // 2 % 2),
}


@pytest.fixture(scope="module")
def films():
    """Frames with no pixel missing, and their joints."""
    made = [scenes.film(48, seed, busy=0) for seed in range(4)]
    frames = clean(np.concatenate([film.frames for film in made]))[..., ::-1]
    return frames, joints_of(np.concatenate([film.states for film in made]))


def error(frames, joints, **options):
    return metrics.joint_errors(rbfhand.estimate(frames, **options).joints, joints).mean()


@pytest.mark.parametrize("name", PATTERNS)
def test_most_of_a_pattern_is_taken_out_and_little_else(name, films):
    images = films[0].copy()
    left = destriped(np.float32(images + PATTERNS[name])) - images
    assert left.std((1, 2)).mean() < 0.5 * PATTERNS[name].std()
    assert (destriped(images.copy()) - images).std((1, 2)).mean() < 0.1


@pytest.mark.usefixtures("thermal_bank")
def test_stripes_and_offsets_cost_little(films):
    frames, joints = films
    plain = error(frames, joints)
    for fault in (PATTERNS["alternate rows"], PATTERNS["bands"], 15, -15):
        assert error(frames + fault, joints) < plain + 3
    for along_the_fingers in (PATTERNS["columns"], PATTERNS["both"]):
        assert error(frames + along_the_fingers, joints) < plain + 7


@pytest.mark.parametrize("half", [CHESS, ~CHESS, ROWS % 2 == 0])
def test_a_frozen_subpage_is_blanked_however_the_frames_arrive(half, films):
    frames = films[0][:12].copy()
    frames[5:] = np.where(half, frames[4], frames[5:])
    whole, mend = FrozenSubpages((24, 32))(frames), FrozenSubpages((24, 32))
    singly = np.concatenate([mend(frame[None]) for frame in frames])
    for mended, first in ((whole, 4), (singly, 6)):
        np.testing.assert_array_equal(mended[:first], frames[:first])
        np.testing.assert_array_equal(mended[first:], np.where(half, np.nan, frames[first:]))


def test_subpages_in_turn_repeated_frames_and_one_subpage_are_no_fault(films):
    frames = films[0][:12].copy()
    in_turn = np.where(CHESS, frames.repeat(2, 0)[1:], frames.repeat(2, 0)[:-1])
    for sound in (frames, in_turn, frames.repeat(4, 0), frames * CHESS, np.where(CHESS, frames, np.nan), frames[:0]):
        assert FrozenSubpages((24, 32))(sound) is sound


@pytest.mark.usefixtures("thermal_bank")
def test_the_command_mends_a_frozen_subpage_and_says_so(run, films, tmp_path):
    frames, joints = films
    np.save(tmp_path / "frozen.npy", np.where(CHESS, frames[0], frames))
    said = run("estimate", tmp_path / "frozen.npy", "--lens", 55, "-o", tmp_path / "poses.npz").stderr
    assert said.count("\n") == 1 and "subpage" in said
    assert metrics.joint_errors(np.load(tmp_path / "poses.npz")["joints"], joints).mean() < error(frames, joints) + 6
