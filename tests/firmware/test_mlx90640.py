import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

CORE = Path(__file__).parents[2] / "firmware" / "core"
OK, BAD_EEPROM, BAD_SUBPAGE, NOT_CHESS = range(4)
CHESS_MODE = 0x1901


@pytest.fixture(scope="module")
def convert(tmp_path_factory, needs):
    """The status and the frame after each subpage, from the core built with sanitizers."""
    needs("cc")
    program = tmp_path_factory.mktemp("firmware") / "calibrate"
    flags = "-std=c99 -pedantic -O2 -Wall -Wextra -Wdouble-promotion -Werror -fsanitize=address,undefined"
    sources = CORE / "mlx90640.c", Path(__file__).with_name("calibrate.c")
    subprocess.run(
        ["cc", *flags.split(), "-fno-sanitize-recover", "-I", CORE, *sources, "-lm", "-o", program], check=True
    )

    def convert(eeprom, *subpages, emissivity=1.0):
        words = np.concatenate([eeprom, *subpages]).astype(np.int64).astype(np.uint16).tobytes()
        out = np.frombuffer(subprocess.check_output([program, str(emissivity)], input=words), np.float32).reshape(
            -1, 769
        )
        return out[:, 0].tolist(), out[:, 1:].reshape(-1, 24, 32)

    return convert


def plain_eeprom():
    """Every pixel has an offset of -60 and a sensitivity of 2^-23, and nothing drifts."""
    words = np.zeros(832, int)
    words[[0x11, 0x20, 0x21, 0x30, 0x31, 0x32, 0x33]] = -60, 0x6000, 8192, 6000, 12288, 336, 0x9D68
    words[0x38], words[0x3F], words[0x40:] = 0x2000, 0x2880, 2
    return words


def plain_subpage(radiance, number, gain=6000):
    """That sensor at 25 °C and 3.3 V, before a scene of this radiance [K⁴]."""
    words = np.zeros(834, int)
    words[:768] = np.rint(((radiance - 298.15**4) / 2**23 - 60) * gain / 6000).ravel()
    words[[0x300, 0x30A, 0x320, 0x32A, 832, 833]] = 20000, gain, 1500, -13056, CHESS_MODE, number
    return words


def test_melexiss_worked_example(convert, shared):
    vector = json.loads(shared("mlx90640/vector.json").read_bytes())
    statuses, frames = convert(vector["eeprom"], vector["frame0"], vector["frame1"])
    assert statuses == [OK, OK]
    np.testing.assert_allclose(frames, [vector["to_after_frame0"], vector["to_after_frame1"]], atol=0.01)


@pytest.mark.parametrize(("emissivity", "gain"), [(1, 6000), (0.95, 7500)])
def test_a_scene_comes_back_one_subpage_at_a_time(convert, emissivity, gain):
    scene = np.random.default_rng(0).uniform(5, 250, (24, 32))
    radiance = emissivity * (scene + 273.15) ** 4 + (1 - emissivity) * 290.15**4
    subpages = (plain_subpage(radiance, number, gain) for number in (0, 1))
    statuses, (half, whole) = convert(plain_eeprom(), *subpages, emissivity=emissivity)
    assert statuses == [OK, OK]
    np.testing.assert_allclose(whole, scene, atol=0.06)  # half a count
    np.testing.assert_array_equal(half, whole * (np.indices((24, 32)).sum(0) % 2 == 0))


def test_pixels_that_the_factory_marked_are_nan(convert):
    eeprom = plain_eeprom()
    eeprom[0x40 + 4], eeprom[0x40 + 33] = 0, 3
    frame = convert(eeprom, plain_subpage(np.full(768, 300.0**4), 0))[1]
    assert np.flatnonzero(np.isnan(frame)).tolist() == [4, 33]


@pytest.mark.parametrize("word", [0, 0xFFFF])
def test_a_dead_bus_is_an_error_and_writes_nothing(convert, word):
    good = plain_subpage(np.full(768, 300.0**4), 0)
    assert convert(np.full(832, word), good)[0] == [BAD_EEPROM]
    statuses, frames = convert(plain_eeprom(), np.r_[np.full(832, word), CHESS_MODE, 0], np.r_[good[:832], 0x0901, 0])
    assert statuses == [BAD_SUBPAGE, NOT_CHESS] and not frames.any()


def test_any_words_are_safe(convert):
    rng = np.random.default_rng(0)
    for _ in range(30):
        eeprom = np.where(rng.random(832) < 0.02, rng.integers(2**16, size=832), plain_eeprom())
        subpages = np.where(
            rng.random((8, 834)) < 0.2, rng.integers(2**16, size=(8, 834)), plain_subpage(np.zeros(768), 1)
        )
        assert set(convert(eeprom, *subpages)[0]) <= {OK, BAD_EEPROM, BAD_SUBPAGE, NOT_CHESS}
