"""Choose the point, and see its group at once."""

import time

import streamlit as st

from patchcore import InputError, Options
from patchscope.samples import EXAMPLES, Example
from patchscope.settings import DEFAULTS
from patchscope.ui import link
from patchscope.ui.components import display, inputs, picker
from patchscope.ui.explore import atlas, pins
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.explore.page import Page
from patchscope.ui.sidebar import images

# The rest waits this long, so that it does not compete with sending and painting the pictures.
PAINT_SECONDS = 0.06


def open_example(example: Example) -> None:
    images.switch_to(example.sample, at=example.at, atlas=None, **dict.fromkeys(DEFAULTS))


def use_scale(scale: int) -> None:
    link.update(scale=scale)
    st.rerun()


def answer(explorer: Explorer) -> Page | None:
    try:
        page = Page("Select", explorer, explorer.explore())
    except InputError as error:
        st.warning(display.literal(str(error)))
        return None
    page.heading(page.e.headline)
    return page


def close_up(page: Page, reserve: int) -> None:
    [window], extent = page.figures("window"), page.e.group.candidates.area.extent
    picker.plate(window, "closeup", lambda *shares: images.move_to(picker.pixel_at(extent, *shares)), reserve + 480)
    page.show("nearest")


def whole_image(explorer: Explorer, page: Page | None, reserve: int) -> None:
    picture = st.container()
    tinted = atlas.layer(explorer, mapped)
    place = tinted.atlas.place if tinted and tinted.atlas else lambda at: at
    with picture:
        seed = page.e.group.centers[0] if page else None
        explorer.show_image(tinted or explorer.layer, seed, lambda at: images.move_to(place(at)), reserve + 30 * mapped)
    if page and tinted:
        page.add("atlas", tinted.figures)


@st.fragment
def result() -> None:
    """All that a click changes, with what the user waits for first. The rest of the page would cost as much again."""
    try:
        explorer = Explorer.from_sidebar()
    except InputError:
        st.rerun()  # the upload has been released, and the whole page asks for it
    with top:
        page = answer(explorer)
    shown = explorer.source.sample, explorer.at, explorer.options
    notices = [one.notice for one in EXAMPLES.values() if (one.sample, one.at, Options()) == shown]
    notice, reserve = st.container(), 90 * len(notices)
    if notices:
        notice.info(notices[0])

    whole, close = st.columns([8, 4], gap="medium")
    if page:
        with close:
            close_up(page, reserve)
    with whole:
        whole_image(explorer, page, reserve + (0 if link.flag("present") else 60))
    time.sleep(PAINT_SECONDS)
    images.point_controls()
    if page is None:
        pins.side_by_side()
        return
    if advice := page.e.verdict.scale_advice:
        close.caption(advice)
        scale = page.e.verdict.suggested_scale
        close.button(f"Use scale {scale}", on_click=use_scale, args=(scale,))
    page.footer()


top = st.container()
with st.container(horizontal=True, vertical_alignment="center", key="examples"):
    st.markdown("Click the image, or try:", width="content")
    for name, example in EXAMPLES.items():
        st.button(name, on_click=open_example, args=(example,))
    st.space("stretch")
    mapped = inputs.checkbox("atlas", "Atlas", "Colour each place by its group's signal dimension.", widget=st.toggle)
result()
