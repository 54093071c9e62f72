from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Error, expect
from skimage import data

from benchmarks.app.browser import Tab, chromium, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser(unavailable):
    with ExitStack() as stack:
        try:
            launched = stack.enter_context(chromium())
        except Error:
            unavailable("Chromium is not installed")
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    with serving() as running:
        yield running


@pytest.fixture
def open_tab(browser, server):
    """Opens a link as a new visitor. Every test also holds that nothing crashed and no request left the host."""
    tabs = []

    def opened(link="", **context):
        tabs.append(tab := Tab(browser, link if link.startswith("http") else f"{server.url}/{link}", **context))
        tab.page.locator("[data-testid=stMain] h3, [data-testid=stAlert]").first.wait_for()
        tab.settle()
        return tab

    yield opened
    for tab in tabs:
        crashes = tab.page.get_by_test_id("stException").count()
        tab.page.context.close()
        assert crashes == 0
        assert {urlsplit(url).hostname for url in tab.requests if url.startswith(("http", "ws"))} == {"127.0.0.1"}


@pytest.fixture
def saved(tmp_path):
    def save(name, pixels):
        Image.fromarray(np.asarray(pixels)).save(tmp_path / name, "PNG")
        return tmp_path / name

    return save


@pytest.fixture
def photo():
    """120 wide and 80 high."""
    return data.astronaut()[60:220:2, 120:360:2]
