"""One Gaussian or several? The mixture, beside the single Gaussian."""

import streamlit as st

from patchscope.figures import group, mixture, pca
from patchscope.ui import explorer, pins, widgets

microscope, e = explorer.analysis()
microscope.heading(e, e.verdict.modality, mixture.figures)
gaussians, asked = mixture.gaussians(e), e.options.n_components

centers, beside = st.columns(2, gap="medium")
with centers:
    widgets.show(mixture.centers(e))
with beside:
    if e.verdict.selection is not None:
        widgets.show(mixture.selection(e.verdict.selection))
        if (best := e.verdict.selection.best + 1) not in (1, asked):
            st.button(f"Show {best} Gaussians", on_click=st.session_state.update, kwargs={"n_components": best})
        widgets.show(mixture.spectra(gaussians))
    if len(gaussians) - 1 < asked:
        st.caption(f"Of the {asked} Gaussians asked for, {len(gaussians) - 1} kept patches of their own.")

widgets.let_paint()
widgets.show(group.strip("The seed and its ten closest", e.group, e.group.patches[:11], 11, 1100))
for start in range(0, len(gaussians), 3):
    for column, gaussian in zip(st.columns(3), gaussians[start:], strict=False):
        with column.container(border=True, height="stretch"):
            st.html(f'<b><span style="color: {gaussian.colour}">●</span> {gaussian.name}</b><br>{gaussian.summary}')
            for plate in mixture.plates(e, gaussian):
                widgets.show(plate)

if len(e.pca.variances):
    widgets.title("In three dimensions: drag to turn")
    widgets.cloud(pca.cloud(e, explorer.choose_axes(e), mixture.members(e)))

pins.side_by_side()
