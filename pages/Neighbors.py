"""Is the group coherent? Its patches, and where their own neighbours lie."""

from functools import partial

import numpy as np
import streamlit as st

from patchscope.figures import group
from patchscope.figures.raster import mosaic_index
from patchscope.ui import link, state
from patchscope.ui.components import display, picker
from patchscope.ui.explore import explorer, pins, selection
from patchscope.ui.sidebar import options

with st.sidebar:
    options.controls()

view, e = explorer.analysis()
view.heading(e, e.verdict.coherence, group.figures)
count = len(e.group)


def pick(across: float, down: float) -> None:
    state.memory().picked = view.key, mosaic_index(across, down, count, group.columns_for(count))


picked_in, picked = state.memory().picked or (None, None)
if picked_in != view.key:
    state.memory().picked = picked = None

patches, beside = st.columns([3, 2], gap="medium")
with patches:
    mosaic = group.all_patches(e.group, picked)
    display.title(mosaic.title)
    picker.clickable(mosaic.pixels, "mosaic", pick, lossless=True)
    st.caption(f"{mosaic.caption} Click one to find it, or to make it the seed.")
display.let_paint()
with beside:
    if picked is not None:
        selection.panel(e, np.array([picked]))
    if e.verdict.overlap is not None:
        display.show(group.overlap(e.verdict.overlap, count - 1))
        suggested = e.verdict.overlap.suggested
        help = "The size at which the overlap is furthest above chance."
        use = partial(link.update, neighbors=suggested)
        st.button(f"Use {suggested} neighbours", disabled=suggested == count - 1, help=help, on_click=use)
    display.show(group.distances(e.group))

if not e.group.candidates.given:
    display.headline("Closest to closest: in a coherent group, the last patches have the same neighbours as the first.")
    display.row(group.center_maps(e.coherence), 4)
    display.row(group.histograms(e.coherence))

pins.side_by_side()
