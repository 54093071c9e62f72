"""Is the group coherent? Its patches, and where their own neighbours lie."""

from functools import partial

import streamlit as st

from patchscope.figures import group
from patchscope.ui import link
from patchscope.ui.components import display, picker
from patchscope.ui.explore import selection
from patchscope.ui.explore.page import Page

page = Page.open("Neighbors")
e, count = page.e, len(page.e.group)
page.heading(e.verdict.coherence)

patches, beside = st.columns([3, 2], gap="medium")
with patches:
    [mosaic] = page.figures("patches")
    pick = partial(selection.pick, page, range(count), group.columns_for(count))
    picker.plate(mosaic, "mosaic", pick, hint="Click one to find it, or to make it the seed.")
display.let_paint()
with beside.container(key="first-screen"):
    if (picked := page.questions.choices.picked) is not None:
        selection.panel(page, [picked])
    page.show("overlap")
    if e.verdict.overlap is not None:
        suggested = e.verdict.overlap.suggested
        help = "The size at which the overlap is furthest above chance."
        use = partial(link.update, neighbors=suggested)
        st.button(f"Use {suggested} neighbours", disabled=suggested == count - 1, help=help, on_click=use)
with beside:
    page.show("distances")

if maps := page.figures("maps"):
    display.headline("Closest to closest: in a coherent group, the last patches have the same neighbours as the first.")
    display.row(maps, 4)
    display.row(page.figures("positions"))

page.footer()
