import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rbfhand

# The kernel is in one file, and the helper that it calls in another.
SCRIPT = """
import numpy, rbfhand.thermal.queries as queries
query = queries.queries_at(numpy.array([[0, 0, 300]]), numpy.array([[0, 1]]))[0]
print(query[2] < 300, sum(queries._place.stats.cache_hits.values()))
"""


@pytest.fixture
def start(tmp_path):
    """Call a kernel in a new process, from a copy of the library. Returns its answer, and whether it was loaded."""
    shutil.copytree(
        Path(rbfhand.__file__).parent, tmp_path / "rbfhand", ignore=shutil.ignore_patterns("*.npz", "*.pyc")
    )

    def start(**variables):
        variables = os.environ | {"NUMBA_CACHE_DIR": "", "RBFHAND_HOME": str(tmp_path / "home")} | variables
        said = subprocess.check_output([sys.executable, "-B", "-c", SCRIPT], env=variables, cwd=tmp_path, text=True)
        return said.split()[0] == "True", said.split()[1] == "1"

    return start


def test_kernels_are_kept_in_the_users_cache_for_these_sources_and_this_processor(start, tmp_path):
    before = set((tmp_path / "rbfhand").rglob("*"))
    assert [start(), start(), start(NUMBA_CPU_NAME="generic")] == [(True, False), (True, True), (True, False)]
    assert set((tmp_path / "rbfhand").rglob("*")) == before and len(os.listdir(tmp_path / "home" / "kernels")) == 2
    with open(tmp_path / "rbfhand" / "hand" / "state.py", "a") as source:
        source.write("\n@helper\ndef turn_to_camera(state, x, y, z): return x, y, -z\n")
    assert start() == (False, False)


def test_a_damaged_or_unwritable_cache_only_costs_time(start, tmp_path):
    start()
    for file in (tmp_path / "home").glob("kernels/*/*"):
        file.write_bytes(file.read_bytes()[:-99] + bytes(99))
    assert [start(), start()] == [(True, False), (True, True)]
    assert start(RBFHAND_HOME=str(tmp_path / "rbfhand" / "api.py")) == (True, False)
