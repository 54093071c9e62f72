"""Is the group sparse? Its principal components."""

from typing import get_args

import streamlit as st

from patchscope.figures import pca
from patchscope.ui import explorer, pins, selection, widgets

microscope, e = explorer.analysis()
microscope.heading(e, e.verdict.sparsity, pca.figures)
rank = len(e.pca.variances)

if rank == 0:
    widgets.row([pca.rebuilt(e, 0)], 2)
    st.stop()

curve, patches = st.columns(2, gap="medium")
with curve:
    chart = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "How the variances are drawn."
        scale = st.segmented_control(
            "Spectrum",
            get_args(pca.SpectrumScale),
            default="linear",
            required=True,
            format_func=str.capitalize,
            help=help,
            **widgets.kept("spectrum"),
        )
        st.metric(
            "Dimension",
            e.pca.dimension,
            help="Effective: the components that hold 95% of the variance.",
            width="content",
        )
        st.metric(
            "Std. deviation",
            f"{e.pca.std:.3g}",
            help="Normalised: the root of the variance per value.",
            width="content",
        )
    with chart:
        widgets.show(pca.spectrum(e.pca, scale))
with patches:
    widgets.show(pca.eigenpatches(e.group, e.pca, 40))
    widgets.show(pca.simulated(e, e.pca))
    rebuilt = st.container()
    most = max(e.pca.mean.size, 4)
    count = st.slider(
        "Rebuild the seed from its first components", 0, most, 4, help="0 gives the mean.", **widgets.kept("rebuild")
    )
    with rebuilt:
        widgets.show(pca.rebuilt(e, min(count, rank)))

widgets.let_paint()
every = st.expander(f"All {rank} eigenpatches", key="every_eigenpatch", on_change="rerun")
if every.open:
    with every:
        widgets.show(pca.eigenpatches(e.group, e.pca, rank, 24, 1300), titled=False)

axes = explorer.choose_axes(e)
selection.linked(e, pca.projection(e, axes[0], axes[1]), f"projection-{microscope.key}-{axes[0]}-{axes[1]}")
widgets.title("In three dimensions: drag to turn")
widgets.cloud(pca.cloud(e, axes, pca.seed_and_neighbors(e)))

pins.side_by_side()
