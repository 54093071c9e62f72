"""Is the group Gaussian? The paper's tests of each component, and the calibrated test of the whole."""

import streamlit as st

from patchcore.models.verdict import SIGNIFICANCE
from patchscope.figures import normality
from patchscope.ui.components import display, inputs
from patchscope.ui.explore import selection
from patchscope.ui.explore.page import COMPONENT, MOST_COMPONENTS, Page

page = Page.open("Normality")
e = page.e
first = e.normality.p_values[: len(normality.first_components(e.normality))]
waiting = (
    f"The paper's test rejects {(first < SIGNIFICANCE).sum()} of the first {len(first)} components. "
    "Now finding out whether a truly Gaussian texture would do as badly…"
)
answer = page.heading(e.verdict.obstacle or waiting)
available = range(1, len(e.normality.p_values) + 1)

panels, beside = st.columns([3, 2], gap="medium")
if available:
    with panels:
        with st.container(key="panels"):
            page.show("histograms")
            display.let_paint()
            page.show("quantiles")
        help = "Which principal components to draw and test."
        inputs.several("components", "Components", available, MOST_COMPONENTS, "The first nine", help)
    page.show("tests")
    inputs.select("brushed", "Look inside a histogram", available, 1, None, format_func=COMPONENT, width=250)
    selection.linked(page, "brushable")
page.footer()

# Last, so that the rest of the page does not wait. Each report lets a click interrupt it.
with beside:
    bar = st.empty()
    e.verdict.simulation(lambda report: bar.progress(report.fraction, report.stage))
    bar.empty()
    with answer:
        display.headline(e.verdict.gaussianity)
    page.show("surrogates")
    display.row(page.figures("surrogate"), 2)
