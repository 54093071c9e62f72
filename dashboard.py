"""Patchscope's entry point: navigation and the shared sidebar. Run it with `streamlit run dashboard.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from threadpoolctl import threadpool_limits

from patchcore import InputError
from patchscope.ui import compat, link, state
from patchscope.ui.components import display
from patchscope.ui.session import hosting, housekeeping, tab
from patchscope.ui.sidebar import appearance, images, options, presentation
from patchscope.ui.viewer import tiles

EXPLORE = ["Select", "Neighbors", "PCA", "Mixture", "Normality"]
PAGES = [*EXPLORE, "Find", "Dictionary", "Denoise", "Inpaint", "Sensing"]


def main() -> None:
    folder = Path(__file__).parent / "pages"
    pages = [st.Page(folder / f"{name}.py", title=name, default=name == "Select") for name in PAGES]
    link.restore()  # before the navigation, so that a new page's address has the settings from the start
    page = st.navigation(pages, position="top")
    memory = state.memory()
    memory.pages = {one.title: one for one in pages}
    memory.page_changed, memory.page = memory.page != page.title, page.title
    st.set_page_config(f"{page.title} · Patchscope", "🔬", layout="wide")
    tab.connect()
    try:
        with st.sidebar.container():
            images.choose()
            with st.container(horizontal=True, vertical_alignment="center"):
                appearance.controls(images.current())
                presentation.switch()
    except InputError as error:
        presentation.frame(pages, page, allowed=False)
        st.info(display.literal(str(error)))
        return
    presentation.frame(pages, page, allowed=True)
    if page.title != "Select":  # which redraws them itself on each click
        images.point_controls()
    if page.title in EXPLORE:  # drawn here, they stay in the browser from page to page
        with st.sidebar.container():
            options.controls(page.title)
    try:
        with appearance.contrast(images.current()).in_use():
            page.run()
    except InputError as error:
        st.warning(display.literal(str(error)))


# A click's matrices are small: more BLAS threads would only spin, and slow the other visitors.
threadpool_limits(1, "blas")
compat.stay_offline()
# Given as a function, so that a link straight to a page also passes through `main`.
app = st.App(main, lifespan=housekeeping.lifespan, routes=tiles.ROUTES, middleware=[Middleware(hosting.AllowedHosts)])
