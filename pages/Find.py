"""The whole image: the places like one, its regions, and its defects."""

from functools import partial

import streamlit as st

from patchcore import InputError, Matches
from patchscope.exports import python
from patchscope.finding.answers import answer
from patchscope.finding.figures import Figures
from patchscope.samples import LATTICE, LATTICE_TOUR, SAMPLES
from patchscope.source import channels_note
from patchscope.ui.components import display, inputs
from patchscope.ui.components.sheet import Sheet
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.find import results, searches
from patchscope.ui.sidebar import images

HINTS = {
    "matches": "Click a thing to find all like it.",
    "regions": "Textures, grains or phases.",
    "defects": "Places that the rest does not explain.",
}


def open_example() -> None:
    settings = ["match_size", "turned", "mirrored", "threshold", "regions", "find_scale", "false_alarms", "at"]
    images.switch_to(LATTICE, **dict.fromkeys(settings))


explorer, mode = Explorer.from_sidebar(), searches.mode()
source, search, figures = explorer.source, searches.current(mode), None
sheet = Sheet(source, mode, source.plane_name)
with st.sidebar:
    searches.controls()

with st.container(horizontal=True, wrap=False):
    top, tools = st.container(), st.container(horizontal=True, width="content", key="tools")
with st.container(horizontal=True, vertical_alignment="center"):
    inputs.choice("find", "Find", searches.MODES, "matches", None, label_visibility="collapsed", width="content")
    st.caption(f"{HINTS[mode]} {channels_note(explorer.specimen, explorer.bands)}", width="stretch")
    with st.container(width="content", key="examples"):
        st.button("Try a simulated lattice", on_click=open_example)

guided = source.sample == LATTICE and (mode != "matches" or explorer.at == SAMPLES[LATTICE].at)
with st.container():
    if guided:
        st.info(LATTICE_TOUR[mode])

with top:
    try:
        if (found := searches.result(search, explorer.specimen)) is not None:
            found = found.with_threshold(searches.threshold()) if isinstance(found, Matches) else found
            figures = Figures(found, explorer.specimen, explorer.layer.look)
            sheet.headline(answer(found))
    except InputError as error:
        st.warning(display.literal(str(error)))

whole, beside = st.columns([7, 5], gap="medium")
with whole:
    results.show_image(explorer, figures, 90 * guided)
if figures is None:
    st.stop()

with beside:
    if isinstance(figures.found, Matches):
        results.show_matches(figures.found, figures)
    else:
        display.row(figures.details(), 1)
    if mode == "regions":
        display.table(figures.table(source.picture.pixel_size).columns)

if mode != "regions" and (more := st.expander("Details", key="details", on_change="rerun")).open:
    with more:
        display.row(figures.more(), 2)
        display.show(figures.table(source.picture.pixel_size))

section = partial(figures.section, source.picture.pixel_size)
sheet.add(lambda: section().figures)
calls = search.calls(threshold=searches.threshold() if mode == "matches" else None)
sheet.export(tools, python.for_calls(source, calls), results.files(figures.found, mode, source.picture))
