import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
CHECKED = {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"}


def side_by_side(*runs):
    """Python with each run's arguments and variables."""
    started = [subprocess.Popen([sys.executable, *arguments], env=os.environ | more) for arguments, more in runs]
    assert [process.wait() for process in started] == [0] * len(runs)


@pytest.mark.usefixtures("bank", "thermal_bank")
def test_a_generic_processor_with_bounds_checked_gives_the_same_poses(tmp_path):
    for name, variables in (("checked", CHECKED), ("native", {})):
        side_by_side(*(([HERE / "workload.py", s, tmp_path / f"{s}-{name}"], variables) for s in ("depth", "thermal")))
    for sensor in ("depth", "thermal"):
        checked, native = (np.load(tmp_path / f"{sensor}-{name}.npy") for name in ("checked", "native"))
        apart = np.linalg.norm(checked - native, axis=-1).mean(-1)
        assert np.isfinite(apart).mean() > 0.85 and np.nanmedian(apart, axis=1).max() < 4  # both are 7 to 20 mm off


def test_the_laws_of_lanes_and_networks_hold_there_too():
    files = HERE / "test_simd.py", HERE.parent / "rbf" / "test_networks.py"
    side_by_side(*((["-m", "pytest", "-q", "-n0", "-p", "no:cacheprovider", file], CHECKED) for file in files))


@pytest.mark.usefixtures("bank")
def test_the_run_that_compiles_gives_the_same_bits_as_later_ones(tmp_path):
    script = (
        "import rbfhand, zlib; from rbfhand.synth.depth import scenes; s = scenes.stills(6);"
        "print(zlib.crc32(s.frames), zlib.crc32(rbfhand.estimate(s.frames, s.camera).joints))"
    )
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", script], env=fresh) for _ in range(2))
    assert first == second
