"""Choose the point, and see its group at once."""

from functools import partial

import streamlit as st

from patchscope.figures import group
from patchscope.samples import EXAMPLES, Example
from patchscope.settings import DEFAULTS
from patchscope.ui import atlas, explorer, images, pins, widgets


def open_example(example: Example) -> None:
    st.session_state.update(DEFAULTS)
    images.switch_to(example.sample)
    images.move_to(example.at)


microscope, e = explorer.analysis()
microscope.heading(e, group.headline(e), lambda e: [group.window(e.group), group.nearest(e.group, 23, 8)])

with st.container(horizontal=True, vertical_alignment="center", key="examples"):
    st.markdown("Click the image, or try:", width="content")
    for name, example in EXAMPLES.items():
        st.button(name, on_click=open_example, args=(example,))
    st.space("stretch")
    mapped = st.toggle("Atlas", help="Colour each place by the dimension of its group.", **widgets.kept("atlas"))

notices = [one.notice for one in EXAMPLES.values() if (one.sample, one.at) == (microscope.source.sample, e.at)]
notice = st.container()
if notices:
    notice.info(notices[0])

whole, close = st.columns([8, 4], gap="medium")
with whole:
    picture = st.container()
    overview = atlas.overlay(microscope, mapped)
    with picture:
        microscope.picker(overview, e, reserve=230 + 40 * mapped + 90 * len(notices))
with close:
    window = group.window(e.group)
    move = partial(explorer.move_within, e.group.candidates.scene.window)
    reserve = 480 + 90 * len(notices) + 130 * st.session_state.present
    widgets.clickable(window.pixels, f"window-{microscope.source.digest}", move, lossless=True, reserve=reserve)
    st.caption(f"The window; click it for an exact pick. {window.caption}")
    widgets.show(group.nearest(e.group, 23, 8))

pins.side_by_side()
