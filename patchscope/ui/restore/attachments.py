"""A second file that goes with the image: a mask or a dictionary."""

from collections.abc import Callable

import streamlit as st

from patchcore import InputError
from patchscope.recipes import Attachment
from patchscope.ui import state
from patchscope.ui.components import display, inputs
from patchscope.ui.session import visitor


def attach(label: str, read: Callable[[dict[str, bytes]], Attachment], help: str) -> Attachment | None:
    """The file last uploaded here. One that cannot be read leaves the one before in place."""
    held = visitor.current().attachments.setdefault(state.controls.image, {})

    def receive(files: dict[str, bytes]) -> None:
        try:
            held[label] = read(files)
        except InputError as error:
            state.memory().refusals[label] = str(error)

    inputs.uploader(label, label, receive, help=help)
    if refusal := state.memory().refusals.pop(label, None):
        st.error(display.literal(refusal))
    if label in held:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(held[label].name, width="stretch")
            st.button("Remove", key=f"remove {label}", on_click=held.__delitem__, args=(label,))
    return held.get(label)
