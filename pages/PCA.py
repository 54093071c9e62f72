"""Is the group sparse? Its principal components."""

from typing import get_args

import streamlit as st

from patchscope.figures import pca
from patchscope.ui.components import display, inputs
from patchscope.ui.explore import explorer, pins, selection
from patchscope.ui.sidebar import options

with st.sidebar:
    options.controls()

view, e = explorer.analysis()
view.heading(e, e.verdict.sparsity, pca.figures)
rank = len(e.pca.variances)

if rank == 0:
    display.row([pca.rebuilt(e, 0)], 2)
    st.stop()

curve, patches = st.columns(2, gap="medium")
with curve:
    chart = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "How the variances are drawn."
        scales: tuple[pca.SpectrumScale, ...] = get_args(pca.SpectrumScale)
        scale = inputs.choice("spectrum", "Spectrum", scales, "log", help, width="content")
        help = "Effective: the components that hold 95% of the variance."
        st.metric("Dimension", e.pca.dimension, help=help, width="content")
        help = "Normalised: the root of the variance per value."
        st.metric("Std. deviation", f"{e.pca.std:.3g}", help=help, width="content")
    with chart:
        display.show(pca.spectrum(e.pca, scale))
with patches:
    display.show(pca.eigenpatches(e.pca, e.group.patch_shape, 40))
    display.show(pca.simulated(e, e.pca))
    rebuilt = st.container()
    count = inputs.slider("rebuild", "Rebuild the seed from its first components", 0, rank, 4, "0 gives the mean.")
    with rebuilt:
        display.show(pca.rebuilt(e, count))

display.let_paint()
every = st.expander(f"All {rank} eigenpatches", key="every_eigenpatch", on_change="rerun")
if every.open:
    with every:
        display.show(pca.eigenpatches(e.pca, e.group.patch_shape, rank, 24, 1300), titled=False)

axes = explorer.choose_axes(e)
selection.linked(e, pca.projection(e, axes[0], axes[1]), f"projection-{view.key}-{axes[0]}-{axes[1]}")
display.title("In three dimensions: drag to turn")
display.cloud(pca.cloud(e, axes, pca.seed_and_neighbors(e)))

pins.side_by_side()
