"""Choose the point, and see its group at once."""

import streamlit as st

from patchcore import InputError, Options
from patchscope.samples import EXAMPLES, Example
from patchscope.settings import DEFAULTS
from patchscope.ui import link
from patchscope.ui.components import display, inputs, picker
from patchscope.ui.explore import atlas, pins
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.explore.page import Page
from patchscope.ui.sidebar import images, options


def open_example(example: Example) -> None:
    images.switch_to(example.sample, at=example.at, atlas=None, **dict.fromkeys(DEFAULTS))
    st.rerun()


def use_scale(scale: int) -> None:
    link.update(scale=scale)
    st.rerun()


def move(at: tuple[int, int]) -> None:
    """A click redraws the point and this page alone: the rest of the sidebar would cost as much again."""
    images.move_to(at)
    st.rerun([images.POINT_CONTROLS, "select"])


def answer(explorer: Explorer) -> Page | None:
    try:
        page = Page("Select", explorer, explorer.explore())
    except InputError as error:
        st.warning(display.literal(str(error)))
        return None
    page.heading(page.e.headline)
    return page


@st.fragment(key="select")
def select() -> None:
    link.publish()
    explorer = Explorer.from_sidebar()
    with st.container():
        page = answer(explorer)

    with st.container(horizontal=True, vertical_alignment="center", key="examples"):
        st.markdown("Click the image, or try:", width="content")
        for name, example in EXAMPLES.items():
            st.button(name, on_click=open_example, args=(example,))
        st.space("stretch")
        mapped = inputs.checkbox(
            "atlas", "Atlas", "Colour each place by the signal dimension of its group.", widget=st.toggle
        )

    shown = explorer.source.sample, explorer.at, explorer.options
    notices = [one.notice for one in EXAMPLES.values() if (one.sample, one.at, Options()) == shown]
    notice, reserve = st.container(), 90 * len(notices)
    if notices:
        notice.info(notices[0])

    whole, close = st.columns([8, 4], gap="medium")
    with whole:
        picture = st.container()
        tinted = atlas.layer(explorer, mapped)
        place = tinted.atlas.place if tinted and tinted.atlas else lambda at: at
        with picture:
            seed = page.e.group.centers[0] if page else None
            explorer.show_image(tinted or explorer.layer, seed, lambda at: move(place(at)), reserve + 60 + 30 * mapped)
    if page is None:
        pins.side_by_side()
        return
    if tinted:
        page.add("atlas", tinted.figures)

    with close:
        [window], extent = page.figures("window"), page.e.group.candidates.area.extent
        picker.plate(window, "closeup", lambda *shares: move(picker.pixel_at(extent, *shares)), reserve + 480)
        page.show("nearest")

    # Last, so that a click does not wait for it.
    if advice := page.e.verdict.scale_advice:
        with close.container(key="advice"):
            st.caption(advice)
            scale = page.e.verdict.suggested_scale
            st.button(f"Use scale {scale}", on_click=use_scale, args=(scale,))
    page.footer()


with st.sidebar:
    options.controls()
select()
