"""From a click to the repainted page, in Chromium, beside an empty Streamlit page."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser

from benchmarks.app.browser import APP, Tab, chromium, serving
from benchmarks.harness import print_table
from benchmarks.inputs.photos import save_photo

REPEATS = 11

# The clock starts at the click, and is read on the first frame drawn with the condition true.
TIMING_SCRIPT = """
addEventListener('click', () => { window.clickedAt = Date.now() }, true);
window.fresh = query => [...document.querySelectorAll(query)].find(found => !found.closest('[data-stale=true]'));
window.headline = () => fresh('[data-testid=stMain] h3')?.textContent ?? '';
window.loaded = image => image?.complete && image.naturalWidth ? image.src : '';
window.picture = key => loaded(fresh(`[class*=st-key-${key}] img`));
window.state = () => [headline(), picture('closeup'), loaded(fresh('img[alt^="The seed and"]'))];
"""
SHOWN = {
    "Neighbors": "/neighbours/.test(headline()) && picture('mosaic')",
    "PCA": "/variance/.test(headline()) && /dimension/.test(fresh('svg.marks')?.textContent)",
    "Mixture": "/split/.test(headline()) && loaded(fresh('img[alt^=Centres]'))",
    "Normality": "/Gaussian/.test(headline()) && fresh('.st-key-panels svg.marks .mark-rect')",
}


def opened(browser: Browser, url: str) -> Tab:
    tab = Tab(browser, url)
    tab.page.add_init_script(TIMING_SCRIPT)
    tab.page.reload()
    tab.headline.wait_for()
    tab.settle()
    return tab


def since_click(tab: Tab, condition: str) -> float:
    return tab.page.wait_for_function(f"({condition}) && Date.now() - clickedAt").json_value()


def repaint(tab: Tab, click: Callable[[], None]) -> float:
    """Milliseconds until the headline and both small pictures of Select are new."""
    tab.page.evaluate("window.before = state()")
    click()
    elapsed = since_click(tab, "state().every((now, index) => !before[index] || (now && now != before[index]))")
    tab.settle()
    return elapsed


def click_somewhere(tab: Tab, rng: np.random.Generator) -> float:
    return repaint(tab, lambda: tab.click(tab.picture("whole"), *rng.uniform(0.3, 0.7, 2)))


def clicks(tab: Tab) -> float:
    rng = np.random.default_rng(len(tab.requests))
    return median(click_somewhere(tab, rng) for _ in range(REPEATS))


def visits(tab: Tab) -> dict[str, float]:
    """Each for a point that the page has not seen. The first round, which loads the charts' code, is not counted."""
    times: dict[str, list[float]] = {}
    rng = np.random.default_rng(1)
    for _ in range(1 + REPEATS // 2):
        for name, shown in SHOWN.items():
            click_somewhere(tab, rng)
            tab.page.get_by_test_id("stHeader").get_by_role("link", name=name).click()
            times.setdefault(f"Open {name}", []).append(since_click(tab, shown))
            if name == "Normality":
                times.setdefault("…and its simulated verdict", []).append(
                    since_click(tab, "/departs/.test(headline())")
                )
            tab.settle()
            tab.visit("Select")
    return {name: median(values[1:]) for name, values in times.items()}


def measured(browser: Browser, url: str, folder: Path) -> Iterator[tuple[str, float]]:
    tab = opened(browser, url)
    for megapixels in (12, 0.3):
        tab.upload(save_photo(folder / f"{megapixels}.jpg", megapixels))
        yield f"Click on Select, {megapixels} MP", clicks(tab)
    yield from visits(tab).items()

    other = Tab(browser, f"{url}/Denoise?methods=BPFA&effort=Best")
    other.upload(folder / "12.jpg")
    other.choose("Whole")
    other.press("Denoise")
    cancel = other.page.get_by_role("button", name="Cancel")
    other.page.wait_for_timeout(3000)
    # Its browser would be on another machine. Here it shares the two cores, so it leaves the page that polls.
    other.visit("Inpaint")
    yield "Click on Select, 0.3 MP, during another visitor's job", clicks(tab)
    other.visit("Denoise")
    cancel.click()  # which also shows that the job ran throughout


def main() -> None:
    empty_page = (*APP[:-1], str(Path(__file__).with_name("empty_page.py")))
    with chromium() as browser, serving(empty_page) as empty, serving() as app, TemporaryDirectory() as folder:
        tab = opened(browser, empty.url)
        unit = median(repaint(tab, tab.page.get_by_role("button", name="Click").click) for _ in range(2 * REPEATS))
        rows = [("Empty Streamlit page", unit), *measured(browser, app.url, Path(folder))]
    print_table(
        "From the click to the repainted page",
        ["Action", "Median (ms)", "× the empty page"],
        ([name, f"{time:.0f}", f"{time / unit:.1f}"] for name, time in rows),
    )
