"""Is the group Gaussian? The paper's tests of each component, and the calibrated test of the whole."""

import streamlit as st

from patchcore.models.verdict import SIGNIFICANCE
from patchscope.figures import normality
from patchscope.ui import explorer, pins, selection, widgets

microscope, e = explorer.analysis()
first = e.normality.p_values[: len(normality.first_components(e))]
waiting = (
    f"The paper's test rejects {(first < SIGNIFICANCE).sum()} of the first {len(first)} components. "
    "Now finding out whether a truly Gaussian texture would do as badly…"
)
answer = microscope.heading(e, e.verdict.obstacle or waiting, normality.figures)
available = list(range(1, len(e.normality.p_values) + 1))

panels, beside = st.columns([3, 2], gap="medium")
if available:
    with panels:
        pictures = st.container(key="panels")
        help = "Which principal components to draw and test."
        chosen = st.multiselect(
            "Components",
            available,
            max_selections=24,
            placeholder="The first nine",
            help=help,
            **widgets.kept("components"),
        )
        components = sorted(chosen) or normality.first_components(e)
        with pictures:
            widgets.show(normality.histograms(e, components))
            widgets.let_paint()
            widgets.show(normality.quantile_plots(e, components))
    widgets.table(normality.table(e, components))
    brushed = st.selectbox(
        "Look inside a histogram", available, format_func="Component {}".format, width=250, **widgets.kept("brushed")
    )
    selection.linked(e, normality.brushable_histogram(e, brushed), f"histogram-{microscope.key}-{brushed}")

pins.side_by_side()

# Last, so that the rest of the page does not wait. Each report lets a click interrupt it.
with beside:
    bar = st.empty()
    test = e.verdict.simulation(lambda report: bar.progress(report.fraction, report.stage))
    bar.empty()
    with answer:
        widgets.headline(e.verdict.gaussianity)
    if test is not None:
        widgets.show(normality.against_surrogates(test))
        widgets.row(normality.beside_surrogate(e, test), 2)
