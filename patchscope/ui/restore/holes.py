"""A real mask: from a file, or from rectangles dragged on the image."""

import re

import streamlit as st

from patchcore.box import Box
from patchscope.marking import mask_for
from patchscope.recipes import Damage
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import display, inputs
from patchscope.ui.restore import attachments

SIDES = re.compile(r"\d{1,6}(,\d{1,6}){3}")


def choose(source: Source) -> Damage:
    """Sidebar controls. The file's own transparent, NaN and no-data pixels are always holes."""
    help = "An image of the same size: black is a hole, white is kept."
    mask, inverted = attachments.attach_image("mask_file", "Mask", source, mask_for, help), False
    if mask is not None:
        inverted = inputs.checkbox("invert", "Invert the mask", "For a mask whose holes are white.")
        st.caption(f"The mask's {'white' if inverted else 'black'} parts are the holes.")
    help = "Drag on the image, or type left,top,right,bottom for each."
    inputs.text("holes", "Rectangles", help, placeholder="Drag on the image")
    holes = {word: _rectangle(word, source.box) for word in _words()}
    if unused := [word for word, hole in holes.items() if hole is None]:
        rule = "Each rectangle is four whole numbers, left,top,right,bottom, and must cover a part of the image."
        st.warning(display.literal(f"Not used: {' '.join(unused)[:80]}. {rule}"))
    if holes:
        st.button("Undo the last rectangle", on_click=_write, args=(_words()[:-1],))
    return Damage(mask_file=mask, invert_mask=inverted, holes=tuple(filter(None, holes.values())))


def add_rectangle(hole: Box) -> None:
    _write([*_words(), ",".join(map(str, hole))])


def _words() -> list[str]:
    return re.sub(r"\s*,\s*", ",", link.text("holes")).split()


def _write(words: list[str]) -> None:
    link.update(holes=" ".join(words) or None)


def _rectangle(word: str, image: Box) -> Box | None:
    """Any two opposite corners, as in a drag."""
    if not SIDES.fullmatch(word):
        return None
    x0, y0, x1, y1 = map(int, word.split(","))
    hole = Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
    return hole if min(hole.grown(0, image.shape).shape) > 0 else None
