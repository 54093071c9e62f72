"""The search that the link asks for, its controls, and its result."""

from collections.abc import Hashable
from typing import get_args

import streamlit as st

from patchcore import Matches, Specimen
from patchcore.find.defects import FALSE_ALARMS
from patchcore.find.matches import SIZES, size_of_motif
from patchcore.find.regions import MOST_REGIONS
from patchscope import budget
from patchscope.finding.answers import rate_text
from patchscope.finding.search import HELP, Found, Mode, Search
from patchscope.ui import link
from patchscope.ui.components import inputs
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.session import jobs, visitor
from patchscope.ui.sidebar import images

PAGE = "Find"
MODES: tuple[Mode, ...] = get_args(Mode)
SIZE = 15
# 0 leaves the choice to the search.
COUNTS, SCALES = range(MOST_REGIONS + 1), (0, 1, 2, 3, 4, 6, 8, 12, 16)
RATES = 0.001, FALSE_ALARMS, 0.1, 1.0
# Up to so many pixels a search takes a second or two, and the page waits for it. Above, it is a job.
MOST_AWAITED: dict[Mode, float] = {"matches": 4.2e6, "regions": 1.1e6, "defects": 0.3e6}


def mode() -> Mode:
    return link.choice("find", MODES, "matches")


def threshold() -> float | None:
    return link.optional_number("threshold", 0, 1)


def _sizes() -> tuple[int, int]:
    return SIZES[0], max(SIZES[0], min(SIZES[1], *images.current().box.shape))


def _usual_size() -> int:
    explorer = Explorer.from_sidebar()
    return visitor.current().remember(
        "motif", explorer.image_key, lambda: size_of_motif(explorer.specimen, explorer.source.home, SIZE) or SIZE
    )


def current(mode: Mode) -> Search:
    scale, bands = link.choice("find_scale", SCALES, 0) or None, images.bands()
    if mode == "regions":
        return Search.of(mode, bands, n_regions=link.choice("regions", COUNTS, 0) or None, scale=scale)
    if mode == "defects":
        return Search.of(mode, bands, false_alarms=link.choice("false_alarms", RATES, FALSE_ALARMS), scale=scale)
    poses = {"rotate": link.flag("turned", True), "mirror": link.flag("mirrored")}
    return Search.of(mode, bands, at=images.point(), size=link.number("match_size", *_sizes(), _usual_size()), **poses)


def resize(size: int) -> None:
    """A threshold belongs to the patch that it was set for."""
    link.update(match_size=None if size == _usual_size() else size, threshold=None)


def controls() -> None:
    def automatic(number: int) -> str:
        return str(number or "Automatic")

    with st.container(key="inline-find"):
        if mode() == "matches":
            inputs.slider("match_size", "Size", *_sizes(), _usual_size(), HELP["size"], on_change=resize)
        elif mode() == "regions":
            inputs.select("regions", "Regions", COUNTS, 0, HELP["n_regions"], format_func=automatic)
        if mode() != "matches":
            inputs.select("find_scale", "Scale", SCALES, 0, HELP["scale"], format_func=automatic)
    if mode() == "matches":
        inputs.checkbox("turned", "Turned copies", HELP["rotate"], True)
        inputs.checkbox("mirrored", "Mirror images", HELP["mirror"])
    elif mode() == "defects":
        label = {rate: inputs.capitalized(rate_text(rate).replace(" false alarm", "")) for rate in RATES}
        inputs.select("false_alarms", "False alarms", RATES, FALSE_ALARMS, HELP["false_alarms"], format_func=label.get)


def result(search: Search, specimen: Specimen) -> Found | None:
    """None while a job is at work on it, or if that failed or was cancelled. Then this draws the job's state."""
    key, (height, width, _) = _key(search), specimen.pixels.shape
    if jobs.result(key) is not None or height * width <= MOST_AWAITED[search.mode]:
        return _awaited(search, specimen)
    budget.require_job_fits(specimen.pixels.shape)
    # What was started once and is no longer running has failed or was cancelled, and only the button restarts it.
    started: list[bool] = visitor.current().remember("search", key, list)
    if not started:
        started.append(True)
        jobs.start(PAGE, {key: search.step(specimen)})
    job = jobs.running(PAGE)
    if (found := jobs.result(key)) is not None:
        return found
    jobs.watch(PAGE, job, [key], lambda report: None)
    if job is None:
        st.button("Search again", on_click=started.clear)
    return None


def matches(search: Search, specimen: Specimen, threshold: float | None) -> Matches:
    found = _awaited(search, specimen)
    assert isinstance(found, Matches)
    return found.with_threshold(threshold)


def _key(search: Search) -> Hashable:
    return PAGE, images.current().digest, search


def _awaited(search: Search, specimen: Specimen) -> Found:
    if (found := jobs.result(_key(search))) is None:
        budget.require_job_fits(specimen.pixels.shape)
        with st.spinner(f"Finding {search.mode}"):
            visitor.current().results.put(_key(search), found := search.step(specimen)())
    return found
