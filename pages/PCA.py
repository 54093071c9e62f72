"""Is the group sparse? Its principal components."""

import streamlit as st

from patchscope.figures import pca
from patchscope.figures.questions import Choices
from patchscope.ui.components import display, inputs
from patchscope.ui.explore import selection
from patchscope.ui.explore.page import SPECTRA, Page

page = Page.open("PCA")
e, rank = page.e, len(page.e.pca.variances)
page.heading(e.verdict.sparsity)

if rank == 0:
    display.row(page.figures("rebuilt"), 2)
    page.footer()
    st.stop()

curve, patches = st.columns(2, gap="medium")
with curve:
    page.show("spectrum")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        inputs.choice("spectrum", "Spectrum", SPECTRA, Choices.spectrum, "How variances are drawn.", width="content")
        if (floor := e.verdict.noise_floor).variances.any():
            help = f"The dimension once the noise is taken out. {e.specimen.noise.description}"
            st.metric("Signal", floor.signal_dimension, help=help, width="content")
        help = "Effective: the components that hold 95% of the variance, noise included."
        st.metric("Dimension", e.pca.dimension, help=help, width="content")
        help = "Normalised: the root of the variance per value."
        st.metric("Std. deviation", f"{e.pca.std:.3g}", help=help, width="content")
display.let_paint()
with patches:
    page.show("eigenpatches", "simulated", "rebuilt")
    inputs.slider(
        "rebuild", "Rebuild the seed from its first components", 0, rank, Choices.rebuild, "0 gives the mean."
    )

every = st.expander(f"All {rank} eigenpatches", key="every_eigenpatch", on_change="rerun")
if every.open:
    with every:
        page.show("all eigenpatches", titled=False)

page.axis_controls()
selection.linked(page, "projection")
page.cloud(pca.seed_and_neighbors(e))
page.footer()
