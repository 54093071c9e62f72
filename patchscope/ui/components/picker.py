"""Small pictures that report where they are clicked. For a whole image, see `ui.viewer`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import streamlit as st

from patchcore.box import Box
from patchscope.figures.figure import Figure, Plate
from patchscope.figures.raster import data_uri
from patchscope.ui import state

SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")
HTML = '<figure class="plate picker"><figcaption></figcaption>\n<img draggable="false"><small></small></figure>'


def plate(
    figure: Figure, key: str, on_click: Callable[[float, float], None], reserve: int = 260, hint: str = ""
) -> None:
    """Reports a click as shares of its width and height. It leaves `reserve` pixels of the window's height."""
    assert isinstance(figure, Plate)

    def clicked() -> None:
        if shares := state.value(key).get("picked"):
            on_click(*np.clip(shares, 0, 1 - 1e-9).tolist())

    height, width = figure.pixels.shape[:2]
    words = {"title": figure.title, "caption": f"{figure.caption} {hint}".strip()}
    data = {"src": data_uri(figure.pixels), "ratio": width / height, "reserve": reserve / 16, **words}
    component = st.components.v2.component("picker", html=HTML, js=SCRIPT, isolate_styles=False)
    component(key=key, data=data, on_picked_change=clicked)


def pixel_at(box: Box, across: float, down: float) -> tuple[int, int]:
    return box.left + int(across * box.shape[1]), box.top + int(down * box.shape[0])
