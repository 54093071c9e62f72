"""A second file that goes with the image: a mask, a reference, a dictionary or measurements."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import streamlit as st

from patchscope.files import Picture, read_upload
from patchscope.recipes import Attachment, digest_of
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import display, uploader
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import images

MOST_ATTACHMENTS = 8


def attach(
    key: str, label: str, read: Callable[[dict[str, bytes]], Attachment], help: str, several: bool = False
) -> Attachment | None:
    """The file that the link's `key` names. One that cannot be read leaves the one before in place."""
    held = visitor.current().attachments

    def receive(files: dict[str, bytes]) -> None:
        attachment = read(files)
        held[name := f"{attachment.digest[:6]}-{attachment.name}"] = attachment
        if len(held) > MOST_ATTACHMENTS:
            del held[next(iter(held))]
        link.update(**{key: name})

    uploader.upload(label, receive, help=help, accept_multiple_files=several)
    if not (name := link.text(key)):
        return None
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.text(name.partition("-")[2], width="stretch")
        st.button("Remove", key=f"remove {key}", on_click=link.update, kwargs={key: None})
    if name not in held:
        st.warning(display.literal("The link names this file, but does not hold it. Upload it again."))
    return held.get(name)


def attach_image(
    key: str, label: str, source: Source, convert: Callable[[Picture, Picture], np.ndarray], help: str
) -> Attachment | None:
    """An image that `convert` fits to the picture. One for a whole stack also serves each of its planes."""
    whole = source.stack or source

    def read(files: dict[str, bytes]) -> Attachment:
        picture = read_upload(files)
        convert(picture, whole.picture)  # refuses a misfit at once
        return Attachment(digest_of(picture.pixels, picture.observed), picture.name, picture)

    if (file := attach(key, label, read, help, several=True)) is None:
        return None
    array = visitor.current().remember(key, (file, whole.digest), lambda: convert(file.content, whole.picture))
    plane = tuple(images.current().plane.values()) if source.stack and array.shape == whole.picture.pixels.shape else ()
    return replace(file, content=array[np.s_[:, :] + plane], plane=plane)
