import numpy as np
import pytest

from rbfhand.depth.sensor import DEPTH
from rbfhand.gestures import GESTURES, classifier
from rbfhand.gestures.events import Debouncer
from rbfhand.gestures.taught import GestureRecogniser
from rbfhand.hand.kinematics import joints_of
from rbfhand.hand.pose import states_of
from rbfhand.kernels import perceptron
from rbfhand.refit.perceptron import fitted_layers
from rbfhand.synth.thermal.scenes import gesturing

UP, FOLDED, CURVED = [0, 0, 3, 3], [0, 80, 95, 60], [0, 45, 55, 30]
THUMB_OUT, THUMB_IN, THUMB_TO_INDEX = [-30, -20, 0, -10], [5, 20, 45, 40], [5, 0, 30, 25]
FINGERS_UP, THUMB_UP, THUMB_DOWN = [1, 0, 0, 0], [0, 0, -1, 1], [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "rotation", "digits"),
    [
        ("raised_hand", FINGERS_UP, [THUMB_OUT, UP, UP, UP, UP]),
        ("fist", FINGERS_UP, [THUMB_IN, FOLDED, FOLDED, FOLDED, FOLDED]),
        ("thumbs_up", THUMB_UP, [THUMB_OUT, FOLDED, FOLDED, FOLDED, FOLDED]),
        ("thumbs_down", THUMB_DOWN, [THUMB_OUT, FOLDED, FOLDED, FOLDED, FOLDED]),
        ("pointing", FINGERS_UP, [THUMB_IN, UP, FOLDED, FOLDED, FOLDED]),
        ("victory", FINGERS_UP, [THUMB_IN, [12, 0, 3, 3], [-8, 0, 3, 3], FOLDED, FOLDED]),
        ("crossed_fingers", FINGERS_UP, [THUMB_IN, [-12, 20, 3, 3], [11, -5, 15, 5], FOLDED, FOLDED]),
        ("ok", FINGERS_UP, [THUMB_TO_INDEX, CURVED, UP, UP, UP]),
        ("pinch", FINGERS_UP, [THUMB_TO_INDEX, CURVED, FOLDED, FOLDED, FOLDED]),
        ("none", FINGERS_UP, [THUMB_OUT, *[[0, 25, 35, 20]] * 4]),
    ],
)
def test_signs_are_named_at_any_size(name, rotation, digits):
    pose = np.r_[0, 0, 400, rotation, np.radians(digits).ravel()]
    for size in (140, 215):
        hand = states_of(pose, False, np.array([size, 1, 1, 1]))
        assert GestureRecogniser([])(hand, joints_of(hand), DEPTH) == name


def test_the_layers_that_are_run_are_the_ones_that_scikit_learn_fitted():
    (_, hands, _), labels = gesturing(3000, 9)
    features = classifier.features_of(hands, joints_of(hands))
    layers = fitted_layers(features[500:], labels[500:], (32, 16), 2, max_iter=40, learning_rate_init=3e-3)
    assert np.mean([perceptron.outputs(layers, row).argmax() for row in features[:500]] == labels[:500]) > 0.9


@pytest.mark.usefixtures("bank", "thermal_bank")
def test_gestures_are_named_from_frames_of_hands_that_were_not_trained_on(run):
    lines = run("--frames", 200, module="rbfhand.bench.gestures").stdout.splitlines()
    depth, thermal = (float(line.split(" | ")[1]) for line in lines[2:4])
    assert depth > 0.85 and thermal > 0.65 and len(lines) == 6 + 4 * (len(GESTURES) + 3)  # these banks are small


def test_a_flicker_is_no_event_and_a_held_gesture_is_one():
    debounce, seen = Debouncer(), ["fist", "ok"] * 10 + ["ok"] * 10 + ["none"] + ["ok"] * 9 + ["none"] * 9
    events = [(i, event) for i, name in enumerate(seen) if (event := debounce(name, i / 30))]
    assert events == [(24, "ok"), (45, "none")]
