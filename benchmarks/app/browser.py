"""The real app in a real browser, for the benchmarks and for the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import Browser, Locator, Page, WebSocket, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).parents[2]
APP = (sys.executable, "-m", "streamlit", "run", str(ROOT / "dashboard.py"))
POLL_MILLISECONDS = 25
THREE_FRAMES = "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    port: int


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(
    command: Sequence[str] = APP, folder: Path = ROOT, settings: Mapping[str, str] = {}, port: int = 0
) -> Iterator[Server]:
    """Run a Streamlit command on a free port until the block ends."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}/{settings.get('STREAMLIT_SERVER_BASE_URL_PATH', '')}".rstrip("/")
    flags = ["--server.port", str(port), "--server.headless", "true"]
    with subprocess.Popen(
        [*command, *flags], cwd=folder, env={**os.environ, **settings}, stdout=subprocess.DEVNULL
    ) as process:
        try:
            _wait_for(f"{url}/_stcore/health")
            yield Server(url, process.pid, port)
        finally:
            process.kill()


def _wait_for(url: str) -> None:
    for _ in range(600):
        with suppress(OSError), build_opener(ProxyHandler({})).open(url):
            return
        time.sleep(0.1)
    raise TimeoutError(f"{url} did not answer")


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on the PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


class Tab:
    """One visitor, with the moves that a user has."""

    def __init__(self, browser: Browser, url: str, **context: Any) -> None:
        """`context` goes to Playwright's `new_context`."""
        self.page: Page = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **context}).new_page()
        self.page.set_default_timeout(30_000)
        self.requests: list[str] = []
        self._running = True
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", self._follow)
        self.page.goto(url)
        self.main, self.sidebar = self.page.get_by_test_id("stMain"), self.page.get_by_test_id("stSidebar")
        self.headline = self.main.locator("h3").first

    def _follow(self, connection: WebSocket) -> None:
        """From the request for a run to its end, as the messages tell. The page itself shows a run only later."""

        def sent(frame: Any) -> None:
            self._running |= BackMsg.FromString(frame).HasField("rerun_script")

        def received(frame: Any) -> None:
            message = ForwardMsg.FromString(frame)
            if message.HasField("script_finished"):
                self._running = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN

        connection.on("framesent", sent)
        connection.on("framereceived", received)

    def settle(self) -> None:
        """Wait until the page's script has ended and nothing of the run before is left."""
        deadline = time.monotonic() + 60
        self.page.evaluate(THREE_FRAMES)
        while self._running:
            if time.monotonic() > deadline:
                raise TimeoutError("The page's script did not end")
            self.page.wait_for_timeout(POLL_MILLISECONDS)
        self.page.wait_for_selector("[data-test-script-state=notRunning]")
        self.page.wait_for_selector("[data-stale=true], [data-testid=stSkeleton]", state="detached")

    def back(self) -> None:
        self.page.go_back()
        self.settle()

    def forward(self) -> None:
        self.page.go_forward()
        self.settle()

    def reload(self) -> None:
        self._running = True
        self.page.reload()
        self.settle()

    def select(self, label: str, option: str) -> None:
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def type(self, label: str, value: object) -> None:
        self.page.get_by_role("spinbutton", name=label, exact=True).fill(str(value))
        self.page.keyboard.press("Enter")
        self.settle()

    def visit(self, name: str) -> None:
        self.page.get_by_test_id("stHeader").get_by_role("link", name=name).click()
        self.page.wait_for_function("name => document.title.startsWith(name)", arg=name)
        self.settle()

    def press(self, label: str) -> None:
        self.page.get_by_role("button", name=label, exact=True).click()
        self.settle()

    def choose(self, label: str) -> None:
        self.sidebar.get_by_text(label, exact=True).click()
        self.settle()

    def upload(self, *paths: Path, picker: int = 0) -> None:
        self.sidebar.locator("input[type=file]").nth(picker).set_input_files(paths)
        self.sidebar.get_by_test_id("stText").filter(has_text=paths[0].name).wait_for()
        self.settle()

    def picture(self, key: str) -> Locator:
        """A clickable picture, by the start of its key."""
        return self.main.locator(f"[class*=st-key-{key}]:not([data-stale=true])").locator("img[src], canvas")

    def click_pixel(self, x: float, y: float, shape: Sequence[int], key: str = "whole") -> None:
        """On a viewer that shows the whole of an image of this shape."""
        box = self.picture(key).bounding_box()
        assert box is not None
        zoom = min(box["width"] / shape[1], box["height"] / shape[0])
        self.click(self.picture(key), (x + 0.5) * zoom / box["width"], (y + 0.5) * zoom / box["height"])

    def click(self, target: Locator, across: float, down: float) -> None:
        """At shares of its width and height."""
        self.page.mouse.click(*self.spot(target, across, down))

    def drag(self, target: Locator, start: tuple[float, float], end: tuple[float, float]) -> None:
        self.page.mouse.move(*self.spot(target, *start))
        self.page.mouse.down()
        self.page.mouse.move(*self.spot(target, *end), steps=4)
        self.page.mouse.up()

    def spot(self, target: Locator, across: float, down: float) -> tuple[float, float]:
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        assert box is not None
        return box["x"] + across * box["width"], box["y"] + down * box["height"]
