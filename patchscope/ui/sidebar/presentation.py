"""The look of every page, and the switch that turns the pages into slides."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from patchscope.ui import state
from patchscope.ui.components import inputs


def frame(pages: Sequence[st.Page], page: st.Page, allowed: bool) -> None:
    st.html(Path(__file__).with_name("style.css"))
    help = "Large figures and no controls. Arrow keys change page."
    presenting = st.sidebar.toggle("Present", help=help, **inputs.linked("present"))
    # Always there, so that the page's own elements keep their places.
    bar = st.container(horizontal=True, vertical_alignment="center")
    if presenting and allowed:
        st.html(Path(__file__).with_name("presentation.css"))
        index = pages.index(page)
        before, after = pages[index - 1], pages[(index + 1) % len(pages)]
        if bar.button(f"Previous: {before.title}", shortcut="Left"):
            st.switch_page(before)
        if bar.button(f"Next: {after.title}", shortcut="Right"):
            st.switch_page(after)
        bar.markdown(f"**{page.title}**", width="stretch", text_alignment="center")
        bar.button("Stop presenting", type="tertiary", on_click=state.assign, kwargs={"present": False})
