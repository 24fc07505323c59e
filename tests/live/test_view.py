import io
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from rbfhand.evaluation.plots import COLOURS

FLAGS = (
    "--headless --enable-unsafe-swiftshader --use-angle=swiftshader --window-size=1100,700 --disable-quic"
    " --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)


@pytest.fixture
def url(board, open_hand):
    command = ["live", board(open_hand()[0], 8)[1], "--method", "nano", "--view", "--view-port", "0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "rbfhand", *command], **pipes) as process:
        yield process.stderr.readline().split()[-1]
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=30)[1]


def test_the_page_shows_the_frame_the_hand_and_the_figures(url, needs, tmp_path):
    options, (browser_path, driver) = webdriver.ChromeOptions(), needs("chromium", "chromedriver")
    options.binary_location = browser_path
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)

    def shown(browser):
        values = browser.execute_script("return [...document.querySelectorAll('input')].map(input => input.value)")
        return "right" in values and any(value.endswith("frames a second") for value in values)

    def drawn(browser):
        """Each digit has its colour in the scene, on the left, and in the picture, on the right."""
        (tmp_path / "page.png").write_bytes(png := browser.get_screenshot_as_png())
        halves = np.array_split(np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int), [620], axis=1)
        near = [(np.abs(half - ImageColor.getrgb(colour)).max(-1) < 50).sum() for half in halves for colour in COLOURS]
        return min(near) > 20

    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.get(url)
        assert WebDriverWait(browser, 45).until(shown) and WebDriverWait(browser, 45).until(drawn)
        fetched = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert not [name for name in fetched if name.startswith("http") and not name.startswith(url)]


def test_only_this_computers_pages_can_connect(url):
    assert url.startswith("http://127.0.0.1:")
    connect(url.replace("http", "ws"), origin=url, proxy=None).close()
    with pytest.raises(InvalidStatus, match="403"):
        connect(url.replace("http", "ws"), origin="https://example.org", proxy=None)
