"""Is the group coherent? Its patches, and where their own neighbours lie."""

import numpy as np
import streamlit as st

from patchscope.figures import group
from patchscope.figures.raster import mosaic_index
from patchscope.ui import explorer, pins, selection, widgets

microscope, e = explorer.analysis()
microscope.heading(e, e.verdict.coherence, group.figures)
count = len(e.group)


def pick(across: float, down: float) -> None:
    st.session_state.picked = microscope.key, mosaic_index(across, down, count, group.columns_for(count))


picked_in, picked = st.session_state.get("picked", (None, None))
if picked_in != microscope.key:
    st.session_state.picked = None, (picked := None)

patches, beside = st.columns([3, 2], gap="medium")
with patches:
    mosaic = group.all_patches(e.group, picked)
    widgets.title(mosaic.title)
    widgets.clickable(mosaic.pixels, "mosaic", pick, lossless=True)
    st.caption(f"{mosaic.caption} Click one to find it, or to make it the seed.")
widgets.let_paint()
with beside:
    if picked is not None:
        selection.panel(e, np.array([picked]))
    if e.verdict.overlap is not None:
        widgets.show(group.overlap(e.verdict.overlap, count - 1))
        suggested = e.verdict.overlap.suggested
        st.button(
            f"Use {suggested} neighbours",
            disabled=suggested == count - 1,
            help="The size at which the overlap is furthest above chance.",
            on_click=st.session_state.update,
            kwargs={"neighbors": suggested},
        )
    widgets.show(group.distances(e.group))

widgets.headline("Closest to closest: in a coherent group, the last patches have the same neighbours as the first.")
widgets.row(group.center_maps(e), 4)
widgets.row(group.histograms(e))

pins.side_by_side()
