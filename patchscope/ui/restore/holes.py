"""A real mask: from a file, or from rectangles dragged on the image."""

import re

import streamlit as st

from patchcore import InputError
from patchcore.box import Box
from patchscope.files import as_mask, read_upload
from patchscope.recipes import Attachment, Damage
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import inputs, picker
from patchscope.ui.restore import attachments


def choose(source: Source) -> Damage:
    """Sidebar controls. The file's own transparent, NaN and no-data pixels are always holes."""

    def read(files: dict[str, bytes]) -> Attachment:
        mask = read_upload(files)
        return Attachment.of(mask.name, as_mask(mask, source.picture.pixels.shape))

    mask = attachments.attach("mask_file", "Mask", read, "An image of the same size: black is a hole, white is kept.")
    inverted = False
    if mask is not None:
        inverted = inputs.checkbox("invert", "Invert the mask", "For a mask whose holes are white.")
        st.caption(f"The mask's {'white' if inverted else 'black'} parts are the holes.")
    help = "Drag on the image, or type left,top,right,bottom for each."
    text = inputs.text("holes", "Rectangles", help, placeholder="Drag on the image")
    if text:
        st.button(
            "Undo the last rectangle", on_click=link.update, kwargs={"holes": " ".join(text.split()[:-1]) or None}
        )
    return Damage(mask_file=mask, invert_mask=inverted, holes=_rectangles(text))


def add_rectangle(box: Box, *ends: float) -> None:
    (left, right), (top, bottom) = map(
        sorted, zip(picker.pixel_at(box, *ends[:2]), picker.pixel_at(box, *ends[2:]), strict=True)
    )
    if (left, top) != (right, bottom):
        link.update(holes=f"{link.text('holes')} {left},{top},{right + 1},{bottom + 1}".strip())


def _rectangles(text: str) -> tuple[Box, ...]:
    words = re.sub(r"\s*,\s*", ",", text).split()
    if not all(re.fullmatch(r"(\d{1,6},){3}\d{1,6}", word) for word in words):
        raise InputError(
            "Each rectangle is four whole numbers: left, top, right, bottom. Put a space between rectangles."
        )
    return tuple(Box(*map(int, word.split(","))) for word in words)
