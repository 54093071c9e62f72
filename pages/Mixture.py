"""One Gaussian or several? The mixture, beside the single Gaussian."""

from dataclasses import replace

import streamlit as st

from patchscope.figures import mixture
from patchscope.ui import link
from patchscope.ui.components import display
from patchscope.ui.explore.page import Page

page = Page.open("Mixture")
e, asked = page.e, page.e.options.n_components
page.heading(e.verdict.modality)
gaussians = mixture.gaussians(e)

centers, beside = st.columns(2, gap="medium")
with centers:
    page.show("centers")
display.let_paint()
with beside.container(key="first-screen"):
    page.show("selection")
    if e.verdict.selection is not None and (best := e.verdict.selection.best + 1) not in (1, asked):
        st.button(f"Show {best} Gaussians", on_click=link.update, kwargs={"n_components": best})
with beside:
    page.show("spectra")
    if len(gaussians) - 1 < asked:
        st.caption(f"Of the {asked} Gaussians asked for, {len(gaussians) - 1} kept patches of their own.")

page.show("nearest")
plates = page.figures("gaussians")
for start in range(0, len(gaussians), 3):
    for column, gaussian in zip(st.columns(3), gaussians[start:], strict=False):
        with column.container(border=True, height="stretch"):
            st.html(f'<b><span style="color: {gaussian.colour}">●</span> {gaussian.name}</b><br>{gaussian.summary}')
            for plate in plates:
                name, _, title = plate.title.partition(": ")
                if name == gaussian.name:
                    display.show(replace(plate, title=title.capitalize(), caption=""))

if len(e.pca.variances):
    page.axis_controls()
    page.cloud(mixture.members(e))
page.footer()
