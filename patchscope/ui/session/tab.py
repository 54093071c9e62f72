"""Keeps the browser's tab and its session together, across Back, a reload and a restart of the server."""

from pathlib import Path

import streamlit as st

from patchscope.ui.session import visitor

SCRIPT = Path(__file__).with_suffix(".js").read_text()


def connect() -> None:
    with st.container(key="unseen-tab"):
        st.components.v2.component("tab", js=SCRIPT)(data=visitor.current().token, key="tab")
        _rerun_on_reconnecting()


@st.fragment(run_every=24 * 3600)
def _rerun_on_reconnecting() -> None:
    """A page with a timer is rerun when it reconnects. Without that, a restarted server drops the first action."""
