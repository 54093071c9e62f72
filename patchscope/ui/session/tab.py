"""Keeps the browser's tab and its session together, across Back, a reload and a restart of the server."""

from pathlib import Path

import streamlit as st

from patchscope.ui import state
from patchscope.ui.components import display
from patchscope.ui.session import visitor

SCRIPT = Path(__file__).with_suffix(".js").read_text()


def connect() -> None:
    def resized() -> None:
        if scale := state.value("tab").get("scale"):
            state.memory().screen_scale = min(max(float(scale), 1), 3)

    data = {"token": visitor.current().token, "scale": display.presented_scale()}
    with st.container(key="unseen-tab"):
        st.components.v2.component("tab", js=SCRIPT)(data=data, key="tab", on_scale_change=resized)
        _rerun_on_reconnecting()


@st.fragment(run_every=24 * 3600)
def _rerun_on_reconnecting() -> None:
    """A page with a timer is rerun when it reconnects. Without that, a restarted server drops the first action."""
