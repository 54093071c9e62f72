"""Is the group Gaussian? The paper's tests of each component, and the calibrated test of the whole."""

import streamlit as st

from patchcore.models.verdict import SIGNIFICANCE
from patchscope.figures import normality
from patchscope.ui.components import display, inputs
from patchscope.ui.explore import explorer, pins, selection
from patchscope.ui.sidebar import options

with st.sidebar:
    options.controls()

view, e = explorer.analysis()
first = e.normality.p_values[: len(normality.first_components(e.normality))]
waiting = (
    f"The paper's test rejects {(first < SIGNIFICANCE).sum()} of the first {len(first)} components. "
    "Now finding out whether a truly Gaussian texture would do as badly…"
)
answer = view.heading(e, e.verdict.obstacle or waiting, normality.figures)
available = list(range(1, len(e.normality.p_values) + 1))

panels, beside = st.columns([3, 2], gap="medium")
if available:
    with panels:
        pictures = st.container(key="panels")
        help = "Which principal components to draw and test."
        chosen = inputs.several("components", "Components", available, 24, "The first nine", help)
        components = sorted(chosen) or normality.first_components(e.normality)
        with pictures:
            display.show(normality.histograms(e.normality, components))
            display.let_paint()
            display.show(normality.quantile_plots(e.normality, components))
    display.table(normality.table(e.normality, components))
    label = "Look inside a histogram"
    brushed = inputs.select("brushed", label, available, 1, None, format_func="Component {}".format, width=250)
    selection.linked(e, normality.brushable_histogram(e, brushed), f"histogram-{view.key}-{brushed}")

pins.side_by_side()

# Last, so that the rest of the page does not wait. Each report lets a click interrupt it.
with beside:
    bar = st.empty()
    test = e.verdict.simulation(lambda report: bar.progress(report.fraction, report.stage))
    bar.empty()
    with answer:
        display.headline(e.verdict.gaussianity)
    if test is not None:
        display.show(normality.against_surrogates(test))
        display.row(normality.beside_surrogate(e, test), 2)
