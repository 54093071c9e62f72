"""The look of every page, and the switch that turns the pages into slides."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from patchscope.ui import link, state
from patchscope.ui.components import inputs


def switch() -> None:
    inputs.checkbox("present", "Present", "Large figures and no controls. Arrow keys change page.", widget=st.toggle)


def frame(pages: Sequence[st.Page], page: st.Page, allowed: bool) -> None:
    st.html(Path(__file__).with_name("style.css"))
    # Always there, so that the page's own elements keep their places.
    bar = st.container(horizontal=True, vertical_alignment="center")
    if link.flag("present") and allowed:
        rules = Path(__file__).with_name("presentation.css").read_text()
        st.html(f"<style>{rules} html {{ font-size: {17 * state.memory().screen_scale}px !important }}</style>")
        index = pages.index(page)
        before, after = pages[index - 1], pages[(index + 1) % len(pages)]
        if bar.button(f"Previous: {before.title}", shortcut="Left"):
            link.open_page(before.title)
        if bar.button(f"Next: {after.title}", shortcut="Right"):
            link.open_page(after.title)
        bar.markdown(f"**{page.title}**", width="stretch", text_alignment="center")
        bar.button("Stop presenting", type="tertiary", shortcut="Esc", on_click=link.update, kwargs={"present": None})
