import pytest

pytestmark = pytest.mark.usefixtures("bank", "thermal_bank")


def test_each_stage_helps_and_the_networks_beat_nearest_neighbour(run):
    head, _, row = run("--frames", 80, module="rbfhand.bench.accuracy").stdout.splitlines()
    error = dict(zip(head.strip("| ").split(" | ")[1:], map(float, row.strip("| ").split(" | ")[1:]), strict=True))
    assert error["initialiser"] > error["loop"] > error["final"]
    assert error["--no-fit"] < error["nearest neighbour"]


def test_the_speed_benchmark_reports_every_row(run):
    assert run("--frames", 3, module="rbfhand.bench.speed").stdout.count(" |\n") == 14


def test_every_kernel_is_set_beside_a_limit(run):
    assert run(module="rbfhand.bench.limits").stdout.count("% |") == 5


def test_the_thermal_benchmark_reports_every_row(run):
    rows = [row.split(" | ") for row in run("--frames", 48, module="rbfhand.bench.thermal").stdout.splitlines()[2:]]
    assert len(rows) == 18 and all(15 < float(row[3]) < 100 for row in rows[:-2])
