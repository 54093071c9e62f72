"""One Gaussian or several? The mixture, beside the single Gaussian."""

import streamlit as st

from patchscope.figures import group, mixture, pca
from patchscope.ui import link
from patchscope.ui.components import display
from patchscope.ui.explore import explorer, pins
from patchscope.ui.sidebar import options

with st.sidebar:
    options.controls(["n_components", "neighbors", "patch_size", "centers"])

view, e = explorer.analysis()
view.heading(e, e.verdict.modality, mixture.figures)
gaussians, asked = mixture.gaussians(e), e.options.n_components

centers, beside = st.columns(2, gap="medium")
with centers:
    display.show(mixture.centers(e))
with beside:
    if e.verdict.selection is not None:
        display.show(mixture.selection(e.verdict.selection))
        if (best := e.verdict.selection.best + 1) not in (1, asked):
            st.button(f"Show {best} Gaussians", on_click=link.update, kwargs={"n_components": best})
        display.show(mixture.spectra(gaussians))
    if len(gaussians) - 1 < asked:
        st.caption(f"Of the {asked} Gaussians asked for, {len(gaussians) - 1} kept patches of their own.")

display.let_paint()
display.show(group.strip("The seed and its ten closest", e.group, e.group.patches[:11], 11, 1100))
for start in range(0, len(gaussians), 3):
    for column, gaussian in zip(st.columns(3), gaussians[start:], strict=False):
        with column.container(border=True, height="stretch"):
            st.html(f'<b><span style="color: {gaussian.colour}">●</span> {gaussian.name}</b><br>{gaussian.summary}')
            for plate in mixture.plates(e, gaussian):
                display.show(plate)

if len(e.pca.variances):
    display.title("In three dimensions: drag to turn")
    display.cloud(pca.cloud(e, explorer.choose_axes(e), mixture.members(e)))

pins.side_by_side()
