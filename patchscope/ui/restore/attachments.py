"""A second file that goes with the image: a mask or a dictionary."""

from collections.abc import Callable

import streamlit as st

from patchscope.recipes import Attachment
from patchscope.ui import link
from patchscope.ui.components import display, uploader
from patchscope.ui.session import visitor

MOST_ATTACHMENTS = 8


def attach(key: str, label: str, read: Callable[[dict[str, bytes]], Attachment], help: str) -> Attachment | None:
    """The file that the link's `key` names. One that cannot be read leaves the one before in place."""
    held = visitor.current().attachments

    def receive(files: dict[str, bytes]) -> None:
        attachment = read(files)
        held[name := f"{attachment.digest[:6]}-{attachment.name}"] = attachment
        if len(held) > MOST_ATTACHMENTS:
            del held[next(iter(held))]
        link.update(**{key: name})

    uploader.upload(label, receive, help=help)
    if not (name := link.text(key)):
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(name.partition("-")[2], width="stretch")
        st.button("Remove", key=f"remove {key}", on_click=link.update, kwargs={key: None})
    if name not in held:
        st.warning(display.literal("The link names this file, but does not hold it. Upload it again."))
    return held.get(name)
