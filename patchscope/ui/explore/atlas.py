"""The atlas on Select: the image coloured by effective dimension, filling in as a job computes it."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np
import streamlit as st

from patchcore import Options, map_dimensions
from patchscope.figures.raster import HEAT
from patchscope.figures.views import Overview
from patchscope.ui.components import display
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.session import jobs

PAGE = "atlas"


def overlay(explorer: Explorer, wanted: bool) -> Overview:
    """The overview, tinted if the atlas is wanted; beneath it go its key and its progress."""
    overview = explorer.overview
    # The mixture's options do not change a dimension, so they do not start the work again.
    options = replace(explorer.options, n_components=Options.n_components, mixture_fit=Options.mixture_fit, seed=0)
    key, job = (PAGE, explorer.image_key, options), jobs.running(PAGE)
    if not wanted:
        jobs.cancel(PAGE)
        return overview
    step = options.scale * (16 if max(overview.box.shape) > 256 * options.scale else 8)
    if (atlas := jobs.result(key)) is not None:
        dimensions = atlas.dimensions
    elif error := jobs.failure(PAGE, [key]):
        st.error(display.literal(error))
        return overview
    else:
        if job is None or job.keys != [key]:
            jobs.start(PAGE, {key: partial(map_dimensions, explorer.specimen, step, **asdict(options))})
        dimensions = _partial_map()
    if dimensions is None or np.isnan(dimensions).all():
        return overview
    most = max(np.nanmax(dimensions), 1)
    _legend(most)
    return overview.tinted(dimensions / most, step)


def _partial_map() -> np.ndarray | None:
    job = jobs.running(PAGE)
    drawn = None if job is None else job.report

    @st.fragment(run_every=jobs.POLL_SECONDS)
    def poll() -> None:
        # The picture is outside the fragment, because a click on it must redraw the whole page.
        if next(first, False) is False and (job is None or job.ended.is_set() or job.report is not drawn):
            st.rerun()

    first = iter([True])
    poll()
    if drawn is None:
        return None
    st.progress(drawn.fraction, drawn.stage)
    return drawn.preview


def _legend(most: float) -> None:
    ramp = f"flex: 0 1 14rem; height: 0.8rem; background: linear-gradient(90deg, {', '.join(HEAT)})"
    st.html(
        '<div style="display: flex; gap: 0.5rem; align-items: center; font-size: 0.9rem">'
        f'Effective dimension: 0 <span style="{ramp}"></span> {most:.0f}. Gray: no group.</div>'
    )
