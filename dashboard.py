"""Patchscope's entry point: navigation and the shared sidebar. Run it with `streamlit run dashboard.py`."""

from pathlib import Path

import streamlit as st
from threadpoolctl import threadpool_limits

from patchcore import InputError
from patchscope.ui import state
from patchscope.ui.components import display
from patchscope.ui.session import housekeeping
from patchscope.ui.sidebar import images, options, presentation

EXPLORE = ["Select", "Neighbors", "PCA", "Mixture", "Normality"]
RESTORE = ["Dictionary", "Denoise", "Inpaint", "Sensing"]


def main() -> None:
    folder = Path(__file__).parent / "pages"
    pages = [st.Page(folder / f"{name}.py", title=name, default=name == "Select") for name in EXPLORE + RESTORE]
    page = st.navigation(pages, position="top")
    memory = state.memory()
    memory.pages = {one.title: one for one in pages}
    memory.page_changed, memory.page = memory.page != page.title, page.title
    st.set_page_config(f"{page.title} · Patchscope", "🔬", layout="wide")
    with st.sidebar.container():
        found = images.choose()
    presentation.frame(pages, page, allowed=found)
    # The explorer's options are drawn on every page, which keeps them in the link.
    place = st.sidebar.container(key="options" if page.title in [*EXPLORE, "Dictionary"] else "unseen-options")
    with place.expander("Patch size and seed") if page.title == "Dictionary" else place:
        options.controls()

    if not found:
        st.info("Upload the file in the sidebar. A link holds the settings, never the image itself.")
        return
    try:
        page.run()
    except InputError as error:
        st.warning(display.literal(str(error)))


# A click's matrices are small: more BLAS threads would only spin, and slow the other visitors.
threadpool_limits(1, "blas")
# Given as a function, so that a link straight to a page also passes through `main`.
app = st.App(main, lifespan=housekeeping.lifespan)
