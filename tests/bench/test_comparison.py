import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from rbfhand.bench.baselines.forest import Forest
from rbfhand.bench.comparison import measure, sets
from rbfhand.hand.kinematics import joints_of
from rbfhand.io.clips import Given


@pytest.fixture
def earlier_run(bank, thermal_bank, private_home):
    """The tests' banks, as if an earlier comparison had built them."""
    for path in (Path(bank), Path(thermal_bank)):
        kept = shutil.copytree(path, private_home / "bench" / path.name.rpartition("-")[0])
        kept.with_suffix(".json").write_text('[20, {"initialiser": 5}]')


@pytest.mark.usefixtures("earlier_run")
def test_a_quick_run_compares_every_method_and_its_page_stands_alone(run, thermal_film, film, tmp_path):
    warm, deep = tmp_path / "<b>&.npz", tmp_path / "depth.npz"
    np.savez(warm, thermal=thermal_film.frames, joints=joints_of(thermal_film.states))
    np.savez(deep, depth=film.frames, joints=joints_of(film.states), intrinsics=film.camera.intrinsics)
    run("bench", warm, deep, "--quick", "--frames", 20, "-o", tmp_path)
    report, page = json.loads((tmp_path / "report.json").read_text()), (tmp_path / "report.html").read_text()
    thermal, depth = ({row["method"]: row for row in about["methods"]} for about in report["sets"])
    assert (len(thermal), len(depth)) == (7, 6) and "Do not cite" in page and "5.3 M" in page
    for row in (*thermal.values(), *depth.values()):
        mean, low, high = row["mpjpe"]
        assert 0 < low <= mean <= high < 100 and min(row["size_mb"], row["training_seconds"], row["median_ms"]) > 0
    assert depth["rbfhand"]["mpjpe"][0] < depth["DeepPrior++-style CNN"]["mpjpe"][0] < 40
    assert any(loss.startswith("size: to") and "NanoTapor int8" in loss for loss in report["sets"][0]["losses"])
    assert "&lt;b&gt;&amp;.npz" in page and "<b>" not in page
    assert {source[:10] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image"}


def test_a_long_set_is_thinned_evenly(thermal_film, tmp_path):
    truth = joints_of(thermal_film.states)
    np.savez(tmp_path / "set.npz", thermal=thermal_film.frames, joints=truth)
    np.testing.assert_array_equal(sets.read(tmp_path / "set.npz", Given(), 50).truth, truth[::4])


def test_the_interval_is_that_of_a_mean():
    mean, low, high = measure.interval(values := np.random.default_rng(0).normal(30, 10, 400))
    assert mean == values.mean() and high - low == pytest.approx(2 * 1.96 * 10 / 20, rel=0.15)


def test_the_forest_answers_as_scikit_learns_does():
    rng = np.random.default_rng(0)
    x = rng.integers(-100, 100, (400, 12)).astype(np.int8)
    y = x[:, :3] * (1, 0.01, 5) + rng.normal(size=(400, 3))
    forest, asked = Forest(x[:300], y[:300]), x[300:].astype(np.float32)
    np.testing.assert_allclose(
        (forest.predict(asked) - y[:300].mean(0)) / y[:300].std(0), forest.model.predict(asked), atol=0.02
    )
