"""Ten visitors on one server for five minutes: errors, mixed-up data, and memory."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs, urlsplit

import numpy as np
import psutil
from playwright.sync_api import Browser, expect

import patchcore
from benchmarks.app.browser import Tab, chromium, serving
from benchmarks.harness import print_table
from benchmarks.inputs.photos import save_photo
from patchcore.box import Box
from patchscope import read_image

MEGAPIXELS = np.geomspace(0.3, 12, 10)
SECONDS = 120
# How long the server keeps a closed session, shortened so that the release shows in this run.
GRACE = 20
PATIENCE = 120_000


@dataclass(frozen=True)
class Guest:
    tab: Tab
    specimen: patchcore.Specimen

    @classmethod
    def arrive(cls, browser: Browser, url: str, path: Path) -> "Guest":
        tab = Tab(browser, f"{url}/?image=My+upload&centers=All&noise_is=Experiment&format=png")
        tab.page.set_default_timeout(PATIENCE)
        tab.upload(path)
        return cls(tab, patchcore.Specimen.of(read_image(path).pixels))

    def check_group(self) -> None:
        """The page must show what this visitor's own image gives at this visitor's own point."""
        self.tab.settle()
        at = [int(self.tab.sidebar.get_by_label(axis, exact=True).input_value()) for axis in "xy"]
        own = patchcore.explore(self.specimen, at, centers="all").headline
        expect(self.tab.headline).to_have_text(own, timeout=PATIENCE)

    def start_job(self, noise: int) -> None:
        self.tab.visit("Denoise")
        self.tab.sidebar.get_by_role("radio", name="256").click()
        self.tab.sidebar.get_by_role("slider", name="Noise").press("ArrowRight")
        expect(self.tab.headline).to_contain_text(f"σ = {noise} ", timeout=PATIENCE)
        self.tab.page.get_by_role("button", name="Denoise", exact=True).click()

    def check_job(self, noise: int, recompute: bool) -> None:
        expected, image = "dB", self.specimen.pixels
        if recompute:
            middle = f"{image.shape[1] // 2}-{image.shape[0] // 2}"  # where a large upload's crop starts
            x, y = map(int, parse_qs(urlsplit(self.tab.page.url).query).get("crop_at", [middle])[0].split("-"))
            crop = image[Box.fitted((x, y), 256, image.shape).slices]
            restored = patchcore.denoise(patchcore.add_noise(crop, noise)).image.clip(0, 255).round()
            expected = f"{patchcore.psnr(crop, restored, 255):.2f} dB"
        expect(self.tab.headline).to_contain_text(expected, timeout=PATIENCE)
        expect(self.tab.page.get_by_test_id("stException")).to_have_count(0)
        self.tab.visit("Select")


class Gauge:
    """The most memory that a server and its workers have held since it was last read."""

    def __init__(self, pid: int) -> None:
        self.server, self.peak = psutil.Process(pid), 0
        threading.Thread(target=self._watch, daemon=True).start()

    def read(self) -> list[str]:
        peak, self.peak = self.peak, 0
        return [f"{self.server.memory_info().rss / 2**20:.0f}", f"{peak / 2**20:.0f}"]

    def _watch(self) -> None:
        while self.server.is_running():
            with suppress(psutil.Error):
                self.peak = max(self.peak, sum(one.memory_info().rss for one in [self.server, *self.server.children()]))
            time.sleep(0.2)


def rounds(guests: list[Guest], gauge: Gauge) -> Iterator[list[object]]:
    """All click at once, three times; then all start a job. Any error or foreign result ends the run."""
    start, rng = time.monotonic(), np.random.default_rng(0)
    for done in count(1):
        for _ in range(3):
            for guest in guests:
                guest.tab.click(guest.tab.picture("whole"), *rng.uniform(0.1, 0.9, 2))
            for guest in guests:
                guest.check_group()
        for guest in guests:
            guest.start_job(25 + done)
        for guest in guests:
            guest.check_job(25 + done, recompute=done == 1)
        elapsed = time.monotonic() - start
        yield [f"{elapsed:.0f} s", 3 * done * len(guests), done * len(guests), *gauge.read()]
        if elapsed > SECONDS:
            break
    for guest in guests:
        guest.tab.page.context.close()
    time.sleep(GRACE + 10)
    yield ["All have left", "", "", gauge.read()[0], ""]


def main() -> None:
    settings = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(GRACE)}
    with chromium() as browser, serving(settings=settings) as server, TemporaryDirectory() as folder:
        gauge = Gauge(server.pid)
        paths = [save_photo(Path(folder, f"{index}.jpg"), size, index) for index, size in enumerate(MEGAPIXELS)]
        guests = [Guest.arrive(browser, server.url, path) for path in paths]
        header = ["After", "Clicks checked", "Jobs finished", "Server (MB)", "Peak, with workers (MB)"]
        print_table("Ten visitors, each with an upload of 0.3 to 12 MP", header, rounds(guests, gauge))
