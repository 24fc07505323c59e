"""`markers.py` adds a sensor, and gets banks, weights, the search, tracking and the commands for it."""

import json
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import rbfhand
from rbfhand import sensors
from rbfhand.bank.default import open_networks
from rbfhand.gestures import GESTURES
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.state import is_left
from rbfhand.refit.weights import is_stale, refit
from rbfhand.search.detection import Wanted
from rbfhand.search.driver import Search
from rbfhand.synth.simulator import simulator_of

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def sensor():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(HERE)
        patch.setattr(sensors, "_known", dict(sensors._known))
        sensor = import_module("markers").MARKERS
        refit(sensor, open_networks(sensor).bank)
        yield sensor


@pytest.fixture(scope="module")
def scenes(sensor):
    return simulator_of(sensor).examples(200, 0)


def error(joints, states):
    return np.linalg.norm(joints - joints_of(states), axis=-1).mean()


def test_its_specialists_find_the_pose_and_the_fit_polishes_it(scenes):
    fitted, rough = (rbfhand.estimate(scenes.frames, fit=fit) for fit in (True, False))
    assert error(fitted.joints, scenes.states) < 2.5 < error(rough.joints, scenes.states) < 7  # straight fingers: 35
    assert (fitted.is_left == is_left(scenes.states)).all() and fitted[0].origin.sensor == "markers"


def test_it_has_a_verdict_and_gestures_of_its_own(sensor):
    scenes, labels = simulator_of(sensor).gesture_scenes(9)
    assert (rbfhand.estimate(scenes.frames[:300]).gesture == np.array(GESTURES)[labels[:300]]).mean() > 0.9
    assert rbfhand.estimate(simulator_of(sensor).verdict_scenes(9, False).frames[:300]).found.mean() < 0.02


def test_the_search_lists_two_hands_and_drops_a_duplicate(sensor, scenes):
    search, (first, second) = Search(sensor, open_networks(sensor)), scenes.frames[:2, 0]

    def found(*rows, most_hands=2):
        hands = search.detect(sensor.frame(np.array(rows), scenes.camera), Wanted(most_hands=most_hands))
        return sorted((joints_of(hand.state) for hand in hands), key=lambda joints: joints[0, 0])

    aside = np.tile([300, 0, 0], 21)
    left, right = found(first, second + aside)
    assert error(np.array([left, right - aside[:3]]), scenes.states[:2]) < 3
    assert len(found(first, first + 5)) == len(found(first, second + aside, most_hands=1)) == 1


def test_it_is_tracked(scenes):
    moving = scenes.frames[0] + np.arange(40)[:, None, None] * np.tile([5, 0, 0], 21)
    results = rbfhand.estimate(moving, track=True, fps=20)
    np.testing.assert_allclose(results.fingertip_velocity[-1], (100, 0, 0), atol=5)


def test_the_commands_take_it(scenes, tmp_path):
    def run(*arguments):
        script = f"import sys; sys.path.append({str(HERE)!r}); import markers, rbfhand.cli.main as cli; cli.main()"
        return subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=tmp_path)

    np.savez(tmp_path / "set.npz", markers=scenes.frames, joints=joints_of(scenes.states))
    run("synth", "--sensor", "markers", "--output", "bank")
    assert json.loads(run("evaluate", "set.npz", "--bank", "bank", "--jobs", "2"))["mpjpe"] < 2.5
    run("demo", "--sensor", "markers")
    assert (tmp_path / "demo.png").exists()


def test_its_weights_are_stale_once_a_setting_changes(sensor, monkeypatch):
    assert not is_stale(sensor)
    monkeypatch.setattr(sensor, "settings", replace(sensor.settings, places=sensor.settings.places._replace(most=3)))
    assert is_stale(sensor)
