"""Choose the point, and see its group at once."""

from functools import partial

import streamlit as st

from patchcore import Options
from patchcore.box import Box
from patchscope.figures import group
from patchscope.samples import EXAMPLES, Example
from patchscope.settings import DEFAULTS
from patchscope.ui import link
from patchscope.ui.components import display, inputs, picker
from patchscope.ui.explore import atlas, explorer, pins
from patchscope.ui.sidebar import appearance, images, options


def open_example(example: Example) -> None:
    images.switch_to(example.sample, at=example.at, atlas=None, **dict.fromkeys(DEFAULTS))
    st.rerun()


def use_scale(scale: int) -> None:
    link.update(scale=scale)
    st.rerun()


def move(box: Box, across: float, down: float) -> None:
    """A click redraws the point and this page alone: the rest of the sidebar would cost as much again."""
    explorer.move_within(box, across, down)
    st.rerun([images.POINT_CONTROLS, "select"])


@st.fragment(key="select")
@appearance.contrast(images.current()).in_use()
def page() -> None:
    link.publish()
    view, e = explorer.analysis(move)
    window, nearest = group.window(e.group), group.nearest(e.group, 23, 8)
    view.heading(e, e.headline, lambda e: [window, nearest])

    with st.container(horizontal=True, vertical_alignment="center", key="examples"):
        st.markdown("Click the image, or try:", width="content")
        for name, example in EXAMPLES.items():
            st.button(name, on_click=open_example, args=(example,))
        st.space("stretch")
        advice = st.empty()
        mapped = inputs.checkbox("atlas", "Atlas", "Colour each place by the dimension of its group.", widget=st.toggle)

    notices = [
        one.notice
        for one in EXAMPLES.values()
        if (one.sample, one.at, Options()) == (view.source.sample, e.at, e.options)
    ]
    notice = st.container()
    if notices:
        notice.info(notices[0])

    whole, close = st.columns([8, 4], gap="medium")
    # The browser has to fetch this one, so it is sent first.
    above = close.container()
    with close:
        display.show(nearest)
    with whole:
        picture = st.container()
        overview = atlas.overlay(view, mapped)
        with picture:
            view.show_image(overview, e, move, reserve=230 + 40 * mapped + 90 * len(notices))
    with above:
        key, reserve = "window-close", 480 + 90 * len(notices) + 130 * link.flag("present")
        exact = partial(move, e.group.candidates.area.extent)
        picker.clickable(window.pixels, key, exact, lossless=True, reserve=reserve)
        st.caption(f"The window; click it for an exact pick. {window.caption}")

    # Last, so that a click does not wait for it.
    if e.verdict.scale_advice:
        label = f"It repeats every {e.verdict.period:.0f} px: use scale {e.verdict.suggested_scale}"
        advice.button(label, help=e.verdict.scale_advice, on_click=use_scale, args=(e.verdict.suggested_scale,))

    pins.side_by_side()


with st.sidebar:
    options.controls()
page()
